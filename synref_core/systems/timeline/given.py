"""Segments that the user gives, in a table or a TextGrid, and the TextGrid of the results."""

import re
from itertools import combinations
from os import PathLike
from pathlib import Path, PureWindowsPath

import numpy as np
import pandas as pd
import parselmouth
from parselmouth.praat import call

from synref_core.corpus.audio import END_TOLERANCE
from synref_core.corpus.manifest import ALIASES, locate_files
from synref_core.corpus.segments import read_channels, read_segments
from synref_core.corpus.speakers import speaker_names
from synref_core.corpus.tables import DATAFRAME, SURPLUS, Faults, frame_cells, read_table
from synref_core.corpus.utterance import Word
from synref_core.corpus.word_times import read_textgrid, write_textgrid
from synref_core.errors import SynrefError
from synref_core.systems.normaliser import enrols
from synref_core.systems.outputs import written_by
from synref_core.systems.timeline.speech import Clips, cut, with_margins

NOBODY = "speech"  # the name of a tier with no speaker, and the label of an interval with no text

_KINDS = {  # of tiers. Of a speaker's several, the first gives the segments
    "text": r"text|transcript(ion)?|utterances?|sentences?|turns?|segments?|speech|silences|vad",
    "words": r"words?|ort(-mau)?",
    "speakers": r"(?<!.)(speakers?|diari[sz]ation)",
    "labels": r"predicted|emotions?|labels?|notes?|comments?|translation",
    "phones": r"phone(me)?s?|syllables?|(kan-)?mau",
}
_PAUSE = re.compile(r"sil(ent|ence)?|spn?|pause|non-?speech|[#_]+|<[^<>]*>|\[[^][]*\]", re.I)
_NO_TEXT = re.compile(rf"{NOBODY}|sounding|xx+|[\W\d]*", re.I)


def given_segments(
    source: str | Path | pd.DataFrame, audio: Path, duration: float, tiers: list[str], clips: Clips
) -> pd.DataFrame:
    """Return `start`, `end`, `channel`, `speaker`, `text`, `path` and maybe `language` or `enrol`.

    A row of another file than `audio` is there only for enrolment, and alone has a `path`.
    """
    if isinstance(source, pd.DataFrame):
        name, table = DATAFRAME, _from_cells(frame_cells(source, [], ALIASES), None, audio)
    elif not isinstance(source, str | PathLike):
        raise SynrefError("`segments` is a TextGrid's or a table's path, or a DataFrame.")
    elif (path := Path(name := str(source)).expanduser()).suffix.lower() == ".textgrid":
        table, tiers = _from_textgrid(path, duration, tiers, clips), []
    else:
        table = _from_cells(read_table(path, [], ALIASES), path, audio)
    if tiers:
        raise SynrefError(f"`--tier` goes with a TextGrid, and {name} is a table.")
    own = table["path"] == ""
    table.loc[own] = table[own].fillna({"start": 0, "end": duration})
    start, end = table["start"], table["end"]
    if len(bad := table[own & ((start < 0) | (end <= start) | (end > duration + END_TOLERANCE))]):
        raise SynrefError(
            f"{name} has a segment from {bad['start'].iloc[0]:.10g} to {bad['end'].iloc[0]:.10g} "
            f"s, which is not within the recording of {duration:.10g} s. Times are in seconds."
        )
    return table.assign(speaker=speaker_names(table["speaker"], name)).reset_index(drop=True)


def textgrid_bytes(segments: pd.DataFrame, duration: float) -> bytes:
    """A tier of labels for each speaker, and one of text. Segments that overlap take more tiers."""
    tiers: dict[str, list[Word]] = {}
    for row in segments.to_dict("records"):
        speaker = name = row.get("speaker") or NOBODY
        layer = 1
        while (last := tiers.get(f"{name} - predicted")) and last[-1].end > row["start"] + 1e-6:
            name = f"{speaker} ({(layer := layer + 1)})"
        label = "?" if pd.isna(row["predicted"]) else row["predicted"]
        labels = {"predicted": label if isinstance(label, str) else f"{label:z.3f}"}
        labels |= {"text": row["text"] or NOBODY} if "text" in row else {}
        for kind, text in labels.items():
            tiers.setdefault(f"{name} - {kind}", []).append(Word(text, row["start"], row["end"]))
    return written_by(write_textgrid, ".TextGrid", duration, dict(sorted(tiers.items())))


def _from_cells(cells: pd.DataFrame, path: Path | None, audio: Path) -> pd.DataFrame:
    source, faults = str(path or DATAFRAME), Faults(list)
    paths, enrol = pd.Series(str(audio), cells.index), enrols(cells)
    if "file" in cells:
        paths[:] = locate_files(cells["file"], path.absolute().parent if path else Path())
        paths = paths.mask(_rows_of(audio, cells["file"], paths, source), str(audio))
    cells = cells.assign(file=paths, enrol=enrol)[(paths == str(audio)) | enrol]
    paths, enrol, cells = cells["file"], cells["enrol"], cells.drop(columns="enrol")
    start, end, used = read_segments(cells, paths, source, faults)
    if not used:
        raise SynrefError(f"{source} needs the columns `start` and `end`, in seconds.")
    channels = (
        read_channels(cells["channel"], paths, source, faults) if "channel" in cells else None
    )
    faults.note(cells[SURPLUS][cells[SURPLUS] != ""], "{!r} stands under no header")
    if faults:
        raise SynrefError(f"{source}, row {min(faults)}: {faults[min(faults)][0]}.")
    return cells.filter(["language"]).assign(
        start=start,
        end=end,
        channel=np.nan if channels is None else channels,
        speaker=cells.get("speaker", ""),
        text=cells.get("text", ""),
        path=paths.mask(paths == str(audio), ""),
        enrol=enrol,
    )


def _rows_of(audio: Path, files: pd.Series, paths: pd.Series, source: str) -> pd.Series:
    """The rows that name `audio`, or else the one file of its name, since moved or converted."""
    same = paths.isin([one for one in set(paths) if Path(one).is_file() and audio.samefile(one)])
    if not same.any():
        same = files.map(lambda name: PureWindowsPath(name).stem == audio.stem).astype(bool)
        if paths[same].nunique() != 1:
            raise SynrefError(
                f"No row of {source} is plainly of {audio}: its first `file` is "
                f"{files.iloc[0]!r}. Mend that column, or remove it if every row is of this audio."
            )
    return same


def _from_textgrid(path: Path, duration: float, chosen: list[str], clips: Clips) -> pd.DataFrame:
    tiers = _read_tiers(path)
    listed = f"It has: {', '.join(tiers) or 'none'}."
    if lacking := [name for name in chosen if name not in tiers]:
        raise SynrefError(f"{path} has no interval tier `{lacking[0]}`. {listed}")
    kinds = {name: _owner_and_kind(name) for name in chosen or tiers if tiers[name]}
    best: dict[str, str] = {}
    for name in sorted(kinds, key=lambda name: list(_KINDS).index(kinds[name][1])):
        if kinds[name][1] != "phones":
            best.setdefault(kinds[name][0], name)
    if not best:
        raise SynrefError(f"{path} has no labelled interval of speech. {listed}")
    for one, other in combinations([] if chosen else best.values(), 2):
        first, second = ({word[1:] for word in tiers[name]} for name in (one, other))
        if "" in best or len(first & second) > min(len(first), len(second)) / 2:
            raise SynrefError(
                f"The tiers `{one}` and `{other}` of {path} may not be two speakers. Name each "
                f"tier that holds the segments with `--tier`. {listed}"
            )
    rows = []
    for owner, name in best.items():
        words, kind = tiers[name], kinds[name][1]
        times = np.array([word[1:] for word in words])
        groups = (
            cut(times, clips.usual) if kind == "words" else np.c_[: len(words), 1 : len(words) + 1]
        )
        spans = np.column_stack([times[groups[:, 0], 0], times[groups[:, 1] - 1, 1]])
        if kind == "words" and spans.max() <= duration:
            spans = with_margins(spans, clips.margins, duration)
        for (first, end), span in zip(groups, spans, strict=True):
            label = " ".join(word.text for word in words[first:end])
            text = "" if kind in ("speakers", "labels") or _NO_TEXT.fullmatch(label) else label
            rows.append((*span, label if kind == "speakers" else owner, text))
    table = pd.DataFrame(rows, columns=["start", "end", "speaker", "text"])
    for name in (name for name in kinds if kinds[name] == ("", "speakers") and "" in best):
        for speaker, start, end in tiers[name]:
            table.loc[(table["start"] + table["end"]).between(2 * start, 2 * end), "speaker"] = (
                speaker
            )
    return table.assign(channel=np.nan, path="")


def _owner_and_kind(tier: str) -> tuple[str, str]:
    """As in `anna - words`, `words@anna` or `words`. Any other name is a speaker's."""
    for kind, pattern in _KINDS.items():
        for form in (rf"(?:(?P<who>.+?)[-_:/ ]+)??(?:{pattern})", rf"(?:{pattern})@(?P<who>.+)"):
            if match := re.fullmatch(form, tier.strip(), re.I):
                return "" if match["who"] in (None, NOBODY) else match["who"], kind
    return tier, "text"


def _read_tiers(path: Path) -> dict[str, list[Word]]:
    try:
        grid = parselmouth.read(str(path))
        numbers = range(1, call(grid, "Get number of tiers") + 1)
    except parselmouth.PraatError as error:
        cause = "Praat cannot open it as one" if path.exists() else "no such file"
        raise SynrefError(f"Cannot read the TextGrid {path}: {cause}.") from error
    tiers: dict[str, list[Word]] = {}
    for number in (number for number in numbers if call(grid, "Is interval tier", number)):
        if (name := call(grid, "Get tier name", number)) in tiers:
            raise SynrefError(f"{path} has two tiers called `{name}`. Rename one.")
        tiers[name] = [one for one in read_textgrid(path, name) if not _PAUSE.fullmatch(one.text)]
    return tiers
