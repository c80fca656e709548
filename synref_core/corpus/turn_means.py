"""Continuous ratings, averaged over speaking turns."""

import numpy as np
import pandas as pd

from synref_core.corpus.traces import DIMENSIONS
from synref_core.settings.corpus import Lags

Lag = float | Lags  # seconds by which raters are late


def turn_means(table: pd.DataFrame, traces: pd.DataFrame, lag: Lag) -> pd.DataFrame:
    """Return `arousal` and `valence` for each row of `table`, from a `Corpus.traces`.

    Raters are late by `lag` seconds (one number, or one per dimension), so the turn [s, e] takes
    each trace's mean over time in [s + lag, e + lag], and then the mean over raters. A trace
    counts for the part of that span which it covers. A turn that none covers is NaN.
    """
    means = pd.DataFrame(np.nan, table.index, DIMENSIONS)
    rows_of = table.groupby("path").indices
    edges = table[["start", "end"]].fillna({"start": 0, "end": np.inf}).to_numpy(float)
    for (path, dimension), rated in traces.groupby(["path", "dimension"], observed=True):
        if path in rows_of and dimension in DIMENSIONS:
            spans = edges[rows_of[path]] + (
                getattr(lag, dimension) if isinstance(lag, Lags) else lag
            )
            by_rater = pd.DataFrame(
                [_span_means(one, spans) for _, one in rated.groupby("rater", observed=True)]
            )
            means.iloc[rows_of[path], DIMENSIONS.index(dimension)] = by_rater.mean().to_numpy()
    return means


def _span_means(trace: pd.DataFrame, spans: np.ndarray) -> np.ndarray:
    """Average the line through the trace's points over each of `(n_spans, 2)`."""
    points = trace.groupby("time")["value"].mean()
    time, value = points.index.to_numpy(), points.to_numpy()
    means = np.full(len(spans), np.nan)
    for row, (start, end) in enumerate(spans.clip(time[0], time[-1])):
        if start < end:
            knots = np.r_[start, time[slice(*np.searchsorted(time, [start, end]))], end]
            means[row] = np.trapezoid(np.interp(knots, time, value), knots) / (end - start)
    return means
