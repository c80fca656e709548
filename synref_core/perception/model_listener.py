"""A model that rates speech in the place of listeners, and the clips that it hears."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import GroupKFold, cross_val_predict

from synref_core import cache
from synref_core.corpus.audio import HOP
from synref_core.corpus.traces import DIMENSIONS
from synref_core.corpus.utterance import Utterance, map_utterances
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.intervals import combine, covariance, mean_over_speakers
from synref_core.perception.raters import calibrate, fit_calibration
from synref_core.whitening import smile
from synref_core.whitening.features import baseline_features

Versions = Callable[[Utterance, Any], Mapping[str, np.ndarray | Utterance]]


class ModelListener(RegressorMixin, BaseEstimator):
    """A `regressor` from features to arousal and valence, calibrated like a rater.

    A regression shrinks toward the mean, which would crowd any speech into the middle of the
    plane. So its output is stretched until, on unseen speakers, it spreads as the scores do.
    """

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, features: np.ndarray, scores: Any, speakers: Sequence[str]) -> Self:
        """`scores` is `(n_utterances, 2)`: arousal and valence."""
        features, scores = np.asarray(features, float), np.asarray(scores, float)
        folds = GroupKFold(min(5, len(set(speakers)))).split(features, groups=list(speakers))
        unseen = cross_val_predict(self.regressor, features, scores, cv=folds)
        self.calibration_ = pd.concat(
            fit_calibration(pd.DataFrame({name: unseen[:, i]}), pd.Series(scores[:, i]))
            for i, name in enumerate(DIMENSIONS)
        )
        if self.calibration_.isna().any(axis=None):
            raise SynrefError(
                "The model listener learnt nothing from the development speakers. Raise "
                "protocol.development_speakers, and check that their arousal and valence vary."
            )
        self.regressor_ = clone(self.regressor).fit(features, scores)
        return self

    def predict(self, features: np.ndarray, stretched: bool = True) -> pd.DataFrame:
        shrunk = self.regressor_.predict(np.asarray(features, float))
        shrunk = pd.DataFrame(shrunk, columns=DIMENSIONS)
        return calibrate(shrunk, self.calibration_).clip(-1, 1) if stretched else shrunk


def accuracy(table: pd.DataFrame, rated: pd.DataFrame) -> pd.DataFrame:
    """How the ratings follow the scores of the same rows of `table`, on each dimension."""
    rows = {}
    for name in DIMENSIONS:
        x, y = table[name].to_numpy(float), rated[name].to_numpy(float)
        xx, xy, yy = (covariance(*pair, table["speaker"]) for pair in ((x, x), (x, y), (y, y)))
        rows[name] = {
            "correlation": replace(xy / combine(np.sqrt, xx * yy), bounds=(-1, 1)),
            "spread_ratio": combine(np.sqrt, yy / xx),
            "mean_absolute_error": mean_over_speakers(np.abs(y - x), table["speaker"]),
        }
    return pd.DataFrame(rows).T.rename_axis("dimension")


def hear(table: pd.DataFrame, versions: Versions, each: Sequence[Any]) -> Blocks:
    """A block of ComParE features for each clip that `versions(utterance, each[row])` names.

    A clip is an array of samples, or an utterance to be heard as it is.
    """
    batch = map_utterances(_hear, table, versions, label="Model listener", each=each)
    return Blocks.from_batch(batch)


def room_noise(recording: np.ndarray, n_samples: int) -> np.ndarray:
    """Noise with the spectrum and level of the recording's quietest 200 ms."""
    size = min(20 * HOP, len(recording))
    stretches = np.lib.stride_tricks.sliding_window_view(recording, size)[::HOP]
    quietest = stretches[stretches.var(axis=1).argmin()]
    spectrum = np.abs(np.fft.rfft((quietest - quietest.mean()) * np.hanning(size), n_samples))
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(len(spectrum)))
    noise = np.fft.irfft(spectrum * phases, n_samples)
    return (noise * quietest.std() / max(noise.std(), 1e-12)).astype(np.float32)


def _hear(utterance: Utterance, own: Any, versions: Versions) -> cache.Arrays:
    return {name: _features(clip) for name, clip in versions(utterance, own).items()}


def _features(clip: np.ndarray | Utterance) -> np.ndarray:
    if isinstance(clip, Utterance):
        return baseline_features(clip)
    key = clip, cache.versions("opensmile")
    return cache.cached_array(
        "model-listener", key, lambda: smile.functionals(smile.contours(clip))
    )
