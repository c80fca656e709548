"""Digital silence: what editors and synthesisers pad speech with, and what a dropout leaves.

It has no spectrum, so features take arbitrary values in it. It is cut out before they are measured.
"""

import numpy as np

QUIET = 1.5 / 32768  # zeros, also under one step of dither
SHORTEST = 0.01  # seconds; inside a clip, less than this fills no frame of analysis
_NEAR = 0.05  # seconds within which a word's edge is taken to lie at a cut


def sounding(samples: np.ndarray, rate: float) -> np.ndarray:
    """Return the first and end sample of each stretch that is not silence, `(n_stretches, 2)`.

    At the ends every quiet sample goes, so that a padded clip and a bare one become the same.
    """
    silent = np.abs(samples) < QUIET
    for first, end in _runs(np.diff(samples) == 0, SHORTEST * rate):  # A-law's silence is not 0
        silent[first : end + 1] = True
    kept = np.logical_or.accumulate(~silent) & np.logical_or.accumulate(~silent[::-1])[::-1]
    for first, end in _runs(silent, SHORTEST * rate):
        kept[first:end] = False
    return _runs(kept, 1)


def to_cut_clock(times: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Move seconds in the file to seconds in what is left of it; `kept` is in seconds too."""
    return (times[..., None] - kept[:, 0]).clip(0, kept[:, 1] - kept[:, 0]).sum(axis=-1)


def to_file_clock(times: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The reverse, for words' `(n_words, 2)` edges. A word that just crosses a cut stops at it."""
    starts = to_cut_clock(kept[:, 0], kept)
    near = np.minimum(_NEAR, np.diff(times) / 3) * [1, -1]
    stretch = (np.searchsorted(starts, times + near) - 1).clip(0)
    return (times - starts[stretch] + kept[stretch, 0]).clip(kept[stretch, 0], kept[stretch, 1])


def _runs(mask: np.ndarray, shortest: float) -> np.ndarray:
    runs = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return runs[runs[:, 1] - runs[:, 0] >= shortest]
