"""Tables as people save them."""

import csv
import io
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core.errors import SynrefError

MAX_BYTES = 200_000_000
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-")  # in a column of numbers
_HEADER_WITHIN = 30  # lines
_DELIMITERS = ",;\t|"


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, with any kind of line end as a newline."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SynrefError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise SynrefError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise SynrefError(
            f'{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").'
        ) from error


def column_name(name: str) -> str:
    """Spell a header as `read_table` does: lower case, with single spaces."""
    return " ".join(name.split()).casefold()


def read_table(
    path: Path, required: Collection[str], aliases: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """Return every cell as stripped text, indexed by its line in the file.

    The header is the first line that names the `required` columns, which also settles the
    delimiter. `aliases` gives other names for columns. Blank rows and repeats of the header are
    skipped. A short row is padded. Cells under no header are gathered in a column named "".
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
    cells = pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)
    cells = cells.reindex(columns=range(max(len(names), cells.shape[1]))).fillna("").astype(str)
    named = {position: name for position, name in enumerate(names) if name}
    surplus = cells.iloc[:, max(named) + 1 :].sum(axis=1) if cells.shape[1] > max(named) + 1 else ""
    return cells[list(named)].rename(columns=named).assign(**{"": surplus})


def to_numbers(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Return the numbers, with a decimal point or comma, and which cells hold something else.

    An empty cell, `NA` and the like are NaN, and no fault.
    """
    plain = cells.str.replace(",", ".").str.replace("−", "-")
    numbers = pd.to_numeric(plain, errors="coerce").astype(float)
    numbers = numbers.where(np.isfinite(numbers))
    return numbers, numbers.isna() & ~cells.str.casefold().isin(MISSING)


def to_unit_scale(values: pd.Series, scale: tuple[float, float]) -> pd.Series:
    """Map the ends of `scale` to -1 and 1."""
    low, high = scale
    return (values - (low + high) / 2) / ((high - low) / 2)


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
