"""LB19's two steps of feature selection: information gain, and then a wrapper.

Notebook 04 works through the first.
"""

from typing import Self

import numba
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import minmax_scale
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from synref_core.whitening.wrapper import floating_search


class TwoStepSelector(SelectorMixin, BaseEstimator):
    """Keep the `shortlist` most informative features, and let a wrapper pick `features` of them."""

    def __init__(
        self,
        shortlist: int = 1000,
        features: int = 150,
        criterion: str = "information_gain",
        c: float = 1.0,
    ) -> None:
        self.shortlist = shortlist
        self.features = features
        self.criterion = criterion
        self.c = c

    def fit(self, X: np.ndarray, y: np.ndarray, speakers: np.ndarray | None = None) -> Self:
        """The wrapper judges features on one of `speakers` at a time, held out."""
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        if speakers is None or len(set(speakers)) < 2:  # no speaker to hold out, so hold out rows
            speakers = np.arange(len(y)) % 5
        listed = rank_features(X, y, self.criterion == "gain_ratio")[: self.shortlist]
        scaled = minmax_scale(X[:, listed].astype(float))
        centred, speakers = scaled - scaled.mean(axis=0), np.asarray(speakers)
        picked = floating_search(centred, y, speakers, self.features, self.c)
        self.selected_ = np.sort(listed[picked])
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=None, reset=False)[:, self.selected_]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


_AT_ONCE = 256  # features; the orders of them all would take twice the memory of their values


def rank_features(features: np.ndarray, labels: np.ndarray, ratio: bool = False) -> np.ndarray:
    """Order columns from best to worst. Ties go by the best single cut's gain, then by place."""
    gains = information_gains(features, labels).round(12)
    return np.lexsort((-gains[:, 2], -gains[:, int(ratio)]))


def information_gains(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return what each column of `(n_rows, n_features)` tells of `labels`, `(n_features, 3)`.

    The three are the gain in bits, which is exactly 0 if no cut passes the MDL test; that gain over
    the entropy of the feature's own bins; and the gain of the best cut, whether or not it passes.
    """
    classes, codes = np.unique(labels, return_inverse=True)
    counts = np.arange(len(labels) + 1)
    n_log_n = counts * np.log2(np.maximum(counts, 1))
    gains = []
    for first in range(0, features.shape[1], _AT_ONCE):
        columns = np.ascontiguousarray(features[:, first : first + _AT_ONCE].T)
        orders = np.argsort(columns, axis=1)
        gains.append(_score_columns(columns, orders, codes, len(classes), n_log_n))
    return np.vstack(gains)


@numba.njit(cache=True)
def _score_columns(
    columns: np.ndarray, orders: np.ndarray, codes: np.ndarray, n_classes: int, n_log_n: np.ndarray
) -> np.ndarray:
    n = len(codes)
    scores = np.zeros((len(columns), 3))
    below = np.zeros((n + 1, n_classes), np.int64)  # class counts of the i smallest values
    for feature in range(len(columns)):
        values = columns[feature][orders[feature]]
        for i in range(n):
            for k in range(n_classes):
                below[i + 1, k] = below[i, k]
            below[i + 1, codes[orders[feature, i]]] += 1
        left_over, bin_bits = 0.0, n_log_n[n]
        pending = [(0, n)]
        while pending:
            first, end = pending.pop()
            cut, gain, accepted = _best_cut(values, below, first, end, n_log_n)
            if end - first == n:
                scores[feature, 2] = gain
            if accepted:
                pending.append((first, cut))
                pending.append((cut, end))
            else:
                left_over += _bits(below, first, end, n_log_n)
                bin_bits -= n_log_n[end - first]
        if bin_bits > 0:
            gained = _bits(below, 0, n, n_log_n) - left_over
            scores[feature, 0], scores[feature, 1] = gained / n, gained / bin_bits
    return scores


@numba.njit(cache=True)
def _best_cut(
    values: np.ndarray, below: np.ndarray, first: int, end: int, n_log_n: np.ndarray
) -> tuple[int, float, bool]:
    cut, least, candidates = -1, np.inf, 0
    for i in range(first + 1, end):
        if values[i] > values[i - 1]:
            candidates += 1
            bits = _bits(below, first, i, n_log_n) + _bits(below, i, end, n_log_n)
            if bits < least - 1e-9:
                cut, least = i, bits
    if cut < 0:
        return cut, 0.0, False
    n = end - first
    gain = (_bits(below, first, end, n_log_n) - least) / n
    # Weka counts the candidate cuts where the textbook has n - 1.
    cost = np.log2(candidates) + np.log2(3.0 ** np.sum(below[end] > below[first]) - 2)
    for sign, low, high in ((-1, first, end), (1, first, cut), (1, cut, end)):
        present = np.sum(below[high] > below[low])
        cost += sign * present * _bits(below, low, high, n_log_n) / (high - low)
    return cut, gain, gain > 1e-12 and gain > cost / n


@numba.njit(cache=True, inline="always")
def _bits(below: np.ndarray, first: int, end: int, n_log_n: np.ndarray) -> float:
    """Class entropy of the sorted rows from `first` to `end`, times their number."""
    bits = n_log_n[end - first]
    for k in range(below.shape[1]):
        bits -= n_log_n[below[end, k] - below[first, k]]
    return bits
