"""Telling sound that holds speech from sound that holds none."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from synref_core.errors import UtteranceError

_WINDOW, _HOP = np.hanning(512).astype(np.float32), 160
# Bands from 125 Hz to 7 kHz, in bins of 31.25 Hz. Narrower ones would flutter in plain noise.
_EDGES = [4, 8, 12, 16, 20, 25, 30, 35, 41, 48, 56, 65, 75, 87, 100, 116, 135, 160, 190, 224]
_ROUNDING = -50  # dB: above what rounding to 16 bits leaves in any band
_DEPTH = 45  # dB below a frame's strongest band, where the window's leakage begins
_ONE_VOWEL = range(5, 40)  # frames: longer than a click, yet short enough to keep one shape
_BANDS = 3  # one more than a steady tone can touch
# Frames for which a change lasts (over twice a click's), and dB that steady noise does not reach.
_LEAST_CHANGE = {9: 4.0, 21: 2.5}


def require_speech(samples: np.ndarray) -> None:
    """Refuse 16 kHz audio whose spectrum keeps one shape, but for tones and clicks.

    Level, pitch and voicing play no part, so that a whisper passes as a shout does. What is in
    doubt passes: music, other changing sounds and any noise under 0.4 s are taken for speech.
    """
    power = _spectrogram(samples)
    levels = _band_levels(power)
    sounding = np.flatnonzero(np.isfinite(levels).any(axis=1))
    span = sounding[-1] - sounding[0] + 1 if len(sounding) else 0
    levels[_is_tone(power)] = np.nan
    one_vowel = span in _ONE_VOWEL and np.isfinite(levels).any()
    if not one_vowel and not _changes_shape(levels):
        raise UtteranceError("audio", "no speech is heard, only noise, tones or silence")


def _spectrogram(samples: np.ndarray) -> np.ndarray:
    shortest = len(_WINDOW) + max(_LEAST_CHANGE) * _HOP
    samples = np.pad(samples, (0, max(0, shortest - len(samples))))
    frames = sliding_window_view(samples, len(_WINDOW))[::_HOP]
    return np.abs(np.fft.rfft(frames * _WINDOW)) ** 2


def _band_levels(power: np.ndarray) -> np.ndarray:
    """Return `(n_frames, n_bands)` levels in dB, with NaN where there is nothing to hear."""
    with np.errstate(divide="ignore"):
        levels = 10 * np.log10(np.add.reduceat(power, _EDGES, axis=1)[:, :-1])
    heard = levels > min(_ROUNDING, levels.max() - _DEPTH)
    heard &= levels > levels.max(axis=1, keepdims=True) - _DEPTH
    return np.where(heard, levels, np.nan)


def _changes_shape(levels: np.ndarray) -> bool:
    """Whether several bands at once stay away from the spectrum's usual shape for a while."""
    change = levels
    for axis in (0, 1, 0, 1):  # Tukey's median polish takes out the colour and the loudness
        change = change - _median(change, axis)
    for frames, least in _LEAST_CHANGE.items():
        spans = sliding_window_view(np.nan_to_num(change), frames, axis=0)
        lasting = np.sort(spans)[..., frames // 2]
        if (np.abs(lasting) >= least).sum(axis=1).max() >= _BANDS:
            return True
    return False


def _is_tone(power: np.ndarray) -> np.ndarray:
    """Mark the frames that add only one narrow peak to the background, as a sweep's do."""
    added = np.maximum(power - np.median(power, axis=0), 0)
    near_peak = np.abs(np.arange(power.shape[1]) - added.argmax(axis=1, keepdims=True)) <= 4
    return added.sum(axis=1, where=near_peak) > 0.99 * added.sum(axis=1)


def _median(values: np.ndarray, axis: int) -> np.ndarray:
    """As `np.nanmedian`, which is slow and warns of empty rows."""
    count = np.isfinite(values).sum(axis, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis)
    return np.take_along_axis(np.sort(values, axis), middle, axis).mean(axis, keepdims=True)
