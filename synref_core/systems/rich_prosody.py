"""What LM09's statistics leave out of pitch, energy and voicing: level, timing and shape.

Notebook 07d sets a detector that uses them against LM09's baseline.
"""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.fft import dct
from scipy.ndimage import gaussian_filter1d, laplace
from scipy.special import log_softmax
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from synref_core.cache import Arrays
from synref_core.corpus.utterance import Utterance, map_utterances
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.detection import mean_eer
from synref_core.evaluation.validation import Classifier
from synref_core.supervectors.mixture import Supervector
from synref_core.supervectors.prosody import prosody_track, voiced_streams

GROUPS = ("level", "pitch", "timing", "slopes", "roughness", "shape")  # of `clip_features`
CS = (0.003, 0.01, 0.03, 0.1)
SUPERVECTOR_SHARES = (1 / 3, 0, 1 / 2, 2 / 3)  # of the fused score; the first wins a tie
SPEECH_LEVEL = 0.3  # of the way from a clip's noise floor to its peak, in dB
OCTAVE_ERROR = 0.55  # log pitch this far from the clip's median is not trusted
SLOPE_WIDTHS = (1, 3, 8)  # frames: from single sounds to syllables


class Contours(NamedTuple):
    """A clip from its first speech to its last; the silence around tells only of the editing."""

    energy: np.ndarray  # dB re full scale
    pitch: np.ndarray  # log Hz, bridged over the frames that are not trusted
    voiced: np.ndarray
    trusted: np.ndarray  # voiced, loud, and clear of octave errors
    loud: np.ndarray
    floor: float  # of the noise, in dB


def speech_contours(track: np.ndarray) -> Contours:
    """Trim and mend a `track_prosody` that has at least one voiced frame."""
    energy, hertz = track.T
    loudness, voiced = gaussian_filter1d(energy, 2), hertz > 0
    floor = np.percentile(loudness, 10)
    loud = loudness >= floor + SPEECH_LEVEL * (loudness.max() - floor)
    if not (loud & voiced).any():
        loud |= voiced
    pitch = np.log(np.where(voiced, hertz, 1))
    middle = np.percentile(pitch[voiced & loud], 50, method="lower")
    trusted = voiced & loud & (abs(pitch - middle) < OCTAVE_ERROR)
    pitch = np.interp(np.arange(len(track)), np.flatnonzero(trusted), pitch[trusted])
    first, last = np.flatnonzero(loud)[[0, -1]]
    span = slice(first, last + 1)
    return Contours(energy[span], pitch[span], voiced[span], trusted[span], loud[span], floor)


def clip_features(contours: Contours) -> dict[str, np.ndarray]:
    """Features of the whole clip, in named groups. NaN where it has no frames of a kind."""
    energy, pitch, voiced, trusted, loud, floor = contours
    melody, peak, n = pitch - np.median(pitch[trusted]), energy.max(), len(energy)
    steady = trusted & np.roll(trusted, 1) & np.roll(trusted, -1)
    groups = {
        "level": [*_summaries(energy, energy[voiced], energy[~voiced]), peak, peak - floor],
        "pitch": [
            *_summaries(pitch[trusted], melody[trusted]),
            trusted.sum() / (voiced & loud).sum(),
            melody[energy.argmax()],
        ],
        "timing": [
            *np.log([n, voiced.sum()]),
            *_rhythms(voiced, ~voiced, ~loud, energy > peak - 6, energy > peak - 12),
        ],
        "slopes": _summaries(
            *(_slope(energy, width) for width in SLOPE_WIDTHS),
            *(_slope(pitch, width)[trusted] for width in SLOPE_WIDTHS),
        ),
        "roughness": _summaries(
            np.log(abs(laplace(pitch))[steady] + 1e-3), np.log(abs(laplace(energy))[steady] + 0.05)
        ),
        "shape": [
            *_outlines(melody, energy, energy[voiced]),
            energy.argmax() / n,
            melody.argmax() / n,
            np.mean(_standard(energy[trusted]) * _standard(melody[trusted])),
        ],
    }
    return {name: np.array(values, float) for name, values in groups.items()}


def frame_features(contours: Contours) -> np.ndarray:
    """Energy, log pitch, their slopes and the place in the clip (0 to 1), `(n_frames, 5)`."""
    energy, pitch = contours.energy, contours.pitch
    place = np.linspace(0, 1, len(energy))
    return np.column_stack([energy, pitch, _slope(energy, 2), _slope(pitch, 2), place])


def rich_blocks(table: pd.DataFrame) -> Blocks:
    """LM09's `streams`, a block for each of `GROUPS`, and `frames`, one column of arrays."""
    blocks = Blocks.from_batch(map_utterances(_describe, table, label="Prosody"))
    return blocks | {"frames": blocks["frames"][:, None]} if len(blocks) else blocks


class RichProsody(Classifier):
    """Fuses two logistic regressions: on the whole clip's features, and on its supervector.

    The last column of `X` holds each clip's frames, as from `Pick([*GROUPS, "frames"])`. The
    `development` clips train the UBM and choose each C and the shares; the others train the rest.
    """

    def __init__(self, mixtures: int = 32, relevance: float = 8) -> None:
        self.mixtures = mixtures
        self.relevance = relevance

    def fit(self, X: np.ndarray, y: np.ndarray, development: np.ndarray) -> Self:
        self.classes_ = np.unique(y[~development])
        self.supervector_ = Supervector(self.mixtures, self.relevance).fit(list(X[development, -1]))

        def best(candidates: list[np.ndarray]) -> int:
            targets = y[development, None] == self.classes_
            return int(np.argmin([mean_eer(log_softmax(x, axis=1), targets) for x in candidates]))

        self.models_, held_out = [], []
        for x in self._inputs(X):
            models = [_regression(c).fit(x[~development], y[~development]) for c in CS]
            scores = [model.predict_log_proba(x[development]) for model in models]
            chosen = best(scores)
            self.models_.append(models[chosen])
            held_out.append(scores[chosen])
        self.share_ = SUPERVECTOR_SHARES[best([_mix(held_out, s) for s in SUPERVECTOR_SHARES])]
        return self

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """Log posteriors, `(n_clips, n_classes)`."""
        pairs = zip(self.models_, self._inputs(X), strict=True)
        return log_softmax(_mix([model.predict_log_proba(x) for model, x in pairs], self.share_), 1)

    def _inputs(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return X[:, :-1].astype(float), self.supervector_.transform(list(X[:, -1]))


def _regression(c: float) -> Pipeline:
    return make_pipeline(
        SimpleImputer(keep_empty_features=True),
        StandardScaler(),
        FunctionTransformer(np.clip, kw_args={"a_min": -3, "a_max": 3}),
        LogisticRegression(C=c, class_weight="balanced", max_iter=500),
    )


def _mix(scores: list[np.ndarray], share: float) -> np.ndarray:
    return (1 - share) * scores[0] + share * scores[1]


def _describe(utterance: Utterance) -> Arrays:
    track = prosody_track(utterance)
    streams, contours = voiced_streams(track), speech_contours(track)
    return {"streams": streams, **clip_features(contours), "frames": frame_features(contours)}


def _slope(contour: np.ndarray, width: int) -> np.ndarray:
    return gaussian_filter1d(contour, width, order=1)


def _summaries(*contours: np.ndarray) -> list[float]:
    """Five percentiles, the mean and the standard deviation of each; NaN for an empty one."""
    values: list[float] = []
    for contour in contours:
        known = contour if len(contour) else np.array([np.nan])
        values += [*np.percentile(known, [5, 25, 50, 75, 95]), known.mean(), known.std()]
    return values


def _rhythms(*masks: np.ndarray) -> list[float]:
    """For each mask: its share of the frames, how often a run starts, and how long runs last."""
    values = []
    for mask in masks:
        edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
        runs = edges[1::2] - edges[::2]
        lengths = [runs.mean(), runs.std(), runs.max()] if len(runs) else [0, 0, 0]
        values += [mask.mean(), len(runs) / len(mask), *np.log1p(lengths)]
    return values


def _outlines(*contours: np.ndarray) -> np.ndarray:
    """Tilt, arch and three finer cosine terms of each contour, whatever its length."""
    grid = np.linspace(0, 1, 64)
    stretched = [np.interp(grid, np.linspace(0, 1, len(values)), values) for values in contours]
    return dct(stretched, norm="ortho")[:, 1:6].ravel()


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-9)
