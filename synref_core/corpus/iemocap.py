"""IEMOCAP (Busso et al. 2008): ten actors in pairs, with categories and ratings."""

import re
from collections.abc import Mapping
from pathlib import Path

from synref_core.corpus.folders import find_files, read_annotation
from synref_core.corpus.tables import to_unit_scale
from synref_core.corpus.utterance import Corpus, Word, make_table
from synref_core.corpus.word_times import name_unknown_words, spoken_times
from synref_core.errors import SynrefError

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
