"""Joining a corpus's own tables to its files, by a key that is found from names or values."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import product
from operator import and_

import pandas as pd

from synref_core.corpus.manifest import ALIASES
from synref_core.corpus.tables import AUDIO_SUFFIXES, SURPLUS, column_name, some
from synref_core.errors import SynrefError

_SUFFIXES = (*AUDIO_SUFFIXES, ".flv", ".avi", ".mov", ".mkv")  # a table may list the videos
_WHOLE = re.compile(r"'?0*(\d+)(?:[.,]0+)?")
_PLACE = ("start", "end", "channel")  # what tells apart several rows of one file
_NO_CHANCE = 10  # two columns with just the same values, and more than this, mean the same


@dataclass
class Key:
    """A value for each of our rows and for each of a table's, equal where the rows go together."""

    our_names: tuple[str, ...]
    their_names: tuple[str, ...]
    ours: pd.Series
    theirs: pd.Series

    @cached_property
    def shared(self) -> set[str]:
        return (set(self.ours.unique()) & set(self.theirs.unique())) - {""}

    def __and__(self, other: "Key") -> "Key":
        return Key(
            self.our_names + other.our_names,
            self.their_names + other.their_names,
            self.ours + "\n" + other.ours,
            self.theirs + "\n" + other.theirs,
        )

    def __str__(self) -> str:
        names = zip(self.their_names, self.our_names, strict=True)
        return " and ".join(f"`{a}`" if a == b else f"`{a}` as `{b}`" for a, b in names)

    def repeated(self, table: pd.DataFrame) -> pd.Series:
        """The keys that would give one of our rows several of the table's."""
        place = [name for name in _PLACE if name in table and "file" in self.our_names]
        rows = table[place].assign(key=self.theirs)[self.theirs.isin(self.shared)]
        return rows["key"][rows.duplicated(keep=False)]

    def namesakes(self, files: pd.DataFrame) -> pd.Series:
        """Files that one row would name, though they are in different folders."""
        if "file" not in self.our_names:
            return files["file"][:0]
        named = files[["file"]].assign(key=self.ours)[self.ours.isin(self.shared)].drop_duplicates()
        return named[named["key"].duplicated(keep=False)].sort_values(["key", "file"])["file"]

    def pairing(self) -> list[int]:
        row = dict(zip(self.theirs, self.theirs.index, strict=True))
        return [row[value] if value in self.shared else -1 for value in self.ours]


def find_key(files: pd.DataFrame, table: pd.DataFrame, source: str) -> Key:
    """The key that gives each file one row at most. If none does, or several do, say why."""
    flawed = []
    for keys in _candidates(files, table):
        flaws = [_flaw(key, files, table) for key in keys]
        if sound := [key for key, flaw in zip(keys, flaws, strict=True) if not flaw]:
            return _only(sound, source)
        flawed += flaws
    if flawed:
        raise SynrefError(f"{source} {flawed[0]}")
    ours, theirs = (
        "; ".join(f"`{name}` ({_sample(one[name])})" for name in list(one)[:8] if name != SURPLUS)
        for one in (files, table)
    )
    raise SynrefError(
        f"Nothing joins {source} to the files.\n  It has {theirs}.\n  They have {ours}.\n"
        "Read the key from the files' names with --pattern, and give both columns one name."
    )


def is_data(grid: pd.DataFrame, files: pd.DataFrame) -> bool:
    """Whether a table lacks a header: its first row names a file or a field, as later rows do."""
    if {ALIASES.get(name, name) for name in map(column_name, grid.iloc[0])} & set(files):
        return False
    known = [{_stem(cell) for cell in files[name].unique()} - {""} for name in files]
    names = {stem for stem in known[0] if not stem.isdecimal()}
    if not names.isdisjoint(map(_stem, grid[1:100].to_numpy().flat)):
        known = [names]  # a header such as `clip,1,2` would pass for a field's values
    for (_, cells), values in product(grid.items(), known):
        if _stem(cells.iloc[0]) in values:
            found = sum(_stem(cell) in values for cell in cells)
            if 2 * found > min(len(cells), len(values)) + 1:
                return True
    return False


def join(
    files: pd.DataFrame, table: pd.DataFrame, key: Key, source: str
) -> tuple[pd.DataFrame, list[str]]:
    """`files` with the table's columns, and lines that say what matched."""
    used = key.theirs.isin(key.shared)
    if len(surplus := table[SURPLUS][used & (table[SURPLUS] != "")]):
        raise SynrefError(
            f"{source}, row {surplus.index[0]}: {surplus.iloc[0]!r} stands under no header. "
            "Put text that holds the delimiter in quotation marks."
        )
    pairs = pd.merge(
        key.ours.rename("key").rename_axis("ours").reset_index(),
        key.theirs[used].rename("key").rename_axis("theirs").reset_index(),
        "left",
    )
    joined = files.loc[pairs["ours"]].reset_index(drop=True)
    added = table.drop(columns=[SURPLUS, *key.their_names]).rename(columns={"file": "listed_file"})
    added = added.reindex(pairs["theirs"]).fillna("").reset_index(drop=True)
    for name in added.columns.intersection(joined.columns):
        _require_agreement(joined, added[name], source)
        joined[name] = joined[name].mask(joined[name] == "", added.pop(name))
    lacking = files["file"][~key.ours.isin(key.shared)]
    lines = [f"Joined {source} by {key}: {len(files) - len(lacking):,} files have a row."]
    if len(lacking):
        lines.append(f"  Files with no row, left blank: {len(lacking):,} ({some(lacking)}).")
    if len(spare := table[key.their_names[0]][~used]):
        lines.append(f"  Rows with no file: {len(spare):,} ({some(spare)}).")
    return pd.concat([joined, added], axis=1), lines


def _candidates(files: pd.DataFrame, table: pd.DataFrame) -> Iterator[list[Key]]:
    """The surest evidence first: files' names, then columns of one name, then shared values."""
    columns = [name for name in table if name != SURPLUS]
    paths = pd.Series(map(_parts, files["file"]), files.index)
    stems = {parts[-1] for parts in paths}
    by_file = [
        _by_file(paths, table[name])
        for name in columns
        if not stems.isdisjoint(map(_stem, table[name].unique()))
    ]
    # A file called 12.wav is found in any column of numbers.
    named = [key for key in by_file if key.their_names == ("file",)]
    named = named or [key for key in by_file if not all(map(str.isdecimal, key.shared))]
    yield named
    if named and all(key.namesakes(files).empty for key in named):
        return
    alike = [name for name in columns if name in files and name != "file"]
    by_name = [key for name in alike if (key := _by_value(files[name], table[name])).shared]
    yield [whole for key in named if (whole := reduce(and_, by_name, key)).shared]
    unique = [key for key in by_name if key.repeated(table).empty]
    if len(unique) == 1:
        yield unique
    if by_name and (whole := reduce(and_, by_name)).shared:
        yield [whole]
    guesses = [key for key in by_file + _by_values(files, table[columns]) if _is_likely(key)]
    yield sorted(guesses, key=lambda key: -len(key.shared))


def _by_file(paths: pd.Series, cells: pd.Series) -> Key:
    """Compare as many folders as the two have in common: the table may be from another machine."""
    listed = [_parts(cell) for cell in cells]
    for depth in range(max(map(len, listed)), 0, -1):
        theirs = [parts[-depth:] for parts in listed]
        known, lengths = set(theirs), sorted(set(map(len, theirs)), reverse=True)
        ours = [next((p[-n:] for n in lengths if p[-n:] in known), ()) for p in paths]
        if depth in map(len, ours):
            break
    return Key(
        ("file",),
        (str(cells.name),),
        pd.Series(map("/".join, ours), paths.index, str),
        pd.Series(map("/".join, theirs), cells.index, str),
    )


def _by_value(ours: pd.Series, theirs: pd.Series) -> Key:
    spelt = [_spelt(cells, _unpadded) for cells in (ours, theirs)]
    exact = [ours, theirs]
    if any(one.nunique() < other.nunique() for one, other in zip(spelt, exact, strict=True)):
        spelt = exact  # `3` beside `03`
    return Key((str(ours.name),), (str(theirs.name),), *spelt)


def _by_values(files: pd.DataFrame, table: pd.DataFrame) -> list[Key]:
    def values(frame: pd.DataFrame) -> dict[str, set[str]]:
        return {name: set(map(_unpadded, frame[name].unique())) - {""} for name in frame}

    ours, theirs = values(files.drop(columns="file")), values(table)
    return [
        _by_value(files[our], table[their])
        for our, their in product(ours, theirs)
        if ours[our] & theirs[their] and not _counts_rows(table[their])
    ]


def _counts_rows(cells: pd.Series) -> bool:
    """Whether this is the index that pandas and R write under no header."""
    return cells.name == "column_1" and cells.iloc[0] in ("0", "1")


def _is_likely(key: Key) -> bool:
    return 2 * len(key.shared) > min(key.ours.nunique(), key.theirs.nunique())


def _only(keys: list[Key], source: str) -> Key:
    whole = [
        k for k in keys if _NO_CHANCE < len(k.shared) == k.ours.nunique() == k.theirs.nunique()
    ]
    first, *others = whole or keys
    if rivals := [key for key in others if key.pairing() != first.pairing()]:
        cure = (
            "Rename one of these columns"
            if first.their_names == first.our_names
            else "Give the right pair one name, as with "
            f"--rename {first.their_names[0]}={first.our_names[0]}"
        )
        ways = "; ".join(map(str, [first, *rivals][:6]))
        raise SynrefError(f"{source} could be joined in several ways: {ways}. {cure}.")
    return first


def _flaw(key: Key, files: pd.DataFrame, table: pd.DataFrame) -> str:
    if len(namesakes := key.namesakes(files)):
        return (
            f"does not tell apart {some(namesakes, 2)} by {key}. Give a folder that holds one of "
            "them, or read the folders' names with --pattern under the names of its columns."
        )
    if (repeated := key.repeated(table)).empty:
        return ""
    rows = table.loc[repeated.index[repeated == repeated.iloc[0]]]
    name = max(rows, key=lambda name: rows[name].nunique())
    hint = "" if "file" in key.our_names else " If a column names the files, rename it to `file`."
    return (
        f"has {len(rows):,} rows for {rows[key.their_names[0]].iloc[0]} (rows {some(rows.index)}), "
        f"so joining it by {key} would multiply the files. They differ in `{name}` "
        f"({some(rows[name])}). Choose rows with --where COLUMN=VALUE, in which * stands for "
        f"anything.{hint}"
    )


def _require_agreement(joined: pd.DataFrame, added: pd.Series, source: str) -> None:
    ours = joined[added.name]
    differ = (ours != "") & (added != "") & (_spelt(ours, _unpadded) != _spelt(added, _unpadded))
    if differ.any():
        row = differ.idxmax()
        raise SynrefError(
            f"{source} gives {differ.sum():,} of the files another `{added.name}` than they have: "
            f"{added[row]!r} against {ours[row]!r} for {joined.at[row, 'file']}. To keep both, "
            f"add --rename '{source}:{added.name}=NEW'."
        )


def _parts(path: str) -> tuple[str, ...]:
    """A path's folders and stem, in one spelling."""
    *folders, name = column_name(path).replace("\\", "/").split("/")
    stem = name.rpartition(".")[0] if name.endswith(_SUFFIXES) else name
    return *(folder for folder in folders if folder.strip(".")), _unpadded(stem)


def _stem(path: str) -> str:
    return _parts(path)[-1]


def _unpadded(cell: str) -> str:
    """A spreadsheet makes `3` of `03`, and pandas `3.0`."""
    number = _WHOLE.fullmatch(cell := column_name(cell))
    return number[1] if number else cell


def _spelt(cells: pd.Series, spell: Callable[[str], str]) -> pd.Series:
    return cells.map({cell: spell(cell) for cell in cells.unique()}).astype(str)


def _sample(cells: pd.Series) -> str:
    return some((cell.rpartition("/")[2] for cell in cells), 2)
