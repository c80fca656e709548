"""The description of speech on which two signals are compared for warping.

These are librosa's MFCCs. Loading librosa would add a third to the time of `synref contrast`.
"""

from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from synref_core.corpus.audio import HOP, SAMPLE_RATE

_WINDOW = 400
_COEFFICIENTS = 13


def speech_mfccs(samples: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Return `(n_frames, 13)` MFCCs, standardised over the words so that voices are comparable.

    `spans` holds each word's first and end frame. Frame i is centred on its own 10 ms.
    """
    n_frames = max(len(samples) // HOP, spans[-1, 1])
    before = (_WINDOW - HOP) // 2
    padded = np.pad(samples, (before, max(0, n_frames * HOP + before - len(samples))))
    frames = sliding_window_view(padded, _WINDOW)[::HOP][:n_frames]
    power = np.abs(scipy.fft.rfft(frames * np.hamming(_WINDOW).astype(np.float32), 512)) ** 2
    decibels = 10 * np.log10((power @ _mel_bank()).clip(1e-10))
    mfccs = scipy.fft.dct(decibels.clip(decibels.max() - 60), norm="ortho")[:, :_COEFFICIENTS]
    spoken = np.concatenate([mfccs[first:end] for first, end in spans])
    return np.ascontiguousarray((mfccs - spoken.mean(axis=0)) / (spoken.std(axis=0) + 1e-3))


@cache
def _mel_bank() -> np.ndarray:
    """Triangles of equal area, `(257, 26)`, on Slaney's scale: linear up to 1 kHz, or 15 mel."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, 26 + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp(step * (mels - 15)))
    hertz = scipy.fft.rfftfreq(512, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, corners, [0, 1, 0]) for corners in sliding_window_view(edges, 3)]
    return (np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)
