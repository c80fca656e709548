"""k-means bins for thousands of features at once; in one dimension the optimum is exact."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np


def fit_bins(values: np.ndarray, k: int) -> np.ndarray:
    """Return the `(n_features, k - 1)` edges between the k-means centres of each column.

    A column with fewer than k distinct values gets a bin for each, and infinity for other edges.
    """
    columns = np.sort(np.ascontiguousarray(values.T, float), axis=1)
    with ThreadPoolExecutor() as threads:
        return np.vstack(list(threads.map(_edges, np.array_split(columns, 8), [k] * 8)))


def assign_bins(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Number the nearest centre for each of `(n_rows, n_features)` values."""
    bins = np.zeros(values.shape, np.uint8)
    for edge in edges.T:
        bins += values > edge
    return bins


@numba.njit(cache=True, nogil=True)
def _edges(columns: np.ndarray, k: int) -> np.ndarray:
    edges = np.full((len(columns), k - 1), np.inf)
    for feature, column in enumerate(columns):
        starts = _optimal_starts(column, min(k, 1 + np.sum(column[1:] > column[:-1])))
        centres = np.array(
            [column[starts[i] : starts[i + 1]].mean() for i in range(len(starts) - 1)]
        )
        edges[feature, : len(centres) - 1] = (centres[1:] + centres[:-1]) / 2
    return edges


@numba.njit(cache=True, error_model="numpy")
def _optimal_starts(column: np.ndarray, k: int) -> np.ndarray:
    """Cut sorted values into k runs with the least squared error, by dynamic programming."""
    n, middle = len(column), len(column) // 2
    # Summing outward from the median keeps an outlier of 1e11 from swamping the other values.
    centred = column - column[middle]
    sums, squares = np.zeros(n + 1), np.zeros(n + 1)
    for i in range(middle, n):
        sums[i + 1], squares[i + 1] = sums[i] + centred[i], squares[i] + centred[i] ** 2
    for i in range(middle - 1, -1, -1):
        sums[i], squares[i] = sums[i + 1] - centred[i], squares[i + 1] - centred[i] ** 2

    error = np.full((k + 1, n + 1), np.inf)  # of the first `end` values in so many runs
    error[0, 0] = 0
    last_start = np.zeros((k + 1, n + 1), np.int64)

    def solve(runs: int, end: int, earliest: int, latest: int) -> None:
        least, best = np.inf, latest
        for start in range(min(max(earliest, last_start[runs - 1, end]), latest), latest + 1):
            spread = squares[end] - squares[start] - (sums[end] - sums[start]) ** 2 / (end - start)
            if error[runs - 1, start] + spread < least:
                least, best = error[runs - 1, start] + spread, start
        error[runs, end], last_start[runs, end] = least, best

    for runs in range(1, k + 1):
        # The last run's best start never falls as its end grows or as runs are added, so ends are
        # solved from coarse to fine, each between the answers of its neighbours.
        best_start = last_start[runs]
        stride = 1 << int(np.log2(n))
        solve(runs, n, runs - 1, n - 1)
        while stride and runs < k:  # of the final run, only one end matters
            for end in range(n - stride, runs - 1, -2 * stride):
                earliest = best_start[end - stride] if end - stride >= runs else runs - 1
                solve(runs, end, earliest, min(best_start[end + stride], end - 1))
            stride //= 2
    starts = np.full(k + 1, n)
    for runs in range(k, 0, -1):
        starts[runs - 1] = last_start[runs, starts[runs]]
    return starts
