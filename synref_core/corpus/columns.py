"""The columns of a manifest that steer a run, as people write them."""

import pandas as pd

from synref_core.corpus.languages import known_language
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


def _code_or_cell(cell: str) -> str:
    try:
        return cell and known_language(cell)
    except SynrefError:
        return cell
