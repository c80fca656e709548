"""From a downloaded folder to a manifest (see docs/manifests.md)."""

import glob
import os
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from synref_core.corpus import joining
from synref_core.corpus.columns import with_language
from synref_core.corpus.crema_d import SENTENCES
from synref_core.corpus.manifest import ALIASES, MAX_ROWS, TABLE_SUFFIXES
from synref_core.corpus.naming import NamePattern, sketch
from synref_core.corpus.tables import (
    AUDIO_SUFFIXES,
    DATAFRAME,
    SURPLUS,
    column_name,
    frame_cells,
    read_grid,
    require_once,
    some,
    write_csv,
)
from synref_core.errors import SynrefError

Table: TypeAlias = str | Path | pd.DataFrame

_CREMA_D = re.compile(rf"/10\d\d_({'|'.join(SENTENCES)})_[A-Z]{{3}}_[A-Z]{{1,2}}\.\w+$")
_LIKE = {"speaker": "speaker|spk|actor|subject|participant|talker", "text": "text|transcri|utter"}
_PATHS = ("file", "textgrid")
_SHOWN = 20  # columns


def make_manifest(
    folder: str | Path,
    pattern: str | Iterable[str] = (),
    join: Table | Iterable[Table] = (),
    rename: Mapping[str, str] | None = None,
    *,
    where: Mapping[str, str] | None = None,
    language: str | None = None,
    out: str | Path | None = None,
) -> pd.DataFrame:
    """A row of text for each audio file under `folder`, with its absolute path in `file`.

    `pattern` reads fields from the path, such as `{speaker}_{sentence}_{emotion}`. Each table of
    `join` adds its columns. `rename` maps old names to new, or to "" to drop a column. `where`
    keeps the rows with the given values. `out` is a new CSV file. What was found goes to stderr.
    """
    table, lines = survey(folder, pattern, join, rename, where, language, out)
    print(*lines, sep="\n", file=sys.stderr)
    return table


def survey(
    folder: str | Path,
    pattern: str | Iterable[str],
    join: Table | Iterable[Table],
    rename: Mapping[str, str] | None,
    where: Mapping[str, str] | None,
    language: str | None,
    out: str | Path | None,
) -> tuple[pd.DataFrame, list[str]]:
    """`make_manifest`'s table, and the lines that say what was found and what did not match."""
    if out is not None and os.path.lexists(Path(out).expanduser()):
        raise SynrefError(f"{out} exists, and is not replaced. Remove it, or choose another name.")
    if not isinstance(folder, str | Path) or not Path(folder).expanduser().is_dir():
        raise SynrefError(f"{folder} is not a folder.")
    root = Path(folder).expanduser().resolve()
    patterns = [NamePattern(text) for text in _several(pattern, str)]
    edits = _Edits(rename or {}, where or {})
    tables = dict(_read(one, root, n) for n, one in enumerate(_several(join, Table), 1))

    audio, others, lines = _find_audio(root, str(folder))
    files = _fields(root, audio, patterns, lines)
    files = edits.named(files, "the pattern")
    if "file" in files:
        raise SynrefError("A field cannot be renamed to `file`, which holds the path.")
    files = edits.chosen(files.rename_axis("file").reset_index(), lines)
    for source, grids in tables.items():
        files = _joined(files, source, grids, edits, lines)
    edits.require_used(files)
    files = _with_known_texts(with_language(edits.chosen(files, lines), language), lines)

    lines += ["", *_columns(files), *_advice(files, audio, [] if tables else others, patterns)]
    lines = [line.replace(f"{root}/", "") for line in lines]
    if out is not None:
        _write(files, Path(out).expanduser())
        lines.append(f"Wrote {len(files):,} rows to {out}.")
    return files, lines


class _Edits:
    """The new names and the chosen rows, which apply wherever their columns are."""

    def __init__(self, rename: Mapping[str, str], where: Mapping[str, str]) -> None:
        if not isinstance(rename, Mapping) or not isinstance(where, Mapping):
            raise SynrefError("`rename` and `where` are dictionaries, such as {'old': 'new'}.")
        self.rename = {column_name(old): column_name(new or "") for old, new in rename.items()}
        self.where = {column_name(name): str(value) for name, value in where.items()}
        self.seen: dict[str, None] = {}

    def named(self, table: pd.DataFrame, source: str) -> pd.DataFrame:
        names: dict[str, str] = {}
        for old in table.columns.drop(SURPLUS, errors="ignore"):
            spellings = [column_name(f"{one}:{old}") for one in (source, Path(source).name)]
            self.seen |= dict.fromkeys([old, *spellings])
            new = next((self.rename[one] for one in [*spellings, old] if one in self.rename), old)
            if new in names.values():
                raise SynrefError(f"{source} would have two columns `{new}`. Rename the other too.")
            names |= {old: new} if new else {}
        for old, new in names.items():
            if ALIASES.get(new, new) not in names.values():
                names[old] = ALIASES[new]
        return table.filter([*names, SURPLUS]).rename(columns=names)

    def chosen(self, table: pd.DataFrame, lines: list[str]) -> pd.DataFrame:
        for given, value in self.where.items():
            if (name := self._column(given, table)) is None:
                continue
            values = [".*".join(map(re.escape, one.split("*"))) for one in value.split("|")]
            wanted = re.compile("|".join(values), re.I)
            kept = table[name].map(lambda cell, wanted=wanted: bool(wanted.fullmatch(cell)))
            if not kept.any():
                raise SynrefError(f"No row has {given}={value}. There are: {some(table[name], 8)}.")
            if not kept.all():
                lines.append(f"Left out, as not {given}={value}: {(~kept).sum():,} rows.")
            table = table[kept]
        return table

    def require_used(self, files: pd.DataFrame) -> None:
        unknown = [name for name in self.rename if name not in self.seen]
        unknown += [name for name in self.where if not self._column(name, files)]
        if unknown:
            known = some((name for name in self.seen if ":" not in name), 50)
            raise SynrefError(f"There is no column `{unknown[0]}`. There are: {known or 'none'}.")

    def _column(self, name: str, table: pd.DataFrame) -> str | None:
        spellings = name, self.rename.get(name), ALIASES.get(name)
        return next((one for one in spellings if one and one in table), None)


def _several(given: Any, one: Any) -> list:
    return [] if given is None else [given] if isinstance(given, one) else list(given)


def _find_audio(root: Path, folder: str) -> tuple[list[str], list[str], list[str]]:
    """The audio files and the tables, relative to `root`, and the first lines of the report."""
    audio, tables = [], []
    for name in _walk(root):
        if name.lower().endswith(AUDIO_SUFFIXES):
            audio.append(name)
        elif name.lower().endswith(TABLE_SUFFIXES):
            tables.append(name)
        if len(audio) > MAX_ROWS:
            raise SynrefError(f"{folder} holds over {MAX_ROWS:,} audio files, which is the limit.")
    if not audio:
        raise SynrefError(f"{folder} holds no audio files. If it is in an archive, unpack that.")
    formats = Counter(name.rpartition(".")[2].lower() for name in audio)
    counts = ", ".join(f"{count:,} {suffix}" for suffix, count in formats.most_common())
    lines = [f"Found {len(audio):,} audio files in {folder} ({counts})."]
    if unspelt := {name for name in audio if re.search("[\ud800-\udfff]", name)}:
        shown = some(map(ascii, sorted(unspelt)))
        lines.append(f"  Left out, as their names are not UTF-8: {len(unspelt):,} ({shown}).")
    return sorted(set(audio) - unspelt), sorted(tables), lines


def _walk(root: Path) -> Iterator[str]:
    """Links are followed, but no folder is entered twice. Hidden files are skipped."""

    def refuse(error: OSError) -> None:
        raise SynrefError(f"Cannot read {error.filename}: {error.strerror}.")

    entered = set()
    for place, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        real = os.path.realpath(place)
        # What a link inside `root` leads to is found under its own name.
        if real in entered or (real != place and Path(real).is_relative_to(root)):
            folders.clear()
            continue
        entered.add(real)
        folders[:] = sorted(one for one in folders if not one.startswith((".", "__MACOSX")))
        start = f"{place}/"[len(str(root).rstrip("/")) + 1 :].lstrip("/")
        yield from (start + name for name in names if not name.startswith("."))


def _fields(
    root: Path, audio: list[str], patterns: list[NamePattern], lines: list[str]
) -> pd.DataFrame:
    """The fields of each file that matches, indexed by its path."""
    found: dict[str, dict[str, str]] = {}
    for name in audio:
        read = (pattern.read(str(root), name) for pattern in patterns)
        fields = next((one for one in read if one is not None), None) if patterns else {}
        found |= {} if fields is None else {name: fields}
    unmatched = [name for name in audio if name not in found]
    cure = ""
    loose = [NamePattern(pattern.text, loose=True) for pattern in patterns]
    if any(one.read(str(root), name) is not None for one in loose for name in unmatched):
        cure = " A name has more parts than the pattern: skip some with *, or use {field:*}."
    if not found:
        texts = " or ".join(pattern.text for pattern in patterns)
        raise SynrefError(f"No file matches {texts}. They are named {some(audio)}.{cure}")
    if patterns:
        lines.append(f"The pattern matches {len(found):,}.")
    if unmatched:
        lines.append(f"  Left out, as not matched: {len(unmatched):,} ({some(unmatched)}).{cure}")
    kept = _in_one_format(found)
    if again := [name for name in found if name not in kept]:
        lines.append(
            f"  Left out, as also there in another format: {len(again):,} ({some(again)})."
        )
    names = [name for name in found if name in kept]
    table = pd.DataFrame([found[name] for name in names], names, dtype=str).fillna("")
    table = table.rename(columns=lambda one: "name" if ALIASES.get(one, one) == "file" else one)
    return table.set_axis([f"{root}/{one}" for one in names])


def _in_one_format(names: Iterable[str]) -> set[str]:
    """Of `AudioWAV/a.wav` and `AudioMP3/a.mp3`, the format that is first in `AUDIO_SUFFIXES`."""
    takes: dict[tuple[str, str], dict[int, list[str]]] = {}
    for name in names:
        place, _, file = name.rpartition("/")
        stem, _, suffix = file.rpartition(".")
        formats = takes.setdefault((place.lower().replace(suffix.lower(), ""), stem), {})
        formats.setdefault(AUDIO_SUFFIXES.index(f".{suffix.lower()}"), []).append(name)
    return {name for formats in takes.values() for name in formats[min(formats)]}


def _read(given: Table, root: Path, number: int) -> tuple[str, dict[Path, pd.DataFrame]]:
    """What to call a table, and its cells with their header. A `*` names several of one layout."""
    if isinstance(given, pd.DataFrame):
        cells = frame_cells(given, ()).drop(columns=SURPLUS)
        grid = pd.DataFrame([list(cells), *cells.to_numpy().tolist()], dtype=str)
        return f"{DATAFRAME} {number}", {Path("table"): grid}
    name = Path(str(given)).expanduser()
    for start in (Path(), root):
        paths = [start / name] if (start / name).exists() else []
        paths = paths or [start / one for one in sorted(glob.glob(str(name), root_dir=start))]  # noqa: PTH207
        if paths:
            return str(given), {path: read_grid(path) for path in paths}
    raise SynrefError(f"There is no table {given}, here or in {root}.")


def _joined(
    files: pd.DataFrame,
    source: str,
    grids: dict[Path, pd.DataFrame],
    edits: _Edits,
    lines: list[str],
) -> pd.DataFrame:
    header = not joining.is_data(next(iter(grids.values())), files)
    parts = [
        _from_beside(edits.named(_under_header(grid, header, path), source), path)
        for path, grid in grids.items()
    ]
    table = pd.concat(parts, ignore_index=len(parts) > 1).fillna("")
    table = edits.chosen(table, []).drop_duplicates()
    files, found = joining.join(files, table, joining.find_key(files, table, source), source)
    lines += found
    return files


def _from_beside(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Paths that start at the table's own folder become absolute."""
    folder = path.parent.resolve()

    def place(cell: str) -> str:
        beside = os.path.normpath(folder / cell.replace("\\", "/"))
        return beside if os.path.isfile(beside) else cell  # noqa: PTH113 (never raises)

    return table.assign(**{name: table[name].map(place) for name in _PATHS if name in table})


def _under_header(grid: pd.DataFrame, header: bool, path: Path) -> pd.DataFrame:
    """A column with no name is `column_1` and so on; those after the last name are `SURPLUS`."""
    given = [column_name(cell) if header else "" for cell in grid.iloc[0]]
    width = max(at for at, cell in enumerate(grid.iloc[0]) if cell) + 1 if header else len(given)
    names = [name or f"column_{at}" for at, name in enumerate(given[:width], 1)]
    require_once(path, names)
    rows = grid[(grid != grid.iloc[0]).any(axis=1)] if header else grid
    if rows.empty:
        raise SynrefError(f"{path} has a header but no rows.")
    table = rows.iloc[:, :width].set_axis(names, axis=1)
    blank = [name for name, cell in zip(names, given, strict=False) if not cell]
    table = table.drop(columns=[name for name in blank if (table[name] == "").all()])
    return table.assign(**{SURPLUS: list(map("".join, rows.iloc[:, width:].to_numpy()))})


def _with_known_texts(files: pd.DataFrame, lines: list[str]) -> pd.DataFrame:
    codes = [match and match[1] for match in map(_CREMA_D.search, files["file"])]
    if "text" in files or not all(codes):
        return files
    lines.append("These are CREMA-D's clips, so `text` holds its sentences, which are in no table.")
    return files.assign(text=[SENTENCES[str(code)] for code in codes])


def _columns(files: pd.DataFrame) -> Iterator[str]:
    names = list(files)
    yield f"{'column':<18}{'values':>8}{'blank':>8}  such as"
    for name in names[:_SHOWN]:
        counts = files[name][files[name] != ""].value_counts().sort_index()
        few = len(counts) <= 8 and name != "file"
        values = [f"{value} ({count:,})" if few else value for value, count in counts[:9].items()]
        shown = some(values, 8 if few else 1 if len("".join(values[:3])) > 50 else 3)
        yield f"{name:<18}{len(counts):>8,}{len(files) - counts.sum():>8,}  {shown}"
    if len(names) > _SHOWN:
        yield f"and {some(names[_SHOWN:], 50)}"
    yield ""


def _advice(
    files: pd.DataFrame, audio: list[str], tables: list[str], patterns: list[NamePattern]
) -> Iterator[str]:
    if list(files.columns.drop("language", errors="ignore")) == ["file"] and not patterns:
        example = shlex.quote(sketch(audio[0]))
        yield f"To read fields from the names, start from --pattern {example}."
    if tables:
        yield f"Tables that --join could add: {some(tables, 8)}."
    needs = {"speaker": "`evaluate` and `train` need", "text": "the systems with references use"}
    for name, who in needs.items():
        if name not in files:
            alike = [one for one in files if re.search(_LIKE[name], one) and one != "textgrid"]
            cure = f" Perhaps add --rename {shlex.quote(f'{alike[0]}={name}')}." if alike else ""
            yield f"There is no `{name}`, which {who}.{cure}"


def _write(files: pd.DataFrame, out: Path) -> None:
    """Paths start at the manifest, so the two can move together, unless they are far apart."""
    home = out.parent.resolve()

    def from_home(path: str) -> str:
        if not path or not path.startswith(os.path.join(*home.parts[:2], "")):  # noqa: PTH118
            return path
        relative = os.path.relpath(path, home)
        return relative if re.match(r"[\w.]", relative) else f"./{relative}"  # not a formula

    paths = {name: files[name].map(from_home) for name in _PATHS if name in files}
    write_csv(files.assign(**paths), out)
