"""From raters' traces to scores for turns: resampling, lag, calibration and agreement.

A table of turns has `stimulus`, and `start` and `end` in seconds into that stimulus. Ratings have
shape `(n_turns, n_raters)`, with NaN where a rater did not rate a turn. Lags follow Mariooryad and
Busso (2015), as LB19 II-B cites them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr

from synref_core.corpus.traces import turn_means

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


BINS = 5
ROTATIONS = 19  # a peak that beats them all has p = 0.05

_MISSING, _PAUSE = 0, 1
_SYMBOLS = 2 * BINS + 1


@dataclass(frozen=True)
class LagCurve:
    bits: np.ndarray  # mutual information at delays of 0, 1 / RATE, ... seconds
    chance: float  # the highest peak with the behaviour rotated far out of step

    @property
    def delays(self) -> np.ndarray:
        return np.arange(len(self.bits)) / RATE

    @property
    def peak(self) -> float:
        return float(self.delays[self.bits.argmax()])

    @property
    def clear(self) -> bool:
        """Whether the peak beats chance, and the curve is not still rising where it ends."""
        return bool(self.bits.max() > self.chance + 1e-9 and self.peak < self.delays[-1])


def lag_curve(rated: Rated, turns: pd.DataFrame, behaviour: pd.Series, max_lag: float) -> LagCurve:
    """I(behaviour at t; trace at t + delay), pooled over the stimuli that have turns.

    `behaviour` has a number for each turn. The pauses between turns are a state of their own.
    """
    n_delays = round(max_lag * RATE) + 1
    gap = np.full(n_delays, np.nan)  # so that no delay reaches into the next stimulus
    turns = turns.assign(symbol=_quantise(behaviour.to_numpy(float)))
    heard, traces = [np.zeros(1)], [gap[:1]]
    for stimulus, rows in turns[turns["stimulus"].isin(list(rated))].groupby("stimulus"):
        held = hold_over_turns(rows, rows["symbol"].to_numpy(), len(rated[stimulus]))
        heard += [np.nan_to_num(held, nan=_PAUSE), np.full(n_delays, _MISSING)]
        traces += [rated[stimulus], gap]
    cause, effect = np.concatenate(heard).astype(int), _quantise(np.concatenate(traces))
    effect = np.pad(effect, (0, n_delays))

    def curve(cause: np.ndarray) -> np.ndarray:
        rows = cause * _SYMBOLS
        counts = [
            np.bincount(rows + effect[delay : delay + len(cause)], minlength=_SYMBOLS**2)
            for delay in range(n_delays)
        ]
        return mutual_information(np.reshape(counts, (-1, _SYMBOLS, _SYMBOLS))[:, 1:, 1:])

    rotations = np.linspace(0.1, 0.9, ROTATIONS) * len(cause)
    return LagCurve(curve(cause), max(curve(np.roll(cause, int(by))).max() for by in rotations))


def choose_lags(curves: Mapping[str, LagCurve], default: float) -> dict[str, float]:
    """Each rater's peak if it is clear, else the median of the clear peaks, else `default`."""
    clear = {rater: curve.peak for rater, curve in curves.items() if curve.clear}
    usual = float(np.median(list(clear.values()))) if clear else float(default)
    return {rater: clear.get(rater, usual) for rater in curves}


def mutual_information(counts: np.ndarray) -> np.ndarray:
    """In bits, from contingency tables of shape `(..., n_x, n_y)`."""
    joint = counts / np.maximum(counts.sum(axis=(-2, -1), keepdims=True), 1)
    marginals = entr(joint.sum(axis=-1)).sum(axis=-1) + entr(joint.sum(axis=-2)).sum(axis=-1)
    return (marginals - entr(joint).sum(axis=(-2, -1))) / np.log(2)


def _quantise(values: np.ndarray) -> np.ndarray:
    """Bins of equal count. A value on an edge, such as a joystick at rest, gets its own."""
    known = np.isfinite(values)
    edges = np.quantile(values[known], np.arange(1, BINS) / BINS) if known.any() else np.empty(0)
    symbols = np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
    return np.where(known, _PAUSE + 1 + symbols, _MISSING)


MIN_TURNS = 3
MIN_SPREAD = 0.01  # a rater who moved less than this gave no scale to correct


def fit_calibration(natural: pd.DataFrame, anchor: pd.Series | None = None) -> pd.DataFrame:
    """Each rater's `bias` and `gain` in `rating = gain * score + bias`; NaN if unknowable.

    They match the mean and standard deviation of a rater's ratings to those of `anchor` on the
    same turns, so that drawing a lively session is not mistaken for a bias. With no anchor the
    panel's consensus serves, and the average rater has bias 0 and gain 1.
    """
    ratings = natural.to_numpy(float)
    if anchor is not None:
        bias, gain = _match_moments(ratings, anchor.to_numpy(float))
    else:
        bias, gain = np.zeros(ratings.shape[1]), np.ones(ratings.shape[1])
        for _ in range(1000):  # raters share few sessions, so a correction spreads slowly
            before = np.array([bias, gain])
            bias, gain = _match_moments(ratings, _mean((ratings - bias) / gain, axis=1))
            gain = gain / _mean(gain)
            bias = bias - gain * _mean(bias)
            if np.allclose([bias, gain], before, atol=1e-7, equal_nan=True):
                break
    return pd.DataFrame({"bias": bias, "gain": gain}, natural.columns)


def calibrate(ratings: pd.DataFrame, calibration: pd.DataFrame) -> pd.DataFrame:
    return (ratings - calibration["bias"]) / calibration["gain"]


def krippendorff_alpha(ratings: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Agreement on an interval scale: 1 is perfect and 0 is chance. It allows missing ratings.

    `weights`, of shape `(..., n_turns)`, says how often each turn counts.
    """
    weights = np.ones(len(ratings)) if weights is None else weights
    counts = np.isfinite(ratings).sum(axis=1)
    paired = counts > 1
    values, counts, weights = ratings[paired], counts[paired], weights[..., paired]
    sums, squares = np.nansum(values, axis=1), np.nansum(values**2, axis=1)
    n = weights @ counts
    with np.errstate(divide="ignore", invalid="ignore"):
        within = weights @ ((counts * squares - sums**2) / (counts - 1)) / n
        overall = (weights @ squares - (weights @ sums) ** 2 / n) / (n - 1)
        return 1 - within / overall


def _match_moments(ratings: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shared = np.isfinite(ratings) & np.isfinite(scores)[:, None]
    pairs = np.where(shared, np.broadcast_arrays(ratings, scores[:, None]), np.nan)
    means = _mean(pairs, axis=1)
    spreads = np.sqrt(_mean((pairs - means[:, None]) ** 2, axis=1))
    usable = (shared.sum(axis=0) >= MIN_TURNS) & (spreads >= MIN_SPREAD).all(axis=0)
    gain = spreads[0] / np.where(usable, spreads[1], np.nan)
    return means[0] - gain * means[1], gain


def _mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """`np.nanmean` without its warning about an empty slice."""
    counts = np.isfinite(values).sum(axis)
    return np.nansum(values, axis) / np.where(counts, counts, np.nan)
