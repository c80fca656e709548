"""Pitch, loudness and rate of a recording and its references: by frame, by word and overall."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from synref_core.corpus.utterance import Utterance, Word
from synref_core.references.family import timed_words
from synref_core.references.voices import Voice
from synref_core.whitening import smile
from synref_core.whitening.contours import Contrast, contrast_contours


class Cue(NamedTuple):
    name: str
    unit: str
    less: str
    more: str

    @property
    def column(self) -> str:
        return f"{self.name}_{self.unit.replace('%', 'percent').lower()}"


PITCH, LOUDNESS, RATE = range(3)
CUES = (
    Cue("pitch", "semitones", "lower", "higher"),
    Cue("loudness", "dB", "quieter", "louder"),
    Cue("rate", "%", "slower", "faster"),
)
WHOLE_CUES = (
    Cue("pitch range", "semitones", "flatter in pitch", "livelier in pitch"),
    Cue("loudness peaks", "dB over the median", "more even in loudness", "more peaked in loudness"),
    Cue("pace", "% of the voices'", "slower", "faster"),
)
_MIN_VOICED = 5  # frames, for a word to have a pitch
_STRAY_FRAMES, _STRAY_SEMITONES = 10, 9  # a leap so brief and so wide is the tracker's
_SENTENCE_WORDS = 20  # a longer recording has its ranges measured in parts, as they grow with it
_PITCH_DELAY = 2  # frames by which pitch's longer window is centred later than the energy's


@dataclass
class Measures:
    """A word's cues are its median pitch (NaN if unvoiced), its level, and minus its log length."""

    own: np.ndarray  # (n_words, 3)
    reference: np.ndarray  # (n_words, 3): the voices' mean, each measured from its own median
    spans: np.ndarray  # (n_words, 2) frames
    letters: np.ndarray  # (n_words,)
    whole: np.ndarray  # (3,): `WHOLE_CUES`


class Track(NamedTuple):
    """A contour of 10 ms frames. Every speaker and voice is measured from its own median."""

    own: np.ndarray  # (n_frames,)
    voices: np.ndarray  # (n_voices, n_frames); none for rate, which is relative to them
    neutral: np.ndarray  # (n_frames,): their smoothed mean


def measure(contrast: Contrast, words: Sequence[Word]) -> Measures:
    pitch, level = _pitch_and_level(contrast)
    word = _word_of_frame(contrast)
    numbers = range(len(words))
    by_word = pitch.groupby(word)
    lengths = np.vstack([np.diff(contrast.spans).T, contrast.durations]).T
    cues = [
        by_word.median().where(by_word.count() >= _MIN_VOICED).reindex(numbers),
        10 * np.log10((10 ** (level / 10)).groupby(word).mean().reindex(numbers)),
        pd.DataFrame(-np.log(lengths)),
    ]
    part = word * np.ceil(len(words) / _SENTENCE_WORDS) // len(words)

    def spread(values: pd.Series, low: float, high: float) -> float:
        return (values.groupby(part).quantile(high) - values.groupby(part).quantile(low)).median()

    totals = lengths.sum(axis=0)
    pace = 100 * totals[1:].mean() / totals[0]
    return Measures(
        own=np.column_stack([cue[0] for cue in cues]),
        reference=np.column_stack(
            [(cue - cue.median()).iloc[:, 1:].mean(axis=1).fillna(0) for cue in cues]
        ),
        spans=contrast.spans,
        letters=np.array([len(word.text) for word in words]),
        whole=np.array([spread(pitch[0], 0.25, 0.75), spread(level[0], 0.5, 0.95), pace]),
    )


def measure_utterance(utterance: Utterance, voices: Sequence[Voice], warp: str) -> Measures:
    return measure(contrast_contours(utterance, voices, warp), timed_words(utterance))


def tracks(contrast: Contrast) -> dict[str, Track]:
    """Pitch in semitones, loudness in dB and rate in doublings; NaN outside the words."""
    spoken = np.isfinite(_word_of_frame(contrast))
    found = {}
    for name, values in zip(("pitch", "loudness"), _pitch_and_level(contrast), strict=True):
        values.loc[~spoken] = np.nan
        values -= values.median()
        voices = values.iloc[:, 1:]
        mean = voices.mean(axis=1).where(voices.notna().mean(axis=1) >= 0.5)
        smooth = mean.rolling(5, min_periods=1, center=True).mean().where(mean.notna())
        found[name] = Track(values[0].to_numpy(), voices.to_numpy().T, smooth.to_numpy())
    rate = np.where(spoken, contrast.rate / np.log(2), np.nan)
    return found | {"rate": Track(rate - np.nanmedian(rate), np.empty((0, len(rate))), 0 * rate)}


def _pitch_and_level(contrast: Contrast) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Semitones and dB, with a row for each frame. Column 0 is the recording, the rest voices."""
    hertz, rms = (
        pd.DataFrame(
            np.vstack([contrast.recording[:, index], contrast.references[..., index]]).T,
            dtype=float,
        )
        for index in (smile.F0, smile.RMS_ENERGY)
    )
    pitch = 12 * np.log2(hertz[hertz > 0]).shift(_PITCH_DELAY)
    return pitch.apply(_without_strays), 20 * np.log10(rms.clip(lower=1e-6))


def _without_strays(pitch: pd.Series) -> pd.Series:
    """Unvoice the frames that lie far from the median of the voiced frames around them."""
    voiced = pitch.dropna()
    around = voiced.rolling(2 * _STRAY_FRAMES + 1, center=True).median().bfill().ffill()
    distance = (pitch - around.fillna(voiced.median())).abs()
    return pitch.where(distance < _STRAY_SEMITONES)


def _word_of_frame(contrast: Contrast) -> np.ndarray:
    word = np.full(len(contrast.recording), np.nan)
    for number, (first, end) in enumerate(contrast.spans):
        word[first:end] = number
    return word
