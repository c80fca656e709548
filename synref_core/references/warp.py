"""Which stretch of a synthetic sentence belongs to each frame of a recording (LB19 III-B).

A warp has shape `(n_frames, 2)`: for each 10 ms frame of the recording, where its counterpart
starts and ends in the synthetic speech, in frames. Both are NaN outside the words.
"""

from functools import cache

import numba
import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import convolve1d

from synref_core.corpus.audio import FRAME_RATE, HOP, SAMPLE_RATE

# Frames of (recording, synthetic speech) in one step, which keeps slopes within [1/3, 3].
_STEPS = ((1, 1), (1, 2), (2, 1), (1, 3), (3, 1))
_RATE_WINDOW = np.hamming(FRAME_RATE // 2 + 1)


def word_spans(times: np.ndarray) -> np.ndarray:
    """Round `(n_words, 2)` seconds to frames, keeping the words in order and none of them empty."""
    spans = np.rint(np.asarray(times, float) * FRAME_RATE).astype(np.int64)
    earliest = 0
    for span in spans:
        span[0] = max(span[0], earliest)
        span[1] = earliest = max(span[1], span[0] + 1)
    return spans


@numba.njit(cache=True)
def find_warp(
    target: np.ndarray, target_spans: np.ndarray, source: np.ndarray, source_spans: np.ndarray
) -> np.ndarray:
    """Anchor the words of `source` to those of `target`, and match MFCCs inside each by DTW.

    Where one word is over three times as long as the other, no path has an allowed slope, and
    the word is stretched evenly.
    """
    warp = np.full((len(target), 2), np.nan)
    for word in range(len(target_spans)):
        first, end = target_spans[word]
        source_first, source_end = source_spans[word]
        edges = source_first + _word_path(target[first:end], source[source_first:source_end])
        warp[first:end, 0] = edges[:-1]
        warp[first:end, 1] = edges[1:]
    return warp


@numba.njit(cache=True)
def _word_path(target: np.ndarray, source: np.ndarray) -> np.ndarray:
    n, m = len(target), len(source)
    if n > 3 * m or m > 3 * n:
        return np.linspace(0, m, n + 1)
    distance = np.zeros((n, m))
    for i in range(n):
        for j in range(m):
            for k in range(target.shape[1]):
                distance[i, j] += (target[i, k] - source[j, k]) ** 2
    distance = np.sqrt(distance)
    cost = np.full((n + 1, m + 1), np.inf)
    cost[0, 0] = 0
    best_step = np.zeros((n + 1, m + 1), np.int64)
    for i in range(1, n + 1):
        for j in range(1, m + 1):
            for step, (a, b) in enumerate(_STEPS):
                if a <= i and b <= j and cost[i - a, j - b] < np.inf:
                    # Weighing a step by a + b gives every path the same total weight.
                    total = cost[i - a, j - b] + (a + b) * distance[i - a : i, j - b : j].mean()
                    if total < cost[i, j]:
                        cost[i, j], best_step[i, j] = total, step
    edges = np.zeros(n + 1)
    i, j = n, m
    while i > 0:
        a, b = _STEPS[best_step[i, j]]
        for back in range(a):
            edges[i - back] = j - back * b / a
        i, j = i - a, j - b
    return edges


def relative_rate(warps: np.ndarray) -> np.ndarray:
    """Return the log speech rate of a recording against its references (LB19 Fig. 2).

    `warps` is `(n_voices, n_frames, 2)`. The result, `(n_frames,)`, is above 0 where the recording
    is faster. It runs straight across pauses, and is NaN before the first word and after the last.

    Durations are smoothed by a 500 ms Hamming window before the logarithm is taken. The other
    order would read a jagged path as slow speech, since its flat steps cover more frames.
    """
    durations = warps[..., 1] - warps[..., 0]
    spoken = np.isfinite(durations[0])
    frames = np.flatnonzero(spoken)
    synthetic = convolve1d(np.nan_to_num(durations), _RATE_WINDOW, mode="constant")
    natural = convolve1d(spoken.astype(float), _RATE_WINDOW, mode="constant")
    rate = np.log(synthetic[:, frames] / natural[frames]).mean(axis=0)
    return np.interp(np.arange(len(spoken)), frames, rate, np.nan, np.nan)


# librosa gives these MFCCs to within 1e-5, but takes twice as long (1.2 ms against 0.6 for a clip
# of 2.3 s), and loading it would cost every command and worker 0.9 s and 70 MB.
_WINDOW = 400
_COEFFICIENTS = 13


def speech_mfccs(samples: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Return `(n_frames, 13)` MFCCs, standardised over the words so that voices are comparable.

    `spans` holds each word's first and end frame.
    """
    power = power_spectra(samples, max(len(samples) // HOP, spans[-1, 1]))
    decibels = 10 * np.log10((power @ mel_bank()).clip(1e-10))
    mfccs = scipy.fft.dct(decibels.clip(decibels.max() - 60), norm="ortho")[:, :_COEFFICIENTS]
    spoken = np.concatenate([mfccs[first:end] for first, end in spans])
    return np.ascontiguousarray((mfccs - spoken.mean(axis=0)) / (spoken.std(axis=0) + 1e-3))


def power_spectra(samples: np.ndarray, n_frames: int) -> np.ndarray:
    """`(n_frames, 257)`. Frame i is centred on its own 10 ms."""
    before = (_WINDOW - HOP) // 2
    padded = np.pad(samples, (before, max(0, n_frames * HOP + before - len(samples))))
    frames = sliding_window_view(padded, _WINDOW)[::HOP][:n_frames]
    return np.abs(scipy.fft.rfft(frames * np.hamming(_WINDOW).astype(np.float32), 512)) ** 2


@cache
def mel_bank(raised: float = 1) -> np.ndarray:
    """Triangles of equal area, `(257, 26)`, on Slaney's scale: linear up to 1 kHz, or 15 mel.

    They hear every frequency as `raised` times higher than it is.
    """
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, 26 + 2)
    edges = 1000 * np.where(mels < 15, mels / 15, np.exp(step * (mels - 15)))
    hertz = raised * scipy.fft.rfftfreq(512, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, corners, [0, 1, 0]) for corners in sliding_window_view(edges, 3)]
    return (np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)
