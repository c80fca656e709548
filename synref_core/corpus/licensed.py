"""The corpora that users bring themselves: SEMAINE, WSJ, SUSAS and IEMOCAP.

docs/corpora.md gives their layouts.
"""

import os
import re
import string
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synref_core.cache import cached_array, file_digest
from synref_core.corpus.speakers import speaker_names
from synref_core.corpus.tables import read_table, to_labels, to_unit_scale
from synref_core.corpus.text import UNKNOWN_WORD
from synref_core.corpus.traces import FEELTRACE_CODES, FEELTRACE_NAME, Lag, read_traces, turn_means
from synref_core.corpus.utterance import Corpus, Word, exclusions, make_table
from synref_core.corpus.word_times import name_unknown_words, spoken_times
from synref_core.errors import SynrefError


def find_files(folder: Path, pattern: str, expected: str | None = None) -> list[Path]:
    """Return the files under `folder` whose paths end in the regular expression `pattern`.

    Hidden files are left out. Finding none is an error if `expected` says what was looked for.
    """
    ending = re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE)
    paths = (
        Path(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
        if not name.startswith(".")
    )
    found = sorted(path for path in paths if ending.search(path.as_posix()))
    if expected and not found:
        raise SynrefError(f"{folder} holds no {expected}. See docs/corpora.md for the layout.")
    return found


def read_annotation(path: Path) -> str:
    """These corpora's annotations are ASCII but for stray bytes, and Latin-1 takes any byte."""
    return path.read_text("latin-1")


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


# Three characters for the speaker, `s` for spontaneous; .wv1 is the close-talking microphone.
_SPONTANEOUS = r"\w{3}s\w{4}\.wv1"


def read_wsj(folder: Path) -> Corpus:
    """Read every spontaneous utterance, from whichever discs are under `folder`."""
    audio = find_files(folder, _SPONTANEOUS, "spontaneous speech (files such as 4k0s0101.wv1)")
    texts = {
        name.lower(): text
        for path in find_files(folder, r"[^/]*\.dot", "transcripts (.dot files)")
        for text, name in re.findall(r"(?m)^(.*)\((\w{8})\)\s*$", read_annotation(path))
    }
    rows, left_out = [], []
    for name, path in {path.stem.lower(): path for path in audio}.items():
        if name not in texts:
            left_out.append((path.name, "text", "no .dot file has its transcript"))
        elif "[bad_recording]" in texts[name].lower():
            left_out.append((path.name, "audio", "its transcript marks it as a bad recording"))
        else:
            text = _spoken(texts[name])
            rows.append({"id": path.name, "path": str(path), "speaker": name[:3], "text": text})
    if not rows:
        raise SynrefError(f"No spontaneous utterance in {folder} has a usable transcript.")
    return Corpus(make_table(rows), exclusions(left_out))


def _spoken(dot: str) -> str:
    """Drop noises and the unsaid parts of fragments. Retracted `<words>` were said, and stay."""
    text = re.sub(r"\[[^\]]*\]|(?<!\\)\([^()\s]*\)|[\\*!:]", "", dot)
    return " ".join(re.findall(r"[A-Za-z0-9]+(?:'[A-Za-z]+)*", text))


STYLES = {
    "simulated": (
        *("angry", "clear", "cond50", "cond70", "fast", "lombard"),
        *("loud", "neutral", "question", "slow", "soft"),
    ),
    "actual": ("neutral", "medst", "hist", "freefall", "scream"),
}
_CUT_SHORT = {"destin": "destination", "histog": "histogram"}  # names hold six letters
_SEXES = {"f": "female", "m": "male"}


def read_susas(
    folder: Path, part: str = "simulated", styles: Sequence[str] | None = None
) -> Corpus:
    """Read `<part>/.../<speaker>/<style>/<word><n>.sph`. The style is the `emotion`."""
    wanted = {style.lower() for style in styles or STYLES[part]}
    pattern = rf"{part}/([^/]+/){{2,3}}[^/]+\.sph"
    rows, others = [], set()
    for path in find_files(folder, pattern, f"{part}/<speaker>/<style>/<word>.sph"):
        *_, domain, speaker, style = (name.lower() for name in path.parent.parts)
        if style not in wanted:
            others.add(style)
            continue
        word = path.stem.lower().rstrip(string.digits)
        on_a_ride = domain == "roller"
        rows.append(
            {
                "id": path.relative_to(folder).as_posix(),
                "path": str(path),
                "speaker": speaker if on_a_ride or domain == part else f"{domain}-{speaker}",
                "text": _CUT_SHORT.get(word, word),
                "emotion": style,
                **({"sex": _SEXES.get(speaker[0], "")} if on_a_ride else {}),
            }
        )
    unknown = ", ".join(sorted(style for style in others if "_oov" not in style))
    if not rows:
        raise SynrefError(f"{folder} has none of the styles asked for. Set `styles` to: {unknown}.")
    if unknown and not styles:
        warnings.warn(f"SUSAS folders left out, as not in `styles`: {unknown}.", stacklevel=2)
    return Corpus(make_table(rows).fillna({"sex": ""}))


EMOTIONS = {
    "ang": "anger",
    "dis": "disgust",
    "exc": "excited",
    "fea": "fear",
    "fru": "frustrated",
    "hap": "happy",
    "neu": "neutral",
    "sad": "sad",
    "sur": "surprised",
    "oth": "",
    "xxx": "",  # the raters did not agree
}
_LABEL = r"(?m)^\[[^\]]*\]\s+(Ses\w+)\s+(\w{3})\s+\[([\d.]+),\s*([\d.]+)"
_TRANSCRIPT = r"(?m)^(Ses\w+) \[[^\]]*\]:[ \t]*(.*)$"
_WORD = r"(?m)^\s*(\d+)\s+(\d+)\s+-?\d+\s+([^\s(]+)"


def read_iemocap(
    folder: Path, scale: tuple[float, float] = (1, 5), emotions: Mapping[str, str] | None = None
) -> Corpus:
    """Read the classes whose codes are in `emotions` (all, if None), under their names there."""
    emotions = emotions or EMOTIONS
    audio = {f.stem: f for f in find_files(folder, r"sentences/wav/[^/]+/Ses\w+\.wav", "sentences")}
    timed = {path.stem: path for path in find_files(folder, r"Ses\w+\.wdseg")}
    texts = {
        m[0]: m[1] for m in _matches(_TRANSCRIPT, find_files(folder, r"transcriptions/Ses\w+\.txt"))
    }
    labels = find_files(folder, r"EmoEvaluation/Ses\w+\.txt", "EmoEvaluation files")
    rows = []
    for name, code, valence, arousal in _matches(_LABEL, labels):
        if code in emotions:
            sex = name.rpartition("_")[2][0]  # the letter after `Ses01` is who wore the markers
            rows.append(
                {
                    "id": f"{name}.wav",
                    "path": str(audio.get(name, folder / f"{name}.wav")),
                    "speaker": name[:5] + sex,
                    "text": texts.get(name, ""),
                    "words": _words(timed[name], texts.get(name, "")) if name in timed else None,
                    "emotion": emotions[code],
                    "sex": "female" if sex == "F" else "male",
                    "valence": float(valence),
                    "arousal": float(arousal),
                }
            )
    if not rows:
        raise SynrefError(f"No utterance in {folder} has one of the classes {', '.join(emotions)}.")
    table = make_table(rows)
    for name in ("valence", "arousal"):
        table[name] = to_unit_scale(table[name], scale).clip(-1, 1)
    return Corpus(table)


def _matches(pattern: str, paths: list[Path]) -> list[tuple[str, ...]]:
    return [found for path in paths for found in re.findall(pattern, read_annotation(path))]


def _words(path: Path, transcript: str) -> tuple[Word, ...] | None:
    """Frames last 10 ms, and a word's last frame is part of it."""
    words = spoken_times(
        Word(text, int(first) / 100, (int(last) + 1) / 100)
        for first, last, text in _matches(_WORD, [path])
    )
    return name_unknown_words(words, transcript)
