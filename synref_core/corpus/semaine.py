"""SEMAINE's Solid SAL (McKeown et al. 2012): the user's turns, with FEELTRACE ratings."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synref_core.cache import cached_array, file_digest
from synref_core.corpus.folders import find_files, read_annotation
from synref_core.corpus.speakers import speaker_names
from synref_core.corpus.tables import read_table, to_labels
from synref_core.corpus.text import UNKNOWN_WORD
from synref_core.corpus.traces import FEELTRACE_CODES, FEELTRACE_NAME, read_traces
from synref_core.corpus.turn_means import Lag, turn_means
from synref_core.corpus.utterance import Corpus, Word, exclusions, make_table
from synref_core.corpus.word_times import spoken_times
from synref_core.errors import SynrefError

_WORD_FILES = r"wordLevel_alignedTranscript[^/]*_user(\.txt)?"
_USER_TRACES = r"[RA]\d+[SR]\d+TUC[A-Z]{2}2?D[AV]\.txt"
_NO_CONVERSATION = re.compile(r"""character\s*=\s*["'](beginning|end|forbidden)["']""", re.I)


def read_semaine(
    folder: Path, speakers: Path | None = None, lag: Lag = 2.0, scale: tuple[float, float] = (-1, 1)
) -> Corpus:
    """Read each session that has the user's word times, audio and traces.

    `speakers` is a table of `session` and `speaker`. It is required because some people are in
    several recordings, and would otherwise stand on both sides of a split.
    """
    rows: list[dict[str, Any]] = []
    left_out, trace_files = [], {}
    for transcript in find_files(folder, _WORD_FILES, "wordLevel_alignedTranscript*_user file"):
        session = transcript.parent
        about = " ".join(map(read_annotation, find_files(session, "session.xml")))
        rated = find_files(session, _USER_TRACES)
        if _NO_CONVERSATION.search(about) or not rated:
            continue
        audio = find_files(session, r"[^/]*User.HeadMounted[^/]*\.wav")
        if len(audio) != 1:
            reason = f"{len(audio)} files are named *User HeadMounted*.wav, where one is needed"
            left_out.append((f"Sessions/{session.name}", "audio", reason))
            continue
        trace_files[str(audio[0])] = rated
        rows += [_row(audio[0], turn) for turn in _turns(transcript)]
    if not rows:
        raise SynrefError(f"No session in {folder} has the user's audio, word times and traces.")
    table = make_table(rows).drop_duplicates("id", ignore_index=True)
    table["speaker"] = _speakers(speakers or folder / "speakers.csv", table["session"])
    traces = _traces(trace_files, scale)
    means = turn_means(table, traces, lag)
    unrated = means.isna().any(axis=1)
    left_out += [(name, "input", "no rating trace covers it") for name in table["id"][unrated]]
    return Corpus(table.join(means)[~unrated], exclusions(left_out), traces)


def _turns(transcript: Path) -> Iterator[list[Word]]:
    """Yield each turn's words. Marks such as `<LAUGH>` are no part of a turn."""
    for block in re.split(r"(?m)^\s*(?:---.*|\.\s*)$", read_annotation(transcript)):
        found = re.findall(r"(?m)^[ \t]*(\d+)[ \t]+(\d+)[ \t]+(\S.*?)[ \t]*$", block)
        found = [word for word in found if word[2][0] != "<" or UNKNOWN_WORD.fullmatch(word[2])]
        if found:
            yield [Word(text, int(start) / 1000, int(end) / 1000) for start, end, text in found]


def _row(audio: Path, turn: list[Word]) -> dict[str, Any]:
    start, end = min(word.start for word in turn), max(word.end for word in turn)
    return {
        "id": f"{audio.parent.name}/{audio.name}@{start:.10g}-{end:.10g}",
        "path": str(audio),
        "start": start,
        "end": end,
        "text": " ".join(word.text for word in turn),
        "words": spoken_times(turn, start, end),
        "session": audio.parent.name,
    }


def _speakers(path: Path, sessions: pd.Series) -> pd.Series:
    if not path.exists():
        raise SynrefError(
            f"Write {path} with the columns `session` (the folder's number) and `speaker` (who "
            "the user is). Without it, one person could be in both the training and the test set."
        )
    cells = read_table(path, ["session", "speaker"], {"folder": "session"})
    names = speaker_names(cells["speaker"], path).str.casefold()
    known = names.groupby(to_labels(cells["session"]).str.lstrip("0"))
    speakers = sessions.str.lstrip("0").map(known.first().where(known.nunique() == 1))
    if unclear := sorted(set(sessions[speakers.fillna("") == ""])):
        raise SynrefError(f"{path} must name one speaker for the sessions {', '.join(unclear)}.")
    return speakers


def _traces(files: dict[str, list[Path]], scale: tuple[float, float]) -> pd.DataFrame:
    """The whole corpus has some 20 million points, so names are stored as categories."""
    names, points = [], []
    for audio, paths in files.items():
        for path in paths:
            if (name := FEELTRACE_NAME.fullmatch(path.name)) and path.stat().st_size:
                names.append((audio, f"R{name['rater']}", FEELTRACE_CODES[name["code"].lower()]))
                points.append(_points(path, scale))
    table = pd.DataFrame(names, columns=["path", "rater", "dimension"], dtype="category")
    table = table.loc[table.index.repeat([len(trace) for trace in points])].reset_index(drop=True)
    table[["time", "value"]] = np.concatenate([np.empty((0, 2)), *points])
    return table


def _points(path: Path, scale: tuple[float, float]) -> np.ndarray:
    return cached_array(
        "traces",
        (file_digest(path), scale),
        lambda: read_traces(path, scale=scale)[["time", "value"]].to_numpy(),
    )
