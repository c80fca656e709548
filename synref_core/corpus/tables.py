"""Tables as people save them, and CSV files in which text stays text."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synref_core.errors import SynrefError
from synref_core.paths import replacing

MAX_BYTES = 200_000_000
SURPLUS = ""  # the column of whatever stands under no header
DATAFRAME = "the DataFrame"  # what messages call a table that has no file

_MISSING = ("", "na", "n/a", "#n/a", "nan", "null")
_NO_NUMBER = ("none", "nat", "<na>", "-")
_CLOCK = r"^(?=.)(?:(\d+) days?,? ?)?(?:(?:(\d+):)?(\d+):([0-5]\d(?:\.\d+)?))?$"
_HEADER_WITHIN = 30  # lines
_DELIMITERS = ",;\t|"
_LOSSLESS = (".wav", ".flac", ".aiff", ".aif", ".w64", ".caf", ".sph", ".wv1", ".au")
_LOSSY = (".opus", ".m4a", ".ogg", ".oga", ".mp3", ".aac", ".webm", ".mp4", ".amr")
AUDIO_SUFFIXES = _LOSSLESS + _LOSSY
_AUDIO = re.compile(rf"\w({'|'.join(map(re.escape, AUDIO_SUFFIXES))})\b", re.I)


class Faults(defaultdict[int, list[str]]):
    """What is wrong with each row, gathered so that one reading finds it all."""

    def note(self, cells: pd.Series, problem: str) -> None:
        for row, cell in cells.items():
            self[row].append(problem.replace("{!r}", repr(cell)).replace("{}", str(cell)))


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
    rows = dict(_rows(path, lines, skipped, delimiter))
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


def read_grid(path: Path) -> pd.DataFrame:
    """The cells of a table whose columns are not known, from its header on, by line in the file.

    The delimiter is the one that parts the most lines alike. Titles above the table are skipped.
    """
    lines = io.StringIO(read_text(path)).readlines()
    head = [line[:100_000] for line in lines[: 4 * _HEADER_WITHIN]]
    found = []
    for delimiter in _DELIMITERS:
        cells = [
            next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in head
        ]
        filled = [sum(bool(cell.strip()) for cell in row) for row in cells]
        widths = Counter(len(row) for row, count in zip(cells, filled, strict=True) if count > 1)
        for width, lines_alike in widths.most_common(1):
            most = max(n for row, n in zip(cells, filled, strict=True) if len(row) == width)
            # A header names each column but an index. One with gaps names groups of columns.
            full = [at for at, count in enumerate(filled) if count >= max(2, most - 1)]
            first = next((at for at in full[:2] if all(cells[at][1 : filled[at]])), full[0])
            # Text and decimals hold commas, so those are the last guess.
            found.append((lines_alike, delimiter != ",", width, first, delimiter))
    if not found:
        raise SynrefError(f"{path} is no table: it needs two columns, parted by commas or tabs.")
    rows = {line: cells for line, cells in _rows(path, lines, *max(found)[3:]) if any(cells)}
    width = max(map(len, rows.values()))
    padded = [cells + [""] * (width - len(cells)) for cells in rows.values()]
    return pd.DataFrame(padded, list(rows), dtype=str)


def some(values: Iterable[Any], most: int = 3) -> str:
    """The first few distinct values, on one line."""
    distinct = [" ".join(str(value).split()) or "blank" for value in dict.fromkeys(values)]
    return ", ".join(distinct[:most]) + (", ..." if len(distinct) > most else "")


def frame_cells(
    frame: pd.DataFrame, required: Collection[str], aliases: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """A DataFrame as `read_table` would read it from a file, with its rows counted from 1."""
    names = _named([str(name) for name in frame], aliases or {})
    if not set(required) <= set(names):
        raise _lacking(DATAFRAME, names, required)
    require_once(DATAFRAME, names)
    if frame.empty:
        raise SynrefError("The DataFrame has no rows.")
    cells = {
        name: column.map(str).astype(str).mask(column.isna(), "").str.strip().to_numpy()
        for name, (_, column) in zip(names, frame.items(), strict=True)
        if name
    }
    return pd.DataFrame(cells | {SURPLUS: ""}, range(1, len(frame) + 1), dtype=str)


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
    return numbers, numbers.isna() & ~cells.str.casefold().isin([*_MISSING, *_NO_NUMBER])


def to_seconds(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Like `to_numbers`, but also reads `1:02.5` and pandas' `0 days 00:01:02.5` or `0 days`."""
    seconds, bad = to_numbers(cells)
    clock = cells.str.replace(r",(?=\d)", ".", regex=True).str.extract(_CLOCK).astype(float)
    from_clock = (clock.fillna(0) @ [86_400, 3600, 60, 1]).round(9).where(clock.notna().any(axis=1))
    return seconds.fillna(from_clock), bad & from_clock.isna()


def to_labels(cells: pd.Series) -> pd.Series:
    """Give each class one spelling: `very sad` for `Very  Sad.`, `2` for `2.0`, "" for `NA`."""
    labels = cells.map(column_name).astype(str).str.replace(r"(?<=\w)\.$", "", regex=True)
    labels = labels.str.replace(r"^'(?=[=@+-])", "", regex=True)  # as `csv_bytes` guards them
    labels = labels.str.replace(r"^(-?\d+),(\d+)$", r"\1.\2", regex=True)
    labels = labels.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return labels.mask(labels.isin(_MISSING), "")


def to_unit_scale(values: pd.Series, scale: tuple[float, float]) -> pd.Series:
    """Map the ends of `scale` to -1 and 1."""
    low, high = scale
    return ((values - (low + high) / 2) / ((high - low) / 2)).round(12)


def _rows(path: Path, lines: list[str], at: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and cells, from the header at `lines[at]`.

    Most TSV files know no quoting, so there a quotation mark that encloses no cell is just text.
    """
    width = lines[at].rstrip().count(delimiter)
    while at < len(lines):
        rest = map(lines.__getitem__, range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        first = at
        with suppress(csv.Error):
            for cells in reader:
                last = first + reader.line_num
                if last > at + 1 and _are_rows(lines[at:last], delimiter, width):
                    break
                yield at + 1, [cell.strip() for cell in cells]
                at = last
        if at < len(lines):
            if delimiter != "\t":
                raise SynrefError(
                    f"{path}, row {at + 1}: a quotation mark is not closed, or has text after it. "
                    'Put the whole cell in quotation marks, and double those inside it ("").'
                )
            yield at + 1, [re.sub(r'^"([^"]*)"$', r"\1", c.strip()) for c in lines[at].split("\t")]
            at += 1


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether lines that a quotation joins are rows of their own, not one cell's line breaks."""
    if delimiter == "\t" and min(lines[0].count("\t"), lines[-1].count("\t")) >= max(width, 1):
        return True
    full = 1 if delimiter == "\t" else width  # a tab is seldom text, so a short row counts too
    return sum(line.count(delimiter) >= full and bool(_AUDIO.search(line)) for line in lines) > 1


def _find_header(
    path: Path, lines: list[str], required: Collection[str], aliases: Mapping[str, str]
) -> tuple[int, str, list[str]]:
    """Return the number of lines above the header, the delimiter and the columns' names."""
    best: list[str] = []
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            names = _named(cells, aliases)
            if set(required) <= set(names):
                require_once(path, names)
                return number, delimiter, names
            best = max(best, names, key=lambda names: (len({*names} & {*required}), bool(names)))
    raise _lacking(path, best, required)


def _named(header: list[str], aliases: Mapping[str, str]) -> list[str]:
    given = [column_name(cell) for cell in header]
    return [name if aliases.get(name) in given else aliases.get(name, name) for name in given]


def require_once(source: Path | str, names: list[str]) -> None:
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise SynrefError(f"{source} has two columns named `{min(twice)}`. Rename one.")


def _lacking(source: Path | str, names: list[str], required: Collection[str]) -> SynrefError:
    lacking = " or ".join(f"`{name}`" for name in required if name not in names)
    found = f" Its columns seem to be: {', '.join(names)[:200]}." if any(names) else " It is empty."
    return SynrefError(f"{source} has no column {lacking}.{found}")


_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[+-](?![\d.,\s\[\]+%-]*$|[\d.,]+[eE][+-]?\d+$)")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(csv_bytes(table))


def csv_bytes(table: pd.DataFrame) -> bytes:
    """`table` without its index. Text that a spreadsheet would run gets an apostrophe."""
    safe = table.rename(columns=_as_text)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_as_text))
        elif safe.columns[position] in ("start", "end"):  # six digits lose an hour's milliseconds
            safe.isetitem(
                position, safe.iloc[:, position].map("{:.10g}".format, na_action="ignore")
            )
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    return text.encode(errors="backslashreplace")  # a file's name need not be valid text


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
