"""Summaries of speech for the `enhanced` system, on log-scaled contours of the words alone."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from synref_core.cache import Arrays, file_digest
from synref_core.systems.rich_prosody import clip_features, speech_contours
from synref_core.whitening import smile
from synref_core.whitening.normalise import bridge_unvoiced

SHIPPED_BASIS = Path(__file__).with_name("librispeech_basis.npz")
VOICED = smile.N_DESCRIPTORS  # the column that `compress` adds
N_PROSODY = 140

_CONTEXT = (-4, 0, 4)  # frames that one probe sees
_PROBES, _INPUTS_PER_PROBE = 1500, 6
# Columns on a ratio scale, with the least value that means anything in each.
_FLOORS = {
    **dict.fromkeys([*range(6, 46), 47, 49], 1e-3),
    **{2: 3e-3, 3: 3e-3, 4: 2e-2},  # jitter and shimmer
    **{8: 1e-5, 9: 3e-3, 42: 1e-4},  # RMS energy, zero crossings, flux
    **dict.fromkeys([36, 37, 50], 1e-8),  # band energies, harmonicity
}
_HNR, _SKEWNESS, _SLOPE = 5, 46, 48


def compress(contours: np.ndarray) -> np.ndarray:
    """Put ComParE's contours on scales where equal steps matter equally; add a voicing flag."""
    values = bridge_unvoiced(contours)
    logged = list(_FLOORS)
    values[:, logged] = np.log(values[:, logged].clip(0) + list(_FLOORS.values()))
    values[:, smile.F0] = np.log(values[:, smile.F0].clip(50))
    values[:, _HNR] = values[:, _HNR].clip(-10)
    values[:, [_SKEWNESS, _SLOPE]] = np.arcsinh(values[:, [_SKEWNESS, _SLOPE]] * [1, 1e4])
    return np.column_stack([values, contours[:, smile.F0] > 0]).astype(np.float32)


def standard_frames(contours: np.ndarray) -> np.ndarray:
    """Compressed contours, `(n_frames, 66)`, in LibriSpeech's standard deviations."""
    return (compress(contours) - _basis()["mean"]) / _basis()["deviation"]


def statistics(frames: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """Level, spread and percentiles of each contour and its slope, and its tilt and arch."""
    slopes = frames[2:] - frames[:-2]
    place = np.linspace(-1, 1, len(frames))
    weights = [voiced / (voiced.sum() + 1), ~voiced / ((~voiced).sum() + 1)]
    weights += [curve / len(frames) for curve in (place**0, place, place**2 - 1 / 3)]
    parts = [np.array(weights) @ frames]
    for values in (frames, slopes):
        ranks = (np.array([0.05, 0.25, 0.5, 0.75, 0.95]) * (len(values) - 1)).astype(int)
        parts += [np.log(values.std(axis=0) + 0.01), np.sort(values, axis=0)[ranks]]
    return np.vstack(parts).ravel()


def probes(frames: np.ndarray) -> np.ndarray:
    """How strongly each of 1,500 fixed random patterns of nearby contours occurs, on average."""
    centres = np.arange(0, len(frames), 2)
    context = np.hstack(
        [frames[(centres + offset).clip(0, len(frames) - 1)] for offset in _CONTEXT]
    )
    return np.sqrt(np.maximum(context @ _basis()["weights"] + _basis()["offsets"], 0).mean(axis=0))


def prosody(track: np.ndarray) -> np.ndarray:
    """Level, timing and shape of a `track_prosody`; all NaN if no frame is voiced."""
    if not (track[:, 1] > 0).any():
        return np.full(N_PROSODY, np.nan)
    return np.concatenate(list(clip_features(speech_contours(track)).values()))


def agreement(frames: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """How each contour and its slope follow the reference's: correlation, gain, and the misfit."""
    parts = []
    for pair in ((frames, reference), (frames[2:] - frames[:-2], reference[2:] - reference[:-2])):
        own, other = (values - values.mean(axis=0) for values in pair)
        shared = (own * other).mean(axis=0)
        parts += [
            shared / (own.std(axis=0) * other.std(axis=0) + 1e-3),
            shared / (other.var(axis=0) + 0.01),
            np.log((own - other).std(axis=0) + 0.01),
        ]
    return np.concatenate(parts)


def timing(spans: np.ndarray, durations: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """The words' lengths against the voices' `(n_voices, n_words)`, and the outline of the rate."""
    own, usual = np.diff(spans).ravel().clip(1), durations.mean(axis=0)
    stretch, whole = np.log(own / usual), max(spans[-1, 1] - spans[0, 0], 1)
    rate = rate[np.isfinite(rate)]
    return np.array(
        [
            *np.log([own.sum() / usual.sum(), whole / usual.sum()]),
            *np.percentile(stretch, [0, 50, 100]),
            *(stretch.std(), stretch[0], stretch[-1], rate.std()),
            *rate[np.linspace(0, len(rate) - 1, 5).astype(int)],
        ]
    )


def fit_basis(contours: Sequence[np.ndarray]) -> Arrays:
    """A neutral corpus's scales, and the probes, which are shipped so that they never change."""
    frames = np.vstack([compress(one) for one in contours])
    random = np.random.default_rng(0)
    weights = np.zeros((frames.shape[1] * len(_CONTEXT), _PROBES), np.float32)
    for probe in weights.T:
        values = random.normal(0, _INPUTS_PER_PROBE**-0.5, _INPUTS_PER_PROBE)
        probe[random.choice(len(probe), _INPUTS_PER_PROBE, replace=False)] = values
    offsets = random.normal(0, 0.7, _PROBES).astype(np.float32)
    mean, deviation = np.array([frames.mean(0, float), frames.std(0, float)], np.float32)
    return {"mean": mean, "deviation": deviation, "weights": weights, "offsets": offsets}


def basis_key() -> str:
    return file_digest(SHIPPED_BASIS)


@cache
def _basis() -> Arrays:
    return dict(np.load(SHIPPED_BASIS))
