"""Telling sound that holds speech from sound that holds none."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from synref_core.errors import UtteranceError

_WINDOW, _HOP = np.hanning(512).astype(np.float32), 160
# Bands from 125 Hz to 7 kHz, in bins of 31.25 Hz. Narrower ones would flutter in plain noise.
_EDGES = [4, 8, 12, 16, 20, 25, 30, 35, 41, 48, 56, 65, 75, 87, 100, 116, 135, 160, 190, 224]
_LASTING = 9  # frames: more than twice those that a click touches
_BANDS = 3  # one more than a tone can touch
_DEPTH = 45  # dB below a frame's strongest band, where leakage and rounding begin
_QUIET = 30  # dB below the loudest frame
_LEAST_CHANGE = 5.0  # dB


def require_speech(samples: np.ndarray) -> None:
    """Refuse 16 kHz audio whose spectrum keeps one shape, as noise, hum, tones and clicks do.

    Level, pitch and voicing play no part, so that a whisper passes as a shout does. When in
    doubt it passes: music and other changing sounds are taken for speech.
    """
    if _change_of_shape(samples) < _LEAST_CHANGE:
        raise UtteranceError("audio", "no speech is heard, only noise, tones or silence")


def _change_of_shape(samples: np.ndarray) -> float:
    """The most, in dB, by which several bands at once leave the spectrum's usual shape."""
    levels = _band_levels(samples)
    loudness = np.sort(levels, axis=1)[:, -_BANDS]
    levels = levels[loudness >= loudness.max() - _QUIET]
    shapes = np.maximum(levels - levels.max(axis=1, keepdims=True), -_DEPTH)
    shapes -= np.median(shapes, axis=1, keepdims=True)
    change = shapes - np.median(shapes, axis=0)
    change -= np.median(change, axis=1, keepdims=True)
    return float(np.sort(np.abs(change), axis=1)[:, -_BANDS].max())


def _band_levels(samples: np.ndarray) -> np.ndarray:
    """Return `(n_frames, n_bands)` levels in dB, without what is too brief to be a speech sound."""
    shortest = len(_WINDOW) + _LASTING * _HOP
    samples = np.pad(samples, (0, max(0, shortest - len(samples))))
    frames = sliding_window_view(samples, len(_WINDOW))[::_HOP]
    power = np.abs(np.fft.rfft(frames * _WINDOW)) ** 2
    levels = 10 * np.log10(np.add.reduceat(power, _EDGES, axis=1)[:, :-1] + 1e-20)
    return np.sort(sliding_window_view(levels, _LASTING, axis=0))[..., _LASTING // 2]
