"""The description of speech on which two signals are compared for warping."""

from functools import cache

import librosa
import numpy as np
import scipy.fft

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
    frames = np.lib.stride_tricks.sliding_window_view(padded, _WINDOW)[::HOP][:n_frames]
    power = np.abs(scipy.fft.rfft(frames * np.hamming(_WINDOW).astype(np.float32), 512)) ** 2
    decibels = librosa.power_to_db(_mel_bank() @ power.T, top_db=60)
    mfccs = librosa.feature.mfcc(S=decibels, n_mfcc=_COEFFICIENTS).T
    spoken = np.concatenate([mfccs[first:end] for first, end in spans])
    return np.ascontiguousarray((mfccs - spoken.mean(axis=0)) / (spoken.std(axis=0) + 1e-3))


@cache
def _mel_bank() -> np.ndarray:
    return librosa.filters.mel(sr=SAMPLE_RATE, n_fft=512, n_mels=26)
