"""The learner of `enhanced`: blocks scaled and weighed, and then kernel ridge regression."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin

from synref_core.cache import Arrays
from synref_core.evaluation.blocks import Blocks, block_names
from synref_core.evaluation.validation import Classifier
from synref_core.systems.enhanced import EXPECTED

LANDMARKS = 2500  # up to this many rows the fit is exact; beyond, its cost grows linearly
PENALTIES = (0.2, 0.1, 0.4)  # the first wins a tie
RATING_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0)
GAMMA = 0.35  # for rows whose mean squared length is 1
_MOST_STRETCH = 3  # beyond which there is little but noise to stretch


class KernelClassifier(Classifier):
    """Regress the classes on a Gaussian kernel. Held-out training speakers choose the penalty."""

    def fit(self, X: np.ndarray, y: Any, speakers: Any) -> Self:
        self.classes_, codes = np.unique(np.asarray(y, str), return_inverse=True)
        shares = np.bincount(codes) / len(codes)
        roots = (len(shares) * shares[codes, None]) ** -0.5  # so that classes weigh equally
        ridge = _Ridge(X, np.eye(len(shares))[codes] - 1 / len(shares), roots, speakers, _kernel)
        scores = {penalty: ridge.held_out(penalty) for penalty in PENALTIES}
        self.penalty_ = min(
            scores, key=lambda one: float(np.sum(roots[scores[one].argmax(axis=1) != codes] ** 2))
        )
        self.held_out_ = (scores[self.penalty_], codes) if len(ridge.folds) > 1 else None
        self.landmarks_, self.weights_ = ridge.landmarks, ridge.weights(self.penalty_)
        return self

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        return _kernel(X, self.landmarks_) @ self.weights_


class KernelRegressor(RegressorMixin, BaseEstimator):
    """Kernel ridge regression of a rating, made for the concordance correlation (CCC).

    Least squares draws every prediction toward the mean, which CCC punishes. So predictions are
    stretched until those for held-out training speakers vary as the ratings do, and then held
    within the ratings' range. The same speakers choose the penalty.
    """

    def __init__(self, linear: bool = False) -> None:
        self.linear = linear

    def fit(self, X: np.ndarray, y: Any, speakers: Any) -> Self:
        y = np.asarray(y, float)
        if len(set(speakers)) < 2:  # no speaker to hold out, so hold out rows
            speakers = np.arange(len(y))
        targets = (y - y.mean()) / (y.std() or 1)
        rows, kernel = (X - X.mean(axis=0), _linear) if self.linear else (X, _kernel)
        ridge = _Ridge(rows, targets[:, None], np.ones((len(y), 1)), speakers, kernel)
        found = {penalty: ridge.held_out(penalty)[:, 0] for penalty in RATING_PENALTIES}
        spreads = {penalty: values.std() + 1e-6 for penalty, values in found.items()}
        self.penalty_ = max(found, key=lambda one: found[one] @ targets / spreads[one])
        stretch = min(1 / spreads[self.penalty_], _MOST_STRETCH)
        self.weights_ = ridge.weights(self.penalty_)[:, 0].astype(float) * stretch * y.std()
        self.landmarks_ = ridge.landmarks
        if self.linear:  # one row then stands for them all
            self.landmarks_, self.weights_ = self.weights_[None] @ self.landmarks_, np.ones(1)
        self.range_ = np.array([y.min(), y.max()])
        self.centre_ = y.mean() - np.mean(kernel(X, self.landmarks_) @ self.weights_)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        likeness = (_linear if self.linear else _kernel)(X, self.landmarks_)
        return (self.centre_ + likeness @ self.weights_).clip(*self.range_)


# The same search with scikit-learn, on 10,667 features and one core: KernelRidge takes 1.6 s to our
# 1.3 s for 1,950 rows. For 6,000 it takes 16 s, and Nystroem with Ridge 22 s, to our 6.6 s.
class _Ridge:
    """Kernel ridge regression at any penalty. `roots` are the square roots of the rows' weights."""

    def __init__(
        self,
        rows: np.ndarray,
        targets: np.ndarray,
        roots: np.ndarray,
        speakers: Any,
        kernel: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> None:
        few = len(rows) <= LANDMARKS
        marks = rows if few else rows[np.linspace(0, len(rows) - 1, LANDMARKS).astype(int)]
        likeness = kernel(marks, marks).astype(float) + 1e-3 * np.eye(len(marks))
        root = linalg.cholesky(likeness, lower=True).astype(np.float32)
        # Nystrom's features, whose dot products are the kernel.
        mapped = root if few else linalg.solve_triangular(root, kernel(marks, rows), lower=True).T
        self.landmarks, self.root, self.roots = marks, root, roots
        self.mapped = (mapped * roots).astype(np.float32)
        self.targets = (targets * roots).astype(np.float32)
        _, speaker = np.unique(np.asarray(speakers), return_inverse=True)
        self.folds = [speaker % 3 == fold for fold in range(min(3, speaker.max() + 1))]
        self.grams = [self.mapped[fold].T @ self.mapped[fold] for fold in self.folds]
        self.gram = np.sum(self.grams, axis=0)

    def weights(self, penalty: float) -> np.ndarray:
        """Of each landmark, for each target."""
        return linalg.solve_triangular(self.root.T, self._solve(self.gram, slice(None), penalty))

    def held_out(self, penalty: float) -> np.ndarray:
        """What is predicted for each row when its third of the speakers is not learnt from."""
        scores = np.empty(self.targets.shape)
        for fold, own in zip(self.folds, self.grams, strict=True):
            scores[fold] = self.mapped[fold] @ self._solve(self.gram - own, ~fold, penalty)
        return scores / self.roots

    def _solve(self, gram: np.ndarray, train: np.ndarray | slice, penalty: float) -> np.ndarray:
        penalised = gram + np.float32(penalty) * np.eye(len(gram), dtype=np.float32)
        factor = linalg.cho_factor(penalised, overwrite_a=True, check_finite=False)
        wanted = self.mapped[train].T @ self.targets[train]
        return linalg.cho_solve(factor, wanted, check_finite=False)


def _linear(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a @ b.T


def _kernel(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    distances = np.einsum("ij,ij->i", a, a)[:, None] + np.einsum("ij,ij->i", b, b) - 2 * (a @ b.T)
    return np.exp(-GAMMA * distances.clip(0))


# Each block's say in the distance between two utterances; any other block has 1.
WEIGHTS = {
    **{"compare": 2.0, "probes": 2.0, "statistics": 1.0, "prosody": 1.0},
    **{"agreement": 0.5, "residual": 0.5, "timing": 0.2},
    **{"encoder": 9.0, "encoder_spread": 3.0},
}
_AT_ONCE = 32  # utterances, which keeps their scores in the processor's cache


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


class BlockScaler(TransformerMixin, BaseEstimator):
    """Set `blocks` (all, if not given) side by side, each scaled robustly and then weighed.

    Where a block's `expected:` twin is among them, what that predicts of it is subtracted first.
    """

    def __init__(
        self, blocks: Sequence[str] | None = None, weights: Mapping[str, float] | None = None
    ) -> None:
        self.blocks = blocks
        self.weights = weights

    def fit(self, X: Blocks, y: Any = None) -> Self:
        self.fields_ = sorted(block_names(self, X))
        self.scalings_ = {name: _Scaling.fit(*self._pair(X, name)) for name in self._own()}
        return self

    def transform(self, X: Blocks) -> np.ndarray:
        weights = {name: {**WEIGHTS, **(self.weights or {})}.get(name, 1) for name in self._own()}
        edges = np.cumsum([0, *(len(scaling.centre) for scaling in self.scalings_.values())])
        rows = np.empty((len(X), edges[-1]), np.float32)
        for name, left, right in zip(self._own(), edges[:-1], edges[1:], strict=True):
            own, expected = self._pair(X, name)
            factor = (weights[name] / sum(weights.values()) / own.shape[1]) ** 0.5
            for first in range(0, len(rows), _AT_ONCE):
                some = slice(first, first + _AT_ONCE)
                twin = None if expected is None else expected[some]
                rows[some, left:right] = self.scalings_[name].apply(own[some], twin) * factor
        return rows

    def to_arrays(self) -> Arrays:
        arrays = {"fields": np.array(self.fields_)}
        for name, scaling in self.scalings_.items():
            arrays |= {f"{name}_{part}": values for part, values in scaling._asdict().items()}
        return arrays

    def load_arrays(self, arrays: Arrays) -> None:
        self.fields_ = arrays["fields"].tolist()
        self.scalings_ = {
            name: _Scaling._make(arrays[f"{name}_{part}"] for part in _Scaling._fields)
            for name in self._own()
        }

    def _own(self) -> list[str]:
        return [name for name in self.fields_ if not name.startswith(EXPECTED)]

    def _pair(self, X: Blocks, name: str) -> tuple[np.ndarray, np.ndarray | None]:
        twin = np.asarray(X[EXPECTED + name], "f4") if EXPECTED + name in self.fields_ else None
        return np.asarray(X[name], "f4"), twin
