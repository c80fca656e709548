"""A manifest: a table with a row for each of a user's recordings."""

import os
import shlex
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core.corpus.arrays import array_name, as_file, in_memory, is_samples
from synref_core.corpus.audio import END_TOLERANCE, duration
from synref_core.corpus.columns import with_language
from synref_core.corpus.screening import screen
from synref_core.corpus.segments import note_mixed_speakers, read_channels, read_segments
from synref_core.corpus.speakers import speaker_key, speaker_names
from synref_core.corpus.tables import (
    AUDIO_SUFFIXES,
    DATAFRAME,
    SURPLUS,
    Faults,
    column_name,
    frame_cells,
    read_table,
    to_labels,
    to_numbers,
    to_unit_scale,
)
from synref_core.corpus.traces import DIMENSIONS, traces_of, turn_means
from synref_core.corpus.utterance import Corpus, exclusions, make_table
from synref_core.corpus.word_times import name_unknown_words, read_textgrid, spoken_times, within
from synref_core.errors import SynrefError, UtteranceError
from synref_core.settings import Traces

MAX_ROWS = 500_000
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
MANIFEST_HINT = (
    "That is a table with the columns `file`, `speaker` and the labels, "
    "which `synref manifest` makes from a folder."
)

ALIASES = {
    **dict.fromkeys(["filename", "file name", "file_name", "path"], "file"),
    **dict.fromkeys(["speaker id", "speaker_id", "spkrid"], "speaker"),
    **dict.fromkeys(["transcript", "transcription"], "text"),
    **dict.fromkeys(["enroll", "enrolment", "enrollment"], "enrol"),
    **dict.fromkeys(
        ["chan", "channel id", "channel_id", "audio channel", "audio_channel"], "channel"
    ),
}
_NOT_LABELS = ("file", "speaker", "text", "start", "end", "textgrid", SURPLUS)
_OURS = ("id", "path", "row", "words", "sentence", "recognised", "channel")
_RATES = ("sampling_rate", "sample_rate", "samplerate", "sr", "rate")
_SEXES = {"f": "female", "female": "female", "m": "male", "male": "male"}


def read_manifest(
    path: str | Path | pd.DataFrame,
    *,
    emotion: str | None = None,
    scale: tuple[float, float] | None = None,
    audio_folder: str | Path | None = None,
    tier: str | None = None,
    traces: Traces | None = None,
    speakers: bool | None = True,
    language: str | None = None,
) -> Corpus:
    """Read and `screen` a table of `file`, `speaker` and labels (see docs/input-formats.md).

    A row with a fault goes to `excluded`; only a fault of the whole file raises an error.
    Headers and labels become lower case, and a missing label is "". `file` is kept as written,
    and `row` is the line in the file. `emotion` names the column to use as the emotion.
    `arousal` and `valence` are mapped from `scale` to -1..1; with no scale they stay labels,
    unless they plainly are on that scale already. `traces` gives them from continuous ratings.
    Without `speakers`, as for prediction, who speaks is not read; with None, only if it is given.
    `language` is that of the rows for which no column of that name gives one.

    A DataFrame is read as its CSV file would be in the working directory, with `row` from 1.
    Beside `file` or in its place, it may have `audio`, with `(samples, rate)` in each cell.
    """
    required = ["file", "speaker"] if speakers else ["file"]
    if isinstance(path, pd.DataFrame):
        source, name, folder = DATAFRAME, DATAFRAME, Path()
        frame, saved = _with_files(path)
        cells = frame_cells(frame, required, ALIASES)
    else:
        path = _table_file(path)
        source, name, folder, saved = str(path), path.name, path.parent, {}
        cells = read_table(path, required, ALIASES)
    if len(cells) > MAX_ROWS:
        raise SynrefError(f"{source} has {len(cells):,} rows, over the limit of {MAX_ROWS:,}.")
    speakers = "speaker" in cells if speakers is None else speakers
    unnamed = exclusions(
        (name, "input", f"row {row}: no file is named") for row in cells.index[cells["file"] == ""]
    )
    cells = cells[cells["file"] != ""]
    if cells.empty:
        raise SynrefError(f"The column `file` of {source} is empty.")
    faults = Faults(list)
    faults.note(
        cells[SURPLUS][cells[SURPLUS] != ""],
        "{!r} stands under no header; put text that holds the delimiter in quotation marks",
    )
    paths = pd.Series(locate_files(cells["file"], folder, audio_folder), cells.index)
    paths = paths.mask(paths.index.isin(saved), paths.index.map(saved).to_numpy())
    if source == DATAFRAME and not audio_folder and not any(map(os.path.exists, paths)):
        raise SynrefError(
            f"No file of the DataFrame is found, such as {paths.iloc[0]}. If they start from "
            "another folder, give it: synref.read_manifest(table, audio_folder=...)."
        )
    start, end, used = read_segments(cells, paths, source, faults)
    place = {"start": start, "end": end}
    if "channel" in cells:
        channels = read_channels(cells["channel"], paths, source, faults)
        if channels is not None:
            place["channel"] = channels
    table = _labels(cells.drop(columns=[*used, *place], errors="ignore"), emotion, source)
    table = table.assign(
        **_ratings(cells, scale, faults),
        **place,
        row=cells.index,
        file=cells["file"],
        path=paths,
        speaker=_speakers(cells["speaker"], source, faults) if speakers else "",
        text=cells.get("text", ""),
    )
    table = with_language(table, language).assign(id=_ids(table))
    # Even where speakers are not asked for, they tell channels and tiers apart.
    who = (table if speakers or "speaker" not in cells else cells)["speaker"]
    who = who.map(cache(speaker_key))
    note_mixed_speakers(table, who, faults)
    if "textgrid" in cells:
        _add_word_times(table, cells["textgrid"], who, folder, tier, faults)
    rated = _add_traces(table, traces, faults) if traces else None
    reasons = {table.at[row, "id"]: ". Also, ".join(found) for row, found in faults.items()}
    return screen(Corpus(make_table(table), unnamed, rated), reasons)


def number_copies(names: pd.Series) -> pd.Series:
    """Make names unique: a second `a.wav` becomes `a.wav (copy 2)`."""
    copy = names.groupby(names).cumcount() + 1
    return names.where(copy == 1, names + " (copy " + copy.astype(str) + ")")


def is_audio_file(path: Path) -> bool:
    """By its name, or else by its content."""
    if path.suffix.lower() in (*AUDIO_SUFFIXES, *TABLE_SUFFIXES):
        return path.suffix.lower() in AUDIO_SUFFIXES and not path.is_dir()
    try:
        return path.is_file() and duration(path) > 0
    except UtteranceError:
        return False


def _table_file(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise SynrefError(f"A manifest is a CSV file or a DataFrame, not {type(given).__name__}.")
    path = Path(given).expanduser().absolute()
    if path.is_dir():
        raise SynrefError(
            f"{given} is a folder, and a manifest is needed. To make one from its files' names "
            f"and its tables, start with: synref manifest {shlex.quote(str(given))}"
        )
    if is_audio_file(path):
        raise SynrefError(f"{given} is audio, and a manifest is needed. {MANIFEST_HINT}")
    return path


def _with_files(frame: pd.DataFrame) -> tuple[pd.DataFrame, dict[int, str]]:
    """The frame with a name in place of each array, and the file that was made for each row."""
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(levels) if levels else frame  # audformat's files and times
    given = {column_name(str(name)): name for name in frame}
    if "audio" not in given:
        return frame, {}
    rates = [given[name] for name in _RATES if name in given][:1]
    names, saved = [], {}
    for row, cell in enumerate(frame[given["audio"]], 1):
        if in_memory(cell):
            audio = (cell, frame[rates[0]].iloc[row - 1]) if rates and is_samples(cell) else cell
            cell = array_name(row, len(frame))
            saved[row] = str(as_file(audio, cell))
        names.append(cell)
    if not any(ALIASES.get(name, name) == "file" for name in given):
        frame = frame.assign(file=names)
    elif not saved:
        return frame, {}
    return frame.drop(columns=[given["audio"], *rates]), saved


def _labels(cells: pd.DataFrame, emotion: str | None, source: str) -> pd.DataFrame:
    labels = pd.DataFrame(
        {name: to_labels(cells[name]) for name in cells if name not in _NOT_LABELS}, cells.index
    )
    if emotion is not None:
        if column_name(emotion) not in labels:
            raise SynrefError(
                f"{source} has no label column `{emotion}`. It has: {', '.join(labels) or 'none'}."
            )
        labels["emotion"] = labels[column_name(emotion)]
    if (sex := labels.get("sex", labels.get("gender"))) is not None:
        sex = sex.mask(sex == "", labels.get("gender", ""))  # two corpora may be pasted together
        labels["sex"] = sex.replace(_SEXES)
    return labels.rename(columns={name: f"manifest_{name}" for name in _OURS})


def _ratings(
    cells: pd.DataFrame, scale: tuple[float, float] | None, faults: Faults
) -> dict[str, pd.Series]:
    numbers = {name: to_numbers(cells[name]) for name in DIMENSIONS if name in cells}
    if scale is None:
        # Ratings that are never negative could as well be on a scale from 0 to 1.
        values = pd.concat([pd.Series([0.0]), *(values for values, _ in numbers.values())])
        if not (-1 <= values.min() < 0 and values.max() <= 1):
            return {}
        numbers = {name: found for name, found in numbers.items() if found[0].notna().any()}
    low, high = scale or (-1, 1)
    ratings = {}
    for name, (values, bad) in numbers.items():
        ratings[name] = to_unit_scale(values, (low, high))
        faults.note(cells[name][bad], f"{name} {{!r}} is not a plain number")
        outside = cells[name][ratings[name].abs() > 1]
        faults.note(outside, f"{name} {{}} is outside the scale {low:.15g} to {high:.15g}")
    return ratings


def _speakers(given: pd.Series, source: str, faults: Faults) -> pd.Series:
    names = speaker_names(given, source)
    faults.note(
        given[names == ""],
        "the speaker is not known ({!r}), so the row cannot be kept apart from other speakers",
    )
    return names


def locate_files(
    files: pd.Series, beside: Path, audio_folder: str | Path | None = None
) -> list[str]:
    """Nkululeko's paths start at the working directory, which is tried if no file is `beside`."""
    folders = [Path(audio_folder)] if audio_folder else [beside, Path()]
    for folder in folders:
        paths = [_locate(folder, name) for name in files]
        if any(map(os.path.isfile, paths)):
            return paths
    return [_locate(folders[0], name) for name in files]


def _locate(folder: Path, name: str) -> str:
    """Allow for Windows's backslashes, and for the two ways of storing an accent."""
    try:
        os.fsencode(name)
    except UnicodeError as error:
        raise SynrefError(f"This locale cannot spell {name!a}. Set LANG=C.UTF-8.") from error
    forward = os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111 (never raises)
    spellings = [forward, *(unicodedata.normalize(form, forward) for form in ("NFC", "NFD")), name]
    paths = [str((folder / spelling).absolute()) for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])


def _ids(table: pd.DataFrame) -> pd.Series:
    start, end = (
        table[name].map(lambda time: "" if np.isnan(time) else f"{time:.10g}").astype(str)
        for name in ("start", "end")
    )
    names = table["file"] + ("@" + start + "-" + end).replace("@-", "")
    if "channel" in table:
        names += table["channel"].map(lambda n: "" if np.isnan(n) else f"#{n:g}").astype(str)
    return number_copies(names)


def _add_word_times(
    table: pd.DataFrame,
    grids: pd.Series,
    speakers: pd.Series,
    folder: Path,
    tier: str | None,
    faults: Faults,
) -> None:
    everyone = set(speakers)
    read = cache(lambda name, who: read_textgrid(_locate(folder, name), tier, who, everyone))
    spans = table[["start", "end"]].fillna({"start": 0, "end": np.inf})
    words = dict.fromkeys(table.index)
    for row, name in grids[grids != ""].items():
        start, end = spans.loc[row]
        try:
            labels = within(read(name, speakers[row]), start, end)
            length = duration(table.at[row, "path"])
            if not labels:
                raise UtteranceError("text", f"{name} has no words in this stretch of audio")
            if min(labels[-1].end, end) > length + END_TOLERANCE:
                raise UtteranceError("text", f"the words of {name} go on after the audio ends")
            timed = spoken_times(labels, start, min(end, length))
            language = table.loc[row].get("language")
            words[row] = name_unknown_words(timed, table.at[row, "text"], language)
            table.at[row, "text"] = table.at[row, "text"] or " ".join(w.text for w in labels)
        except UtteranceError as error:
            if error.stage != "audio":  # screening reports those
                faults[row].append(error.reason)
    table["words"] = pd.Series(words, dtype=object)


def _add_traces(table: pd.DataFrame, source: Traces, faults: Faults) -> pd.DataFrame:
    traces = traces_of(table, source)
    rated = [name for name in DIMENSIONS if (traces["dimension"] == name).any()]
    if both := [name for name in rated if name in table]:
        raise SynrefError(f"Both the manifest and {source.path} give `{both[0]}`. Keep one.")
    table[rated] = turn_means(table, traces, source.lag)[rated]
    faults.note(table["file"][table[rated].isna().any(axis=1)], "no rating trace covers it")
    return traces
