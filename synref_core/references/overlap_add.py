"""Synthetic speech stretched along a warp by Praat's overlap-add, at unchanged pitch."""

import tempfile
from typing import Any

import numpy as np
import parselmouth
from parselmouth.praat import call, run

from synref_core.corpus.audio import FRAME_RATE, HOP, SAMPLE_RATE

_STEP = 1e-5  # seconds between two points of the tier that make a step
_FADE = np.linspace(0, 1, 80, dtype=np.float32)


def analyse(samples: np.ndarray) -> Any:
    """Find the pitch periods. This is most of the work, and serves every warp of these samples."""
    return call(parselmouth.Sound(samples, SAMPLE_RATE), "To Manipulation", 0.01, 75, 600)


def overlap_add(
    samples: np.ndarray, manipulation: Any, warp: np.ndarray, n_samples: int
) -> np.ndarray:
    """Return `n_samples` of audio whose words lie where the recording's do, with zeros between.

    Only words are stretched. The voice's own pauses are cut out and the recording's put in.
    """
    frames = np.flatnonzero(np.isfinite(warp[:, 0]))
    starts, ends = warp[frames].T
    skipped = starts - np.append(0, ends[:-1])
    needed = len(samples) + round((len(frames) + skipped.sum() - ends[-1]) * HOP)
    if needed > 3 * len(samples):  # Praat silently cuts its output at three times the input
        manipulation = analyse(np.pad(samples, (0, needed // 2)))
    stretched = _resynthesise(manipulation, starts, ends)
    found_at = np.rint((np.arange(len(frames)) + np.cumsum(skipped)) * HOP).astype(int)

    output = np.zeros(max(n_samples, len(warp) * HOP), np.float32)
    breaks = 1 + np.flatnonzero((np.diff(frames) > 1) | (skipped[1:] > 1e-6))
    for stretch in np.split(np.arange(len(frames)), breaks):
        piece = stretched[found_at[stretch[0]] :][: len(stretch) * HOP].astype(np.float32)
        fade = _FADE[: len(piece)]
        piece[: len(fade)] *= fade
        piece[::-1][: len(fade)] *= fade
        output[frames[stretch[0]] * HOP :][: len(piece)] = piece
    return output[:n_samples]


def _resynthesise(manipulation: Any, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    # Each frame's factor holds from its start; from its end, 1 holds until the next frame starts.
    edges = np.column_stack([starts, ends]).ravel() / FRAME_RATE
    factors = np.column_stack([1 / (ends - starts), np.ones(len(ends))]).ravel()
    lasting = np.diff(edges, append=np.inf) > 4 * _STEP
    edges, factors = edges[lasting], factors[lasting]
    before = np.append(1, factors[:-1])
    steps = ~np.isclose(before, factors)
    points = np.column_stack([edges - _STEP, before, edges + _STEP, factors])[steps].reshape(-1, 2)
    call([manipulation, _duration_tier(points)], "Replace duration tier")
    run("random_initializeWithSeedUnsafelyButPredictably(1)")  # unvoiced parts are cut at random
    return call(manipulation, "Get resynthesis (overlap-add)").values[0]


def _duration_tier(points: np.ndarray) -> Any:
    # Reading a tier from a file is far quicker than adding hundreds of points one by one.
    points = np.vstack([[-1, 1], points])
    with tempfile.NamedTemporaryFile("w", suffix=".DurationTier") as file:
        file.write('File type = "ooTextFile"\nObject class = "DurationTier"\n0 1e6\n')
        file.write(f"{len(points)}\n{' '.join(map(repr, points.ravel().tolist()))}\n")
        file.flush()
        return parselmouth.read(file.name)
