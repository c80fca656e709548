"""Tables as people save them."""

import csv
import io
import unicodedata
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core.errors import SynrefError

MAX_BYTES = 200_000_000
SURPLUS = ""  # the column of whatever stands under no header

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null")
_CLOCK = r"^(?:(\d+) days? )?(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)$"
_HEADER_WITHIN = 30  # lines
_DELIMITERS = ",;\t|"


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, with any kind of line end as a newline."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SynrefError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB.")
        text = path.read_text("utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        return text
    except OSError as error:
        raise SynrefError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise SynrefError(
            f'{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'
        ) from error


def column_name(name: str) -> str:
    """Spell a header as `read_table` does: lower case, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).lower()


def read_table(
    path: Path, required: Collection[str], aliases: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Return every cell as stripped text, indexed by its line in the file.

    The header is the first line that names the `required` columns, which also settles the
    delimiter. `aliases` gives other names for columns. Blank rows and repeats of the header are
    skipped. A short row is padded. Cells under no header are gathered in the column `SURPLUS`.
    """
    lines = io.StringIO(read_text(path)).readlines()
    skipped, delimiter, names = _find_header(path, lines, required, aliases or {})
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line = {}, skipped + 1
    try:
        for cells in reader:
            rows[line] = [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise SynrefError(
            f"{path}, row {line}: a quotation mark is not closed, or has text after it. "
            'Put the whole cell in quotation marks, and double those inside it ("").'
        ) from error
    header = rows[skipped + 1]
    rows = {line: cells for line, cells in rows.items() if any(cells) and cells != header}
    if not rows:
        raise SynrefError(f"{path} has a header but no rows.")
    named = {position: name for position, name in enumerate(names) if name}
    width = max(named) + 1
    padded = [
        [*cells[:width], *[""] * (width - len(cells)), "".join(cells[width:])]
        for cells in rows.values()
    ]
    named[width] = SURPLUS
    return pd.DataFrame(padded, list(rows), dtype=str)[list(named)].rename(columns=named)


def to_numbers(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the numbers, with a decimal point or comma, and which cells hold something else.

    An empty cell, `NA` and the like are NaN, and no fault. `1,250` is a fault if the rest of the
    column suggests that its comma marks thousands, and so is `1.250`.
    """
    plain = cells.str.replace(",", ".").str.replace("−", "-")
    numbers = pd.to_numeric(plain, errors="coerce").astype(float)
    grouped = cells.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}")
    rest = cells[~grouped & numbers.notna()]
    for mark in ".,":
        if (
            not rest.str.contains(mark, regex=False).any()
            and rest.str.contains(r"[.,]|\d{3}").any()
        ):
            numbers = numbers.mask(grouped & cells.str.contains(mark, regex=False))
    numbers = numbers.where(np.isfinite(numbers))
    return numbers, numbers.isna() & ~cells.str.casefold().isin([*_MISSING, "none", "nat", "-"])


def to_seconds(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Like `to_numbers`, but also reads `1:02.5` and audformat's `0 days 00:01:02.500000`."""
    seconds, bad = to_numbers(cells)
    clock = cells.str.replace(",", ".").str.extract(_CLOCK).astype(float)
    from_clock = (clock.fillna(0) @ [86_400, 3600, 60, 1]).round(9).where(clock[3].notna())
    return seconds.fillna(from_clock), bad & from_clock.isna()


def to_labels(cells: pd.Series) -> pd.Series:
    """Give each class one spelling: `very sad` for `Very  Sad.`, `2` for `2.0`, "" for `NA`."""
    labels = cells.map(column_name).astype(str).str.replace(r"(?<=\w)\.$", "", regex=True)
    labels = labels.str.replace(r"^(-?\d+),(\d+)$", r"\1.\2", regex=True)
    labels = labels.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return labels.mask(labels.isin(_MISSING), "")


def to_unit_scale(values: pd.Series, scale: tuple[float, float]) -> pd.Series:
    """Map the ends of `scale` to -1 and 1."""
    low, high = scale
    return ((values - (low + high) / 2) / ((high - low) / 2)).round(12)


def _find_header(
    path: Path, lines: list[str], required: Collection[str], aliases: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    """Return the number of lines above the header, the delimiter and the columns' names."""
    best: list[str] = []
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            given = [column_name(cell) for cell in cells]
            names = [
                name if aliases.get(name) in given else aliases.get(name, name) for name in given
            ]
            if set(required) <= set(names):
                if twice := {name for name in names if name and names.count(name) > 1}:
                    raise SynrefError(f"{path} has two columns named `{min(twice)}`. Rename one.")
                return number, delimiter, names
            best = max(best, names, key=lambda names: (len({*names} & {*required}), bool(names)))
    lacking = " or ".join(f"`{name}`" for name in required if name not in best)
    found = f" Its columns seem to be: {', '.join(best)[:200]}." if any(best) else " It is empty."
    raise SynrefError(f"{path} has no column {lacking}.{found}")
