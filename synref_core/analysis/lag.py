"""A rater's reaction lag: the delay at which their trace says most about what they heard.

After Mariooryad and Busso (2015), as LB19 II-B cites them.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr

from synref_core.analysis.traces import RATE, Rated, hold_over_turns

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
    usual = float(np.median(list(clear.values()))) if clear else default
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
