"""Setting aside the utterances whose audio cannot be used, holds no speech, or is there twice."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from synref_core.cache import Arrays, cached, versions
from synref_core.corpus.copies import landmarks, near_copies, without_copies
from synref_core.corpus.text import normalise
from synref_core.corpus.utterance import Corpus, Utterance, exclusions, map_utterances, utterances
from synref_core.errors import SynrefError, UtteranceError
from synref_core.fingerprint import digest

_WINDOW, _HOP = np.hanning(512).astype(np.float32), 160
# Bands from 125 Hz to 7 kHz, in bins of 31.25 Hz. Narrower ones would flutter in plain noise.
_EDGES = [4, 8, 12, 16, 20, 25, 30, 35, 41, 48, 56, 65, 75, 87, 100, 116, 135, 160, 190, 224]
_ROUNDING = -50  # dB: above what rounding to 16 bits leaves in any band
_DEPTH = 45  # dB below a frame's strongest band, where the window's leakage begins
_ONE_VOWEL = range(5, 40)  # frames: longer than a click, yet short enough to keep one shape
_BANDS = 3  # one more than a steady tone can touch
# Frames for which a change lasts (over twice a click's), and dB that steady noise does not reach.
_LEAST_CHANGE = {9: 4.0, 21: 2.5}


@dataclass
class Screened(Corpus):
    """A corpus that remembers, as they were given, the rows that are `copies` of each other."""

    copies: pd.DataFrame = field(default_factory=pd.DataFrame)

    def with_copies(self) -> Corpus:
        if self.copies.empty:
            return self
        table = pd.concat([self.copies, self.table]).drop_duplicates("id")
        excluded = self.excluded[~self.excluded["file"].isin(table["id"])]
        return Corpus(table.sort_values("id", ignore_index=True), excluded, self.traces)


def screen(
    corpus: Corpus, faults: dict[str, str] | None = None, labels: Sequence[str] = ()
) -> Screened:
    """Move audio that is unusable, holds no speech or is a copy to `excluded`.

    Rows whose ids are in `faults` go there too. Where the table has a `row`,
    each reason starts with it. The rest gain `sentence`: the normalised words, or "" if none.

    A take under several speakers' names stays with one of them. Of exact copies one is kept, with
    the labels on which they disagree left blank, or none if they disagree on one of `labels`.
    A table that names no speaker, as for prediction, keeps its copies.
    """
    table = corpus.table.reset_index(drop=True)
    table["sentence"] = sentences(table)
    contents = [_content_key(utterance) for utterance in utterances(table)]
    key = contents, table["speaker"], versions("soundfile", "av")
    heard = cached("screening", key, lambda: _listen(table))
    faults = faults or {}
    sound = table[(heard["faults"] == "") & ~table["id"].isin(faults).to_numpy()]
    kept, copies, prints = sound, dict[str, str](), pd.Series(heard["prints"])
    if (sound["speaker"] != "").any():
        kept, copies = without_copies(sound, prints, heard["pairs"], labels)
    stages = {
        "input": faults,
        "audio": dict(zip(table["id"], heard["faults"].tolist(), strict=True)),
        "duplicate": copies,
    }
    rows = []
    for name, row in zip(table["id"], table.get("row", [None] * len(table)), strict=True):
        if found := {stage: why[name] for stage, why in stages.items() if why.get(name)}:
            reason = ". Also, ".join(found.values())
            rows.append((name, next(iter(found)), f"row {row}: {reason}" if row else reason))
    rows += corpus.excluded.itertuples(index=False, name=None)
    twice = sound[sound["id"].isin(copies) | prints[sound.index].duplicated(keep=False)]
    return Screened(kept.reset_index(drop=True), exclusions(sorted(rows)), corpus.traces, twice)


def sentences(table: pd.DataFrame) -> pd.Series:
    """One spelling of each row's words, even where no voice can say them; "" if it has none."""
    spell = cache(_sentence)
    said = [
        spell(" ".join(word.text for word in one.words) if one.words else one.text, one.language)
        for one in utterances(table)
    ]
    return pd.Series(said, table.index, dtype=str)


def require_speech(samples: np.ndarray) -> None:
    """Refuse 16 kHz audio whose spectrum keeps one shape, but for tones and clicks.

    Level, pitch and voicing play no part, so that a whisper passes as a shout does. What is in
    doubt passes: music, other changing sounds and any noise under 0.4 s are taken for speech.
    """
    power = _spectrogram(samples)
    levels = _band_levels(power)
    sounding = np.flatnonzero(np.isfinite(levels).any(axis=1))
    span = sounding[-1] - sounding[0] + 1 if len(sounding) else 0
    levels[_is_tone(power)] = np.nan
    one_vowel = span in _ONE_VOWEL and np.isfinite(levels).any()
    if not one_vowel and not _changes_shape(levels):
        raise UtteranceError("audio", "no speech is heard, only noise, tones or silence")


def _sentence(text: str, language: str) -> str:
    try:
        return " ".join(normalise(text, language))
    except SynrefError:
        letters = unicodedata.normalize("NFKC", text).casefold()
        words = "".join(one if unicodedata.category(one)[0] in "LMN" else " " for one in letters)
        return " ".join(words.split())


def _content_key(utterance: Utterance) -> str:
    try:
        return utterance.audio_key()
    except UtteranceError as error:
        return utterance.path + error.reason


def _listen(table: pd.DataFrame) -> Arrays:
    """For each row a hash of its samples or else its fault, and the pairs that are near-copies."""
    compare = table["speaker"].nunique() > 1
    batch = map_utterances(_fingerprint, table, compare, label="Reading audio")
    read = np.flatnonzero(table["id"].isin(batch.table["id"]))
    prints = {name: one[0] for name, one in zip(batch.table["id"], batch.values, strict=True)}
    faults = dict(zip(batch.excluded["file"], batch.excluded["reason"], strict=True))
    marks = [one[1] for one in batch.values]
    return {
        "prints": np.array([prints.get(name, "") for name in table["id"]], str),
        "faults": np.array([faults.get(name, "") for name in table["id"]], str),
        "pairs": read[near_copies(utterances(batch.table), list(batch.table["speaker"]), marks)],
    }


def _fingerprint(utterance: Utterance, compare: bool) -> tuple[str, np.ndarray]:
    samples = utterance.audio()
    require_speech(samples)
    return digest(samples), landmarks(samples) if compare else np.empty((2, 0), np.int32)


def _spectrogram(samples: np.ndarray) -> np.ndarray:
    shortest = len(_WINDOW) + max(_LEAST_CHANGE) * _HOP
    samples = np.pad(samples, (0, max(0, shortest - len(samples))))
    frames = sliding_window_view(samples, len(_WINDOW))[::_HOP]
    return np.abs(np.fft.rfft(frames * _WINDOW)) ** 2


def _band_levels(power: np.ndarray) -> np.ndarray:
    """Return `(n_frames, n_bands)` levels in dB, with NaN where there is nothing to hear."""
    with np.errstate(divide="ignore"):
        levels = 10 * np.log10(np.add.reduceat(power, _EDGES, axis=1)[:, :-1])
    heard = levels > min(_ROUNDING, levels.max() - _DEPTH)
    heard &= levels > levels.max(axis=1, keepdims=True) - _DEPTH
    return np.where(heard, levels, np.nan)


def _changes_shape(levels: np.ndarray) -> bool:
    """Whether several bands at once stay away from the spectrum's usual shape for a while."""
    change = levels
    for axis in (0, 1, 0, 1):  # Tukey's median polish takes out the colour and the loudness
        change = change - _median(change, axis)
    for frames, least in _LEAST_CHANGE.items():
        spans = sliding_window_view(np.nan_to_num(change), frames, axis=0)
        lasting = np.sort(spans)[..., frames // 2]
        if (np.abs(lasting) >= least).sum(axis=1).max() >= _BANDS:
            return True
    return False


def _is_tone(power: np.ndarray) -> np.ndarray:
    """Mark the frames that add only one narrow peak to the background, as a sweep's do."""
    added = np.maximum(power - np.median(power, axis=0), 0)
    near_peak = np.abs(np.arange(power.shape[1]) - added.argmax(axis=1, keepdims=True)) <= 4
    return added.sum(axis=1, where=near_peak) > 0.99 * added.sum(axis=1)


def _median(values: np.ndarray, axis: int) -> np.ndarray:
    """As `np.nanmedian`, which is slow and warns of empty rows."""
    count = np.isfinite(values).sum(axis, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis)
    return np.take_along_axis(np.sort(values, axis), middle, axis).mean(axis, keepdims=True)
