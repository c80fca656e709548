"""A recording's contours, normalised against its family of references (LB19 V-A and VI-B)."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from synref_core.defaults import SCHEMES
from synref_core.errors import SynrefError
from synref_core.features.smile import F0, ZERO_WHEN_UNVOICED


class Normaliser:
    """The family's mean and covariance (Eq. 7) for each descriptor in each window of time.

    `recording` is `(n_frames, n_descriptors)`, `references` is `(n_voices, n_frames,
    n_descriptors)`, and `prior`, the global covariance, is `(n_descriptors, width, width)`.
    Windows do not overlap, and the last is filled with its final frame.
    """

    def __init__(
        self, recording: np.ndarray, references: np.ndarray, prior: np.ndarray, alpha: float
    ) -> None:
        self._n_frames = len(recording)
        family = to_windows(references, prior.shape[-1])
        mean = family.mean(axis=0)
        self._residual = to_windows(recording, prior.shape[-1]) - mean
        spread = np.moveaxis(family - mean, 0, -1)
        self._covariance = alpha * spread @ spread.swapaxes(-1, -2) / len(references)
        self._covariance += (1 - alpha) * prior

    def whitening(self) -> np.ndarray:
        """Eq. 6. Eigenvectors go by falling eigenvalue, each signed to start at 0 or above."""
        return self._to_frames(self._whitened[0])

    def zca(self) -> np.ndarray:
        """Eq. 6 rotated back, which keeps time in order and needs no convention."""
        whitened, vectors = self._whitened
        return self._to_frames(np.einsum("...ij,...j->...i", vectors, whitened))

    def scaling(self) -> np.ndarray:
        """Eq. 8, with the mean variance in the window."""
        variance = np.einsum("...ii->...i", self._covariance).mean(axis=-1, keepdims=True)
        return self._to_frames(self._residual / np.sqrt(variance))

    def subtraction(self) -> np.ndarray:
        return self._to_frames(self._residual)

    @cached_property
    def _whitened(self) -> tuple[np.ndarray, np.ndarray]:
        values, vectors = np.linalg.eigh(self._covariance)
        values, vectors = values[..., ::-1], vectors[..., ::-1]
        vectors = vectors * np.where(vectors[..., :1, :] < 0, -1, 1)
        values = np.maximum(values, 1e-12 * values[..., :1])  # rounding can leave one below 0
        return np.einsum("...ij,...i->...j", vectors, self._residual) / np.sqrt(values), vectors

    def _to_frames(self, windows: np.ndarray) -> np.ndarray:
        return windows.swapaxes(1, 2).reshape(-1, windows.shape[1])[: self._n_frames]


def normalise(
    recording: np.ndarray,
    references: np.ndarray,
    prior: np.ndarray,
    alpha: float,
    schemes: Iterable[str] = SCHEMES,
) -> dict[str, np.ndarray]:
    """Normalise ComParE contours by each scheme. See `Normaliser` for the shapes.

    Pitch, jitter and shimmer are bridged across unvoiced frames first, so that a disagreement on
    voicing is not taken for a leap in pitch. The recording's unvoiced frames then return to 0,
    which is how the functionals know to pass over them.
    """
    bridged = np.stack([bridge_unvoiced(reference) for reference in references])
    normaliser = Normaliser(bridge_unvoiced(recording), bridged, prior, alpha)
    results = {scheme: getattr(normaliser, scheme)().copy() for scheme in schemes}
    for values in results.values():
        values[np.ix_(recording[:, F0] == 0, ZERO_WHEN_UNVOICED)] = 0
    return results


def bridge_unvoiced(contours: np.ndarray) -> np.ndarray:
    bridged = contours.astype(float)
    voiced = np.flatnonzero(contours[:, F0] > 0)
    if len(voiced):
        for column in ZERO_WHEN_UNVOICED:
            bridged[:, column] = np.interp(
                np.arange(len(contours)), voiced, contours[voiced, column]
            )
    return bridged


def to_windows(contours: np.ndarray, width: int) -> np.ndarray:
    """Reshape `(..., n_frames, n_descriptors)` to `(..., n_windows, n_descriptors, width)`."""
    *leading, n_frames, n_descriptors = contours.shape
    frames = np.minimum(np.arange(-(-n_frames // width) * width), n_frames - 1)
    return contours[..., frames, :].reshape(*leading, -1, width, n_descriptors).swapaxes(-1, -2)


def global_covariance(
    contours: Sequence[np.ndarray], width: int, n_windows: int, seed: int
) -> np.ndarray:
    """The prior of Eq. 7, from `n_windows` windows drawn from a neutral corpus (all, if fewer)."""
    whole = [one[: len(one) // width * width] for one in contours if len(one) >= width]
    if sum(map(len, whole)) < 10 * width**2:
        raise SynrefError("The neutral corpus is too small to estimate the global covariance.")
    windows = np.concatenate([to_windows(bridge_unvoiced(one), width) for one in whole])
    windows = windows[np.random.default_rng(seed).permutation(len(windows))[:n_windows]]
    windows -= windows.mean(axis=0)
    covariance = np.einsum("ndi,ndj->dij", windows, windows) / len(windows)
    return covariance + 1e-20 * np.eye(width)  # keeps a constant descriptor invertible
