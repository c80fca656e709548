"""Putting raters on one scale (LB19 IV-B), and measuring how far they agree.

Ratings have shape `(n_turns, n_raters)`, with NaN where a rater did not rate a turn.
"""

import numpy as np
import pandas as pd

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
