"""A recording's contours, normalised against its family of references (LB19 V-A and VI-B)."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from synref_core.defaults import SCHEMES
from synref_core.errors import SynrefError
from synref_core.settings import Whitening
from synref_core.whitening.smile import F0, ZERO_WHEN_UNVOICED


class Normaliser:
    """The family's mean and covariance (Eq. 7) for each descriptor in each window of time.

    `recording` is `(n_frames, n_descriptors)`, `references` is `(n_voices, n_frames,
    n_descriptors)`, and `prior`, the global covariance, is `(n_descriptors, width, width)`.
    Windows do not overlap. `observed`, shaped like `recording`, marks the values that exist.
    Eq. 6 takes a window's k observed frames, with their k by k covariance, to k components, which
    stand in those frames' places. Every scheme gives 0 where nothing was observed.
    """

    def __init__(
        self,
        recording: np.ndarray,
        references: np.ndarray,
        prior: np.ndarray,
        alpha: float,
        observed: np.ndarray | None = None,
    ) -> None:
        width, self._n_frames = prior.shape[-1], len(recording)
        observed = np.ones(recording.shape, bool) if observed is None else observed
        self._observed = to_windows(np.pad(observed, ((0, -len(observed) % width), (0, 0))), width)
        family = to_windows(references, width)
        mean = family.mean(axis=0)
        self._residual = (to_windows(recording, width) - mean) * self._observed
        spread = np.moveaxis(family - mean, 0, -1)
        self._covariance = alpha * spread @ spread.swapaxes(-1, -2) / len(references)
        self._covariance += (1 - alpha) * prior

    def whitening(self) -> np.ndarray:
        """Eq. 6. Eigenvectors go by falling eigenvalue, each signed to start at 0 or above."""
        rank = self._observed.cumsum(axis=-1) - 1
        return self._to_frames(np.take_along_axis(self._whitened[0], rank, axis=-1))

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
        observed = self._observed
        # A frame that is not observed adds only an eigenvalue of 0, which comes last.
        both = observed[..., None] & observed[..., None, :]
        values, vectors = np.linalg.eigh(self._covariance * both)
        values, vectors = values[..., ::-1], vectors[..., ::-1]
        start = np.take_along_axis(vectors, observed.argmax(axis=-1)[..., None, None], axis=-2)
        vectors = vectors * np.where(start < 0, -1, 1)
        values = np.maximum(values, 1e-12 * values[..., :1])  # rounding can leave one below 0
        values[np.arange(observed.shape[-1]) >= observed.sum(axis=-1, keepdims=True)] = np.inf
        return np.einsum("...ij,...i->...j", vectors, self._residual) / np.sqrt(values), vectors

    def _to_frames(self, windows: np.ndarray) -> np.ndarray:
        windows = np.where(self._observed, windows, 0)
        return windows.swapaxes(1, 2).reshape(-1, windows.shape[1])[: self._n_frames]


def normalise(
    recording: np.ndarray,
    references: np.ndarray,
    prior: np.ndarray,
    alpha: float,
    schemes: Iterable[str] = SCHEMES,
) -> dict[str, np.ndarray]:
    """Normalise ComParE contours by each scheme. See `Normaliser` for the shapes.

    Pitch, jitter and shimmer are observed only where the recording is voiced, and the functionals
    pass over the zeros elsewhere. The voices' are bridged across their own unvoiced frames, so
    that a disagreement on voicing is not taken for a leap in pitch.
    """
    bridged = np.stack([bridge_unvoiced(reference) for reference in references])
    normaliser = Normaliser(recording, bridged, prior, alpha, observed_values(recording))
    return {scheme: getattr(normaliser, scheme)() for scheme in schemes}


def observed_values(contours: np.ndarray) -> np.ndarray:
    observed = np.ones(contours.shape, bool)
    observed[np.ix_(contours[:, F0] == 0, ZERO_WHEN_UNVOICED)] = False
    return observed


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


SHIPPED_PRIOR = Path(__file__).with_name("librispeech_covariance.npy")


def shipped_prior(whitening: Whitening) -> np.ndarray:
    """The global covariance of LibriSpeech, which `make statistics` refits."""
    prior = np.load(SHIPPED_PRIOR)
    if whitening.window_frames != prior.shape[-1]:
        raise SynrefError(
            f"The shipped global covariance is for windows of {prior.shape[-1]} frames. "
            "Name a `neutral` corpus in the study to use another whitening.window_frames."
        )
    return prior
