"""The J-divergence between binned features, and LB19's ratios of it (Eq. 1 to 5; notebook 2)."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numba
import numpy as np

from synref_core.evaluation.intervals import PER_CENT, Estimate, from_bootstrap

RESAMPLES = 1000  # a share of features moves in steps, too roughly for the jackknife
PSEUDOCOUNT = 0.5  # in every bin, so that an empty one leaves J finite
R1_LIMIT, R2_RANGE = 1.1, (0.9, 1.1)
GROUPS = ("energy", "F0", "voice quality", "spectral", "MFCC", "RASTA")
_GROUP_BY_PREFIX = {
    "F0final": "F0",
    "audSpec_Rfilt": "RASTA",
    "mfcc": "MFCC",
    "pcm_fftMag": "spectral",
    **dict.fromkeys(("audspec", "pcm_RMS", "pcm_zcr"), "energy"),
    **dict.fromkeys(("voicing", "jitter", "shimmer", "logHNR"), "voice quality"),
}


def feature_groups(names: list[str]) -> np.ndarray:
    return np.array(
        [next(v for k, v in _GROUP_BY_PREFIX.items() if name.startswith(k)) for name in names]
    )


def histograms(bins: np.ndarray, k: int) -> np.ndarray:
    """Count `(n_rows, n_features)` bin numbers into `(k, n_features)`."""
    return np.stack([np.count_nonzero(bins == number, axis=0) for number in range(k)])


def j_divergence(counts: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Eq. 1 in nats, for histograms of shape `(..., k, n_features)`."""
    p, q = counts + PSEUDOCOUNT, other + PSEUDOCOUNT
    p, q = p / p.sum(axis=-2, keepdims=True), q / q.sum(axis=-2, keepdims=True)
    return ((p - q) * np.log(p / q)).sum(axis=-2) / 2


def resampled_j(first: tuple, second: tuple, k: int) -> np.ndarray:
    """J, `(1 + RESAMPLES, n_features)`, between two sets given as `(bin numbers, speakers)`."""
    sides: list[tuple[np.ndarray, np.ndarray]] = []
    for bins, speakers in first, second:
        names, index = np.unique(speakers, return_inverse=True)
        chances = np.full(len(names), 1 / len(names))
        drawn = np.random.default_rng(0).multinomial(len(names), chances, 2 * RESAMPLES)
        weights = np.vstack([np.ones(len(names)), drawn])
        if sides and set(speakers).isdisjoint(first[1]):  # other speakers are drawn independently
            weights[1:] = weights[:0:-1]
        counts = [histograms(bins[index == i], k) for i in range(index.max() + 1)]
        sides.append((weights.astype(np.float32), np.array(counts, np.float32)))
    chunks = np.array_split(np.arange(1 + RESAMPLES), 100)
    return np.vstack(
        [j_divergence(*(np.tensordot(w[rows], c, 1) for w, c in sides)) for rows in chunks]
    )


@dataclass(frozen=True)
class Resampled:
    """J or a ratio for each feature: `samples[0]` on the data, the rest on resampled speakers."""

    samples: np.ndarray
    n: int  # signals in each set
    speakers: int = 0  # of the set that has fewest

    @property
    def value(self) -> np.ndarray:
        return self.samples[0]

    def __getitem__(self, features: np.ndarray | slice) -> "Resampled":
        return Resampled(self.samples[:, features], self.n, self.speakers)

    def __truediv__(self, other: "Resampled") -> "Resampled":
        """Infinite where only the denominator is 0, and NaN, for undefined, where both are."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return Resampled(
                self.samples / other.samples, self.n, min(self.speakers, other.speakers)
            )

    def share(self, passes: Callable[[np.ndarray], np.ndarray]) -> Estimate:
        """The per cent of features that pass, among those whose ratio is defined."""
        shares = 100 * passes(self.samples).sum(axis=1) / (~np.isnan(self.samples)).sum(axis=1)
        return from_bootstrap(shares, self.n, self.speakers, PER_CENT)

    def median(self) -> Estimate:
        ordered = np.sort(self.samples, axis=1)  # NaN goes last
        middle = (np.count_nonzero(~np.isnan(ordered), axis=1) - 1) // 2
        return from_bootstrap(ordered[np.arange(len(ordered)), middle], self.n, self.speakers)


def passes_r1(r1: np.ndarray) -> np.ndarray:
    return r1 < R1_LIMIT


def passes_r2(r2: np.ndarray) -> np.ndarray:
    return (r2 > R2_RANGE[0]) & (r2 < R2_RANGE[1])


def passes_r3(r3: np.ndarray) -> np.ndarray:
    return r3 > 1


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
