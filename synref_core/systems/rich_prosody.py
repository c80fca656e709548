"""What LM09's statistics leave out of pitch, energy and voicing: level, timing and shape."""

from typing import NamedTuple

import numpy as np
from scipy.fft import dct
from scipy.ndimage import gaussian_filter1d, laplace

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
