"""Our own systems: `enhanced`, and `neural`, which adds a frozen encoder to it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from synref_core.cache import Arrays
from synref_core.corpus.utterance import Batch, Utterance, map_utterances
from synref_core.evaluation.kernel import KernelRidge, fit_kernel_ridge
from synref_core.features.encoder import encoder_blocks
from synref_core.features.enhanced import EXPECTED, as_records, own_blocks, reference_blocks
from synref_core.parallel import release_workers
from synref_core.reference.family import prepare
from synref_core.reference.voices import Voice, family
from synref_core.systems.system import Setup

# Each block's say in the distance between two utterances.
_WEIGHTS = {
    **{"compare": 2.0, "probes": 2.0, "statistics": 1.0, "prosody": 1.0},
    **{"agreement": 0.5, "residual": 0.5, "timing": 0.2},
    **{"encoder": 9.0, "encoder_spread": 3.0},
}
_AT_ONCE = 32  # utterances, which keeps their scores in the processor's cache


def describe_enhanced(table: pd.DataFrame, setup: Setup, encoder: str = "") -> Batch[np.void]:
    voices = family(setup.voices)
    prepare(table, voices)
    warp = setup.warp or "frames"
    batch = map_utterances(_describe, table, voices, warp, encoder, label="Features")
    if encoder:
        release_workers()
    return batch


def describe_neural(table: pd.DataFrame, setup: Setup) -> Batch[np.void]:
    return describe_enhanced(table, setup, setup.encoder)


def _describe(utterance: Utterance, voices: Sequence[Voice], warp: str, encoder: str) -> np.void:
    blocks = own_blocks(utterance) | reference_blocks(utterance, voices, warp)
    if encoder:
        blocks |= encoder_blocks(utterance, voices, encoder)
    return as_records(blocks).reshape(1)[0]


class _Scaling(NamedTuple):
    """Takes a block to robust standard scores, less the part that its references predict."""

    centre: np.ndarray
    spread: np.ndarray
    expected_centre: np.ndarray
    expected_gain: np.ndarray
    final_spread: np.ndarray

    @classmethod
    def fit(cls, own: np.ndarray, expected: np.ndarray | None) -> "_Scaling":
        sample = own[:: -(-len(own) // 600)]
        known = np.where(np.isnan(sample).all(axis=0), 0, sample)
        ranks = np.outer([0, 0.16, 0.5, 0.84, 1], np.isfinite(known).sum(axis=0) - 1).round()
        least, low, centre, high, most = np.take_along_axis(np.sort(known, 0), ranks.astype(int), 0)
        spread = np.select([high > low, most > least], [high - low, most - least], np.inf) / 2
        zeros = np.zeros_like(centre)
        scaling = cls(centre, spread, zeros, zeros, zeros + 1)
        if expected is not None:
            scores, predicted = scaling.score(own), scaling.score(expected)
            scaling = scaling._replace(expected_centre=predicted.mean(axis=0))
            # A feature that swings widely between the voices' sentences is partly their noise.
            trust = (1 + predicted.var(axis=0)) ** -0.5
            predicted = (predicted - scaling.expected_centre) * trust
            slope = np.vdot(scores, predicted) / (np.vdot(predicted, predicted) + 1e-3 * own.size)
            scaling = scaling._replace(expected_gain=trust * slope.clip(0, 1))
            expected = expected[:: -(-len(own) // 600)]
        return scaling._replace(final_spread=scaling.apply(sample, expected).std(axis=0) + 0.1)

    def score(self, values: np.ndarray) -> np.ndarray:
        scores = values - self.centre
        with np.errstate(over="ignore"):
            scores /= self.spread
        scores.clip(-1e4, 1e4, out=scores)
        scores[np.isnan(scores)] = 0  # undefined, so typical
        scores /= np.sqrt(1 + scores**2 / 9)  # outliers level off at 3
        return scores

    def apply(self, own: np.ndarray, expected: np.ndarray | None) -> np.ndarray:
        scores = self.score(own)
        if expected is not None:
            scores -= self.expected_gain * (self.score(expected) - self.expected_centre)
        return scores / self.final_spread


class BlockKernel(ClassifierMixin, BaseEstimator):
    """Kernel ridge on records of feature blocks, each scaled robustly and then weighed.

    Where a block has an `expected:` twin, what that predicts of it is subtracted first.
    """

    def fit(self, X: Sequence[np.void], y: Any, speakers: Any) -> Self:
        records = np.asarray(X)
        self.classes_, codes = np.unique(np.asarray(y, str), return_inverse=True)
        self.fields_ = sorted(records.dtype.names or ())
        self.scalings_ = {name: _Scaling.fit(*pair) for name, pair in self._pairs(records).items()}
        self.ridge_ = fit_kernel_ridge(self._rows(records), codes, np.asarray(speakers))
        return self

    def decision_function(self, X: Sequence[np.void]) -> np.ndarray:
        return self.ridge_.scores(self._rows(np.asarray(X)))

    def predict(self, X: Sequence[np.void]) -> np.ndarray:
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def to_arrays(self) -> Arrays:
        arrays = {"classes": self.classes_, "fields": np.array(self.fields_)}
        for name, scaling in self.scalings_.items():
            arrays |= {f"{name}_{part}": values for part, values in scaling._asdict().items()}
        return arrays | self.ridge_._asdict()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        model = cls()
        model.classes_, model.fields_ = arrays["classes"], arrays["fields"].tolist()
        model.scalings_ = {
            name: _Scaling._make(arrays[f"{name}_{part}"] for part in _Scaling._fields)
            for name in model.fields_
            if not name.startswith(EXPECTED)
        }
        model.ridge_ = KernelRidge._make(arrays[name] for name in KernelRidge._fields)
        return model

    def _pairs(self, records: np.ndarray) -> dict[str, tuple[np.ndarray, np.ndarray | None]]:
        return {
            name: (
                records[name],
                records[EXPECTED + name] if EXPECTED + name in self.fields_ else None,
            )
            for name in self.fields_
            if not name.startswith(EXPECTED)
        }

    def _rows(self, records: np.ndarray) -> np.ndarray:
        total = sum(_WEIGHTS[name] for name in self.scalings_)
        rows = np.empty((len(records), sum(len(s.centre) for s in self.scalings_.values())), "f4")
        for first in range(0, len(rows), _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            blocks = [
                self.scalings_[name].apply(own, expected)
                * (_WEIGHTS[name] / total / own.shape[1]) ** 0.5
                for name, (own, expected) in self._pairs(records[some]).items()
            ]
            rows[some] = np.hstack(blocks)
        return rows
