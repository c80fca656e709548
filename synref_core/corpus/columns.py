"""What a manifest's labels may also be: languages and numbers."""

import sys

import numpy as np
import pandas as pd

from synref_core.corpus.languages import known_language
from synref_core.corpus.tables import to_numbers
from synref_core.errors import SynrefError


def with_language(table: pd.DataFrame, language: str | None) -> pd.DataFrame:
    """Spell the column `language` in codes, and fill its blanks with `language`.

    A cell that names no language stays, since it stops only the systems that use the words.
    """
    code = None if language is None else known_language(language)
    if "language" not in table:
        return table if code is None else table.assign(language=code)
    given = table["language"].fillna("").astype(str)
    codes = given.map({cell: _code_or_cell(cell) for cell in given.unique()}).astype(str)
    if code is not None and (codes != "").all() and (others := sorted(set(codes) - {code})):
        raise SynrefError(
            f"The language is given as {language}, but the column `language` says "
            f"{', '.join(others[:5])}. Give it in one way only."
        )
    return table.assign(language=codes.replace("", code or ""))


def language_faults(table: pd.DataFrame) -> pd.Series:
    """Why each row's language cannot be spoken, or "" if it can."""
    given = table.get("language", pd.Series("", table.index)).fillna("")
    faults = dict.fromkeys(given.unique(), "")
    for cell in filter(None, faults):
        try:
            known_language(cell)
        except SynrefError as error:
            faults[cell] = str(error)
    return given.map(faults).astype(str)


def numbers_in(column: pd.Series) -> tuple[pd.Series, pd.Series]:
    """A column as floats, and which of its cells hold something else."""
    if column.dtype.kind in "iuf":
        numbers = column.astype(float)
        return numbers.mask(np.isinf(numbers)), np.isinf(numbers)
    return to_numbers(column.astype(object).fillna("").astype(str))


def are_ratings(numbers: pd.Series, bad: pd.Series) -> bool:
    """Whole numbers may be classes. A stray word among fractions does not make them so."""
    return bool((numbers.dropna() % 1).any()) and numbers.count() > bad.sum()


def with_numbers(labels: pd.DataFrame) -> pd.DataFrame:
    """Turn columns of numbers into numbers. Codes such as `03`, and the emotion, stay text."""
    changed = {}
    for name, column in labels.items():
        numbers, bad = numbers_in(column)
        is_code = name == "emotion" or column.astype(str).str.fullmatch(r"0\d+|\d{16,}").any()
        if are_ratings(numbers, bad):
            changed[name] = numbers
            if bad.any():
                print(
                    f"`{name}` is left empty in {bad.sum()} of {len(bad)} rows, which hold no "
                    f"plain number, such as {column[bad].iloc[0]!r}.",
                    file=sys.stderr,
                )
        elif numbers.count() and not bad.any() and not is_code:
            changed[name] = numbers if numbers.hasnans else pd.to_numeric(numbers.map(int))
    return labels.assign(**changed)


def _code_or_cell(cell: str) -> str:
    try:
        return cell and known_language(cell)
    except SynrefError:
        return cell
