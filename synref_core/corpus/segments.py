"""Which stretch of its file, and which channel, each row of a manifest means."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core.corpus.decoding import AudioFile, open_audio
from synref_core.corpus.tables import Faults, to_labels, to_numbers, to_seconds
from synref_core.errors import SynrefError, UtteranceError

_ROLES = {
    "start": "start|starts|begin|beginning|beg|onset|[tx]min|(?<=time)(from|in)",
    "end": "end|ends|ending|stop|finish|[tx]max|(?<=time)(to|out)",
    "offset": "offset",
    "duration": "duration|dur|length|len",
}
_UNITS = {"s|secs?|seconds?|(h+)?m+ss(ms)?|ssmsec": 1.0, "ms|msecs?|millis(econds?)?": 0.001}
# Matched against a header's letters and digits alone, so `Start (s)` is `starts`.
_TIME_COLUMN = re.compile(
    "(segment|seg|utterance|utt|turn|clip|audio|file|wav)?(time|timestamp|t|ts)??"
    f"({'|'.join(f'(?P<{role}>{names})' for role, names in _ROLES.items())})"
    f"(time|timestamp|t|ts|at)?(in)?(?P<unit>{'|'.join(_UNITS)})?"
)
_LIKE_AN_EDGE = re.compile(
    r"(?<![a-z])(start|begin|onset|offset|stop|end|finish|[tx]min|[tx]max)(s|ed|ing|ning)?"
    r"(time|frame|sample|sec|min|pos|point|idx|index|(?![a-z]))"
    r"|^(from|to|in|out|t0|t1|t2)([\W_]*(s|ms|secs?|seconds|time)\W*)?$"
    r"|(word|speech|sample|frame)(start|begin|onset|offset|stop|end)"
)
_LIKE_A_TIME = re.compile(r"(?<![a-z])(time|duration|dur|sec|second|segment|interval|span|ms)")
_RANGE = r"\W*[\d:.]+ ?(-+>?|\u2013|to|[,;] ?) ?\d+[:.][\d:.]+\W*"
_SIDES = {"left": "1", "l": "1", "a": "1", "right": "2", "r": "2", "b": "2"}
_ALL_CHANNELS = ("", "mono", "stereo", "both", "all", "mix", "mixed", "-")


def read_segments(
    cells: pd.DataFrame, paths: pd.Series, source: Path | str, faults: Faults
) -> tuple[pd.Series, pd.Series, list[str]]:
    """Return `start` and `end` in seconds, NaN for a file's edges, and the columns they used."""
    cells = cells.apply(lambda column: column.str.normalize("NFKC"))  # full-width digits
    columns = _time_columns(cells, source)
    _require_no_other_times(cells, columns, source)
    start, end, length = (
        _seconds(cells, columns[role], source, faults) for role in ("start", "end", "duration")
    )
    if not columns["start"]:
        start = (end - length).round(9)
        start = start.mask(start.abs() < 0.001, 0)
    end = end.fillna((start + length).round(9))
    for row in cells.index[length.notna() & start.isna() & end.isna()]:
        name = columns["duration"][0]
        file = _header(paths[row])
        if file and not _is_length_of(file, length[row]):
            faults[row].append(
                f"{name} {cells.at[row, name]} is not the file's length "
                f"({file.frames / file.rate:g} s); add `start`, or rename the column"
            )
    used = columns["start"] + columns["end"]
    used += columns["duration"] if bool(columns["start"]) != bool(columns["end"]) else []
    return start.mask((start == 0) & end.isna()), end, used


def read_channels(
    cells: pd.Series, paths: pd.Series, source: Path | str, faults: Faults
) -> pd.Series | None:
    """Return channels counted from 1, NaN for all of them; None for a label such as `radio`."""
    names = to_labels(cells).str.replace(r"^ch(an(nel)?)?[ _.]?(?=\w$)", "", regex=True)
    names = names.replace(_SIDES)
    channels = pd.to_numeric(names.where(names.str.fullmatch("[0-9]{1,3}"))).astype(float)
    if channels.isna().all() and not names.str.contains(r"^-?\d|left|right").any():
        return None
    bad = channels.isna() & ~names.isin(_ALL_CHANNELS)
    faults.note(cells[bad], "channel {!r} is not a number from 1, `left` or `right`")
    if (channels == 0).any() and any(map(_has_channels, set(paths))):
        raise SynrefError(
            f"{source}, row {(channels == 0).idxmax()}: channel 0 is ambiguous, as channels count "
            "from 1. If the column counts from 0, add 1 to it; to mix them, leave the cell empty."
        )
    return channels.mask(channels == 0)


def note_mixed_speakers(table: pd.DataFrame, speakers: pd.Series, faults: Faults) -> None:
    """Speakers who share one stretch of a stereo file are most likely on a channel each."""
    stretch = [table["path"], table["start"].fillna(0), table["end"].fillna(np.inf)]
    shared = speakers.groupby(stretch).transform("nunique") > 1
    mixed = table["path"][shared & pd.isna(table.get("channel", np.nan))]
    faults.note(
        mixed[mixed.map(cache(_has_channels)).astype(bool)],
        "several speakers share this audio, and its channels would be mixed; "
        "give each row's `channel` (1, 2, left or right)",
    )


def _time_columns(cells: pd.DataFrame, source: Path | str) -> dict[str, list[str]]:
    """The columns that give each of start, end and duration. `start` and `end` have no rivals."""
    columns = defaultdict(list)
    for name in cells:
        if (match := _match(name)) and cells[name].str.contains(r"\d").any():
            columns[next(role for role in _ROLES if match[role])].append(name)
    for name in ("start", "end"):
        if name in columns[name] or (name in cells and not columns[name]):
            columns[name] = [name]
    for name in {"length", "len"} & set(columns["duration"]):
        # Whole numbers may well count words.
        if not cells[name].str.contains("[.,:]").any():
            columns["duration"].remove(name)
            if columns["start"] and not (columns["end"] or columns["offset"]):
                raise _unclear(source, name)
    if offset := columns.pop("offset", None):  # an end beside `onset`, a start beside `duration`
        if columns["start"]:
            columns["end"] = columns["end"] or offset
        elif columns["end"] or columns["duration"]:
            columns["start"] = offset
        else:
            raise _unclear(source, offset[0])
    if columns["start"] and columns["end"] and to_seconds(cells[columns["end"][0]])[0].count():
        columns["duration"] = []
    return columns


def _require_no_other_times(
    cells: pd.DataFrame, columns: dict[str, list[str]], source: Path | str
) -> None:
    """While an edge is not given, a column that might give it cannot pass for a label."""
    if columns["start"] and (columns["end"] or columns["duration"]):
        return
    for name in cells:
        if _match(name) or not (_LIKE_AN_EDGE.search(name) or _LIKE_A_TIME.search(name)):
            continue
        timed = to_seconds(cells[name])[0].notna().any()
        if _LIKE_AN_EDGE.search(name):
            unclear = timed
        elif columns["start"] or columns["end"]:
            unclear = timed and "dur" in name
        else:  # one time for each file describes it; several point into it
            unclear = timed and cells[name].groupby(cells["file"]).nunique().max() > 1
        if unclear or cells[name].str.fullmatch(_RANGE).any():
            raise _unclear(source, name)


def _unclear(source: Path | str, name: str) -> SynrefError:
    return SynrefError(
        f"The column `{name}` of {source} looks like a time, but its meaning or unit is not clear. "
        "Give a segment as `start` and `end` in seconds. If it is a label, rename it."
    )


def _match(name: str) -> re.Match[str] | None:
    return _TIME_COLUMN.fullmatch(re.sub(r"[\W_]", "", name))


def _seconds(
    cells: pd.DataFrame, names: list[str], source: Path | str, faults: Faults
) -> pd.Series:
    """Read columns that all give the same time, as ELAN writes it in several units."""
    seconds = pd.Series(np.nan, cells.index)
    for name in names:
        unit = (match := _match(name)) and match["unit"]
        step = next(step for units, step in _UNITS.items() if re.fullmatch(units, unit or "s"))
        values, bad = (to_seconds if step == 1 else to_numbers)(cells[name])
        if step != 1:
            values = (values * step).round(9)
            bad |= cells[name].str.fullmatch(r"[1-9]\d{0,2},\d{3}")  # thousands, more likely
        what = "seconds" if step == 1 else "milliseconds"
        faults.note(cells[name][bad], f"{name} {{!r}} is not a plain number of {what}")
        if ((values - seconds).abs() > 0.01).any():
            raise SynrefError(f"`{names[0]}` and `{name}` in {source} disagree. Keep one.")
        seconds = seconds.fillna(values)
    return seconds


def _is_length_of(file: AudioFile, stated: float) -> bool:
    """In seconds, milliseconds or samples; rounded, or with a lossy codec's padding."""
    length, slack = file.frames / file.rate, 0.15
    return abs(stated - length) < (slack if stated % 1 else 1) or any(
        abs(stated / per_second - length) < slack for per_second in (1000, file.rate)
    )


def _has_channels(path: str) -> bool:
    file = _header(path)
    return file is not None and file.channels > 1


def _header(path: str) -> AudioFile | None:
    try:
        with open_audio(path) as file:
            return file
    except UtteranceError:  # screening reports those
        return None
