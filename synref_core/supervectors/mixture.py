"""GMM-mean supervectors (LM09 Section 3.1): a background model, and its means adapted to a clip."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

ITERATIONS = 15  # of EM after each split
ADDED_VARIANCE = 1e-3  # as a share of each stream's variance, so that no component collapses
MAX_FRAMES = 50_000  # that train a UBM, evenly spaced
_BLOCK = 2048  # frames at a time, which keeps their posteriors in the processor's cache


class Mixture(NamedTuple):
    """Diagonal Gaussians: weights `(M,)`, means and variances `(M, d)`."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def coefficients(self) -> np.ndarray:
        """Each weighted log density as a linear function of `[1, x, x²]`, `(M, 1 + 2d)`."""
        precisions = 1 / self.variances
        offsets = (self.means**2 * precisions + np.log(self.variances)).sum(axis=1)
        return np.column_stack(
            [np.log(self.weights) - offsets / 2, self.means * precisions, -precisions / 2]
        )

    def split(self, at_most: int) -> "Mixture":
        """Halve the heaviest components along their widest axis, up to `at_most` in all."""
        chosen = np.argsort(-self.weights, kind="stable")[: at_most - len(self.weights)]
        # Rounding keeps the choice fixed where variances tie, as they do in standardised frames.
        axes = self.variances[chosen].round(6).argmax(axis=1)
        weights, shifts = self.weights.copy(), np.zeros_like(self.means)
        weights[chosen] /= 2
        shifts[chosen, axes] = np.sqrt(2 / np.pi * self.variances[chosen, axes])
        return Mixture(
            np.concatenate([weights, weights[chosen]]),
            np.vstack([self.means - shifts, (self.means + shifts)[chosen]]),
            np.vstack([self.variances, self.variances[chosen]]),
        )


# On 48,000 of CREMA-D's frames, scikit-learn's GaussianMixture reaches the same held-out likelihood
# (within 0.01 a frame) in 7 to 13 times the CPU time, and its result depends on a seed.
def refine(mixture: Mixture, frames: np.ndarray, iterations: int = ITERATIONS) -> Mixture:
    """Run EM on standardised `frames` of shape `(n_frames, d)`."""
    blocks = [_powers(frames[start : start + _BLOCK]) for start in range(0, len(frames), _BLOCK)]
    for _ in range(iterations):
        coefficients = mixture.coefficients()
        totals = np.sum([_posteriors(coefficients, block) @ block.T for block in blocks], axis=0)
        counts = totals[:, :1] + 1e-12
        means, squares = np.hsplit(totals[:, 1:] / counts, 2)
        mixture = Mixture(counts[:, 0] / counts.sum(), means, squares - means**2 + ADDED_VARIANCE)
    return mixture


def train_ubm(frames: np.ndarray, mixtures: int) -> Mixture:
    """Grow a mixture from one Gaussian by splitting and EM, which needs no random start."""
    frames = frames[:: -(-len(frames) // MAX_FRAMES)]
    scaler = StandardScaler().fit(frames)
    standard, d = scaler.transform(frames), frames.shape[1]
    ubm = Mixture(np.ones(1), np.zeros((1, d)), np.ones((1, d)))
    while len(ubm.weights) < mixtures:
        ubm = refine(ubm.split(mixtures), standard)
    return Mixture(
        ubm.weights, scaler.inverse_transform(ubm.means), ubm.variances * scaler.scale_**2
    )


def adapt_means(ubm: Mixture, clips: Sequence[np.ndarray], relevance: float) -> np.ndarray:
    """MAP-adapt the means to each clip, giving `(n_clips, M, d)`.

    With soft counts n and soft sums f of a clip's frames, a mean m becomes (f + r m) / (n + r).
    """
    coefficients, d = ubm.coefficients(), ubm.means.shape[1]
    totals = np.empty((len(clips), len(ubm.weights), 1 + d))
    edges = np.cumsum([0, *map(len, clips)])
    firsts = np.unique(edges[:-1] // _BLOCK, return_index=True)[1]
    for first, last in pairwise([*firsts, len(clips)]):
        block = _powers(np.vstack(clips[first:last]))
        posteriors = _posteriors(coefficients, block)
        for clip, (start, end) in enumerate(
            pairwise(edges[first : last + 1] - edges[first]), first
        ):
            totals[clip] = posteriors[:, start:end] @ block[: 1 + d, start:end].T
    return (totals[..., 1:] + relevance * ubm.means) / (totals[..., :1] + relevance)


def supervectors(
    ubm: Mixture, clips: Sequence[np.ndarray], relevance: float, scaled: bool = False
) -> np.ndarray:
    """Each clip's adapted means end to end, `(n_clips, M * d)`.

    `scaled` multiplies each by sqrt(weight / variance). Half the squared distance between two
    supervectors then bounds the Kullback-Leibler divergence between their mixtures.
    """
    means = adapt_means(ubm, clips, relevance)
    if scaled:
        means *= np.sqrt(ubm.weights[:, None] / ubm.variances)
    return means.reshape(len(clips), ubm.means.size)


class Supervector(TransformerMixin, BaseEstimator):
    """Turn clips, each `(n_frames, d)`, into `supervectors`. Fitting trains the UBM, `ubm_`.

    >>> clips = [np.array([[0.0], [2.0]]), np.array([[4.0], [6.0]])]
    >>> Supervector(mixtures=1, relevance=2).fit_transform(clips).tolist()
    [[2.0], [4.0]]
    """

    def __init__(self, mixtures: int = 16, relevance: float = 16, scaled: bool = False) -> None:
        self.mixtures = mixtures
        self.relevance = relevance
        self.scaled = scaled

    def fit(self, X: Sequence[np.ndarray], y: object = None) -> Self:
        self.ubm_ = train_ubm(np.vstack(X), self.mixtures)
        return self

    def transform(self, X: Sequence[np.ndarray]) -> np.ndarray:
        check_is_fitted(self)
        return supervectors(self.ubm_, X, self.relevance, self.scaled)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


def _powers(frames: np.ndarray) -> np.ndarray:
    """The rows 1, x and x², shape `(1 + 2d, n_frames)`."""
    return np.vstack([np.ones(len(frames)), frames.T, frames.T**2])


def _posteriors(coefficients: np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Each component's share of each frame, `(M, n_frames)`."""
    shares = coefficients @ powers
    shares -= shares.max(axis=0)
    np.exp(shares.clip(min=-50, out=shares), out=shares)  # underflow is slow, and changes nothing
    shares *= 1 / shares.sum(axis=0)
    return shares
