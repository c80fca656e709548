"""Rating traces on an even time grid, and their means over speaking turns (LB19 II-B).

A table of turns has `stimulus`, and `start` and `end` in seconds into that stimulus.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from synref_core.corpus.turn_means import turn_means

RATE = 10  # samples a second; sample i is at i / RATE

Rated = Mapping[str, np.ndarray]  # one rater's traces of one dimension, by stimulus


def resample(time: np.ndarray, value: np.ndarray) -> np.ndarray:
    """Interpolate onto the grid, with NaN before the first time. Steps may be uneven."""
    moments, index = np.unique(time, return_inverse=True)
    means = np.bincount(index, value) / np.bincount(index)
    grid = np.arange(int(moments[-1] * RATE + 1e-6) + 1) / RATE
    return np.interp(grid, moments, means, left=np.nan)


def resample_all(traces: pd.DataFrame) -> dict[str, Rated]:
    """Turn a long table of one dimension's traces into `grid[rater][stimulus]`."""
    grid: dict = {}
    for (rater, stimulus), rows in traces.groupby(["rater", "stimulus"]):
        trace = resample(rows["time"].to_numpy(float), rows["value"].to_numpy(float))
        grid.setdefault(rater, {})[stimulus] = trace
    return grid


def hold_over_turns(turns: pd.DataFrame, values: np.ndarray, n_samples: int) -> np.ndarray:
    """A signal that has each turn's value while it lasts, and NaN between turns."""
    signal = np.full(n_samples, np.nan)
    edges = np.ceil(turns[["start", "end"]].to_numpy(float) * RATE - 1e-6).astype(int)
    for (first, end), value in zip(edges, values, strict=True):
        signal[first:end] = value
    return signal


def rate_turns(
    traces: pd.DataFrame, turns: pd.DataFrame, dimension: str, lags: Mapping[str, float]
) -> pd.DataFrame:
    """Each rater's mean over `[start + lag, end + lag]`: `(n_turns, n_raters)`, NaN if unrated."""
    spans = turns.assign(path=turns["stimulus"])
    chosen = traces[traces["dimension"] == dimension].rename(columns={"stimulus": "path"})
    columns = {
        rater: turn_means(spans, rows, lags[rater])[dimension]
        for rater, rows in chosen.groupby("rater")
    }
    return pd.DataFrame(columns, turns.index, dtype=float)
