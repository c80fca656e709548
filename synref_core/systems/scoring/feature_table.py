"""A user's own features: reading the table, joining it to a corpus, and keeping labels out."""

import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from pyarrow import ArrowException
from scipy.spatial import KDTree

from synref_core import defaults
from synref_core.corpus.audio import END_TOLERANCE, duration
from synref_core.corpus.inputs import label_columns
from synref_core.corpus.tables import (
    AUDIO_SUFFIXES,
    SURPLUS,
    column_name,
    read_table,
    to_numbers,
    to_seconds,
)
from synref_core.errors import SynrefError

FeatureSource: TypeAlias = str | Path | pd.DataFrame

_FILE_NAMES = ("file", "filename", "file name", "file_name", "file_id", "path")
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, AUDIO_SUFFIXES))})$", re.I)
_METADATA = (
    "file|start|end|channel|speaker|spk|spkr|actor|subject|session|text|sentence|recognised|id|row|"
    "index|emotion|emo|labels?|class|target|arousal|valence|dominance|sex|gender|age|fold|split"
)
_CODED = r"([ _.-]?(id|idx|index|code|num|number|label|class|enc|encoded|x|y))?"
_AVERAGED = r"[ _.-]?(mean|avg|rating|score)"  # after a label, but `intensity_mean` is a feature
_OUR_BLOCKS = tuple(f"{name}:" for name in defaults.BLOCK_NAMES)


@dataclass
class Joined:
    values: pd.DataFrame  # a row for each utterance that has features, by its id
    notes: list[str]


def join_features(source: FeatureSource, table: pd.DataFrame, label: str) -> Joined:
    """The features that `source` has for the utterances of `table`, and nothing else of it."""
    given, name, folder = _read(source)
    rows = _matching_rows(given, table, name, folder)
    ours = table[rows >= 0]
    candidates = given[_not_named_as_metadata(given, table, label)]
    columns = {column: _numbers(cells, name) for column, cells in candidates.items()}
    values = pd.DataFrame({k: v for k, v in columns.items() if v is not None}, given.index)
    values = values.loc[:, (values.diff().iloc[1:] != 1).any()]  # not the rows' numbers
    values = values.iloc[rows[rows >= 0]].set_axis(ours.index)
    values = values.where(values.abs() < np.finfo(np.float32).max).dropna(axis=1, how="all")
    values = values.loc[:, ~_repeats_metadata(values, ours, label)].set_axis(ours["id"])
    ignored = [one for one in given if one not in values and one not in ("file", "start", "end")]
    listed = ", ".join(ignored[:12]) + f" and {len(ignored) - 12} more" * (len(ignored) > 12)
    if values.empty:
        raise SynrefError(
            f"{name} has no features. Each needs a column of numbers that is neither a label nor a "
            f"column of the manifest.{f' These are not features: {listed}.' * bool(ignored)}"
        )
    values, notes = values.dropna(how="all"), []
    if ignored:
        notes.append(f"Of {name}, {values.shape[1]:,} columns are features. Not used: {listed}.")
    if gaps := int(values.isna().sum(axis=None)):
        notes.append(
            f"{name} has {gaps:,} missing or infinite values. Each was taken as its column's "
            "median in the training data."
        )
    return Joined(values, notes)


def _read(source: FeatureSource) -> tuple[pd.DataFrame, str, Path]:
    """The table, what to call it, and the folder from which its paths may start."""
    if isinstance(source, pd.DataFrame):
        return _plain(source, "the feature table"), "the feature table", Path()
    if not isinstance(source, str | Path):
        raise SynrefError("Give features as a file or a DataFrame, with a column `file`.")
    path = Path(source).expanduser()
    if path.suffix.lower() in (".parquet", ".pq"):
        try:
            given = pd.read_parquet(path)
        except (OSError, ArrowException) as error:
            reason = "it is not a Parquet file" if path.exists() else "there is no such file"
            raise SynrefError(f"Cannot read {path}: {reason}.") from error
    else:
        given = read_table(path, ["file"], dict.fromkeys(_FILE_NAMES[1:], "file"))
        if len(uneven := given.index[given.pop(SURPLUS) != ""]):
            raise SynrefError(f"{path}, row {uneven[0]}: there are more cells than headers.")
    return _plain(given, path.name), path.name, path.parent


def _plain(given: pd.DataFrame, name: str) -> pd.DataFrame:
    """A named index, as openSMILE and audformat give, becomes columns."""
    levels = [one for one in given.index.names if one is not None and one not in given]
    given = given.reset_index(levels).reset_index(drop=True)
    given = given.set_axis([column_name(str(one)) for one in given], axis=1)
    if len(twice := given.columns[given.columns.duplicated()]):
        raise SynrefError(f"In {name}, two columns are named `{twice[0]}`. Rename one.")
    if not (files := [one for one in _FILE_NAMES if one in given]) or given.empty:
        raise SynrefError(f"There must be a column `file` in {name}, and a row for each utterance.")
    return given.rename(columns={files[0]: "file"})


def _matching_rows(given: pd.DataFrame, table: pd.DataFrame, name: str, folder: Path) -> np.ndarray:
    """For each utterance, the row of `given` with its file, times and channel; or -1."""
    paths = _paths(given["file"].astype(str), table, folder)
    known = np.flatnonzero(paths.notna())
    rows = np.full(len(table), -1)
    if len(known):
        timed = any("end" in one and one["end"].notna().any() for one in (given, table))
        theirs = given.filter(["start", "end", "channel"]).assign(path=paths).iloc[known]
        files = pd.Index(table["path"].unique())
        distances, nearest = KDTree(_places(theirs, files, timed)).query(
            _places(table, files, timed), k=2, p=np.inf, distance_upper_bound=END_TOLERANCE
        )
        found = np.isfinite(distances[:, 0])
        rows[found] = known[nearest[found, 0]]
        for tie in np.flatnonzero(found & (distances[:, 1] == distances[:, 0])):
            if not given.iloc[rows[tie]].equals(given.iloc[known[nearest[tie, 1]]]):
                raise SynrefError(
                    f"In {name}, several rows that differ stand for {table['id'].iloc[tie]}. Give "
                    "one for each utterance, with `start`, `end` and `channel` as in the manifest."
                )
    if (rows < 0).all():
        raise SynrefError(
            f"No row of {name} is an utterance of the corpus. It names {given['file'][0]!r}, and "
            f"the corpus {table['id'].iloc[0]!r}. Give `file`, and any `start`, `end` and "
            "`channel`, as in the manifest; or full paths, if two recordings have one name."
        )
    return rows


def _paths(names: pd.Series, table: pd.DataFrame, folder: Path) -> pd.Series:
    """The recording that each name means, by whichever way of naming finds most and mixes none."""
    ours = table.assign(file=table.get("file", table["id"])).drop_duplicates(["file", "path"])

    def parts(name: str) -> tuple[str, ...]:
        return Path(unicodedata.normalize("NFC", name.strip().replace("\\", "/"))).parts

    def tail(name: str) -> str:
        return _SUFFIX.sub("", "/".join(parts(name)[-depth:]))

    def resolved(name: str) -> str:
        return os.path.realpath(folder / name)

    depth = max(1, min(len(parts(name)) for name in {*names, *ours["file"]}))
    ways: list[tuple[pd.Series, Callable]] = [
        (ours["file"], parts),
        (ours["path"], resolved),
        (ours["file"], tail),
    ]
    found = []
    for known, key in ways:
        meanings = ours["path"].groupby(known.map(key).to_numpy()).unique()
        clear = {name: paths[0] for name, paths in meanings.items() if len(paths) == 1}
        found.append(names.map({name: clear.get(key(name)) for name in set(names)}))
    return max(found, key=pd.Series.nunique)


def _places(rows: pd.DataFrame, files: pd.Index, timed: bool) -> np.ndarray:
    """`(n_rows, 4)`: file, channel, start and end. A whole file may be given with its length."""
    cells = rows.reindex(columns=["channel", "start", "end"]).astype("string").fillna("")
    channel, start, end = (to_seconds(cells[name].astype(str))[0] for name in cells)
    if timed:
        end = end.fillna(rows["path"][end.isna()].map(cache(duration)).astype(float))
    return np.nan_to_num(np.column_stack([files.get_indexer(rows["path"]), channel, start, end]))


def _not_named_as_metadata(given: pd.DataFrame, table: pd.DataFrame, label: str) -> list[str]:
    """A column that is named after a class is taken for votes or a one-hot label."""
    classes = [one for one in table[label].unique() if isinstance(one, str) and one[:1].isalpha()]
    known = {*classes, *(name.removeprefix("manifest_") for name in table)}
    names = "|".join([_METADATA, *map(re.escape, known)])
    ratings = f"{re.escape(label)}|arousal|valence|dominance"
    metadata = re.compile(rf"(manifest_)?({names}){_CODED}|({ratings}){_AVERAGED}|unnamed: \d+")
    # `synref features` writes its corpus's columns, which may be another's, before the features.
    first = next((i for i, name in enumerate(given) if name.startswith(_OUR_BLOCKS)), 0)
    return [name for name in given.columns[first:] if not metadata.fullmatch(name)]


def _numbers(cells: pd.Series, name: str) -> np.ndarray | None:
    """None for a column of text, truth values or dates."""
    if cells.dtype.kind in "fiu":
        return cells.to_numpy(float, na_value=np.nan)
    if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    if np.ndim(cells.iloc[0]):
        raise SynrefError(f"In {name}, `{cells.name}` holds lists. Give each number a column.")
    text = cells.astype("string").fillna("").astype(str)
    try:
        return text.replace("", "nan").to_numpy(object).astype(float)
    except ValueError:
        numbers, bad = to_numbers(text.mask(text.str.fullmatch("(?i)-?inf"), ""))
    if 0 < bad.sum() < numbers.count():
        raise SynrefError(
            f"In {name}, `{cells.name}` holds {text[bad].iloc[0]!r}, which is not a plain number."
        )
    return None if bad.any() else numbers.to_numpy()


def _repeats_metadata(values: pd.DataFrame, table: pd.DataFrame, label: str) -> pd.Series:
    """Under whatever name: a code for the speaker or a label, or the ratings on another scale."""
    found = pd.Series(False, values.columns)
    for column in ("speaker", *label_columns(table)):
        known = table[column].replace("", np.nan).dropna()
        if 1 < known.nunique() <= len(known) / 2:
            groups = values.loc[known.index].groupby(known)
            low, high = groups.min(), groups.max()
            alike = ~(high > low).any() & (high.max() > low.min())
            found |= alike & (groups.count().sum() >= 2 * high.count())
    ratings = pd.to_numeric(table[label], errors="coerce")
    if ratings.nunique() > 10:
        with np.errstate(divide="ignore", invalid="ignore"):
            found |= values.rank().corrwith(ratings.rank()).abs() > 0.9999
    return found
