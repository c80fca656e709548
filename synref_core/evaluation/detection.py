"""Detection: each class's score is a detector, judged by its misses and false alarms.

Notebook 06 writes out T-norm and the equal error rate (EER) by hand.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from synref_core.evaluation.intervals import (
    PER_CENT,
    SAMPLED,
    Estimate,
    average,
    combine,
    jackknife,
)

AVERAGE = "average of all"


def t_norm(scores: np.ndarray, cohort: int | tuple[int, ...] = -1) -> np.ndarray:
    """Standardise each score by the scores along the `cohort` axes.

    Two scores would always become -1 and +1, so a cohort of two is only centred. A cohort of one
    has nothing to be compared with, and gives NaN.
    """
    size = np.isfinite(scores).sum(axis=cohort, keepdims=True)
    size = np.where(size > 1, size, np.nan)
    centred = scores - np.nansum(scores, axis=cohort, keepdims=True) / size
    spread = np.sqrt(np.nansum(centred**2, axis=cohort, keepdims=True) / size)
    return centred / np.where((size > 2) & (spread > 1e-12), spread, 1)


def trials(predictions: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The scores in a table from `cross_validate`, and which of them are targets, by class.

    A score is NaN where its class had no detector. A row whose `truth` is "" is no one's target.
    """
    scores, truth = _columns(predictions, "score"), predictions["truth"]
    classes = sorted({*scores, *truth.unique()} - {""})
    targets = pd.DataFrame({name: truth == name for name in classes})
    return scores.reindex(columns=classes).astype(float), targets


def class_eers(predictions: pd.DataFrame) -> pd.Series:
    """The EER in per cent of each class that has targets and non-targets, and their `AVERAGE`.

    The EER is where the empirical ROC, its points joined by straight lines, has as many misses as
    false alarms.
    """
    scores, targets = trials(predictions)
    rates = {}
    for name, column in scores.items():
        statistic = partial(_eer, column.to_numpy(), targets[name].to_numpy())
        rate = jackknife(statistic, predictions, PER_CENT)
        if np.isfinite(rate.value):
            rates[name] = replace(rate, n=round(rate.n * np.isfinite(column).mean()))
    if rates:
        rates[AVERAGE] = average(list(rates.values()))
    return pd.Series(rates, dtype=object)


def eer(predictions: pd.DataFrame) -> Estimate | float:
    """The mean of the classes' EERs, or NaN if none has one. A metric for `score`."""
    return class_eers(predictions).get(AVERAGE, np.nan)


def subsystems(predictions: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Make each set of columns `<name>:<class>` the scores of a `system` of its own."""
    shared = predictions.filter(["protocol", "task", "file", *SAMPLED, "truth"])
    tables = [
        shared.assign(system=name).join(_columns(predictions, name).add_prefix("score:"))
        for name in names
    ]
    return pd.concat(tables, ignore_index=True)


def mean_eer(scores: np.ndarray, targets: np.ndarray) -> float:
    """The mean over the columns that have an EER, with no interval; NaN if none has."""
    everyone, once = np.zeros(len(scores), int), np.ones((1, 1))
    rates = [_eer(*pair, everyone, once)[0] for pair in zip(scores.T, targets.T, strict=True)]
    return float(np.nanmean(rates)) if np.isfinite(rates).any() else np.nan


def det_points(scores: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One detector's false-alarm and miss rates, from 0 to 1, as its threshold rises."""
    misses, alarms = _errors(scores, targets, np.zeros(len(scores), int), 1)
    return alarms[:, 0] / alarms[0, 0], misses[:, 0] / misses[-1, 0]


def relative_improvement(before: Estimate, after: Estimate) -> Estimate:
    """By how many per cent an error rate fell; NaN where it was 0 to begin with."""
    return combine(lambda a, b: 100 * (1 - b / np.where(a > 0, a, np.nan)), before, after)


def _columns(predictions: pd.DataFrame, name: str) -> pd.DataFrame:
    found = predictions.loc[:, predictions.columns.str.startswith(f"{name}:")]
    return found.rename(columns=lambda column: column.removeprefix(f"{name}:"))


def _errors(
    scores: np.ndarray, targets: np.ndarray, speaker: np.ndarray, n_speakers: int
) -> tuple[np.ndarray, np.ndarray]:
    """Count each speaker's misses and false alarms, `(n_thresholds, n_speakers)` each.

    The ROC bends only at targets' scores, so a threshold on each side of those is enough.
    """
    tried = np.isfinite(scores)
    scores, targets, speaker = scores[tried], targets[tried], speaker[tried]
    levels = np.unique(scores[targets])
    step = 1 + np.searchsorted(levels, scores, "left") + np.searchsorted(levels, scores, "right")
    shape = (2, 2 * len(levels) + 2, n_speakers)
    cells = np.ravel_multi_index((targets.astype(int), step, speaker), shape)
    rejected, misses = np.bincount(cells, minlength=np.prod(shape)).reshape(shape).cumsum(axis=1)
    return misses.astype(float), (rejected[-1] - rejected).astype(float)


def _eer(
    scores: np.ndarray, targets: np.ndarray, speaker: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The EER of every resample in `counts` at once, by bisection over the thresholds."""
    misses, alarms = _errors(scores, targets, speaker, counts.shape[1])
    n_targets, n_others = counts @ misses[-1], counts @ alarms[0]

    def rates(threshold: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        miss = np.einsum("rs,rs->r", counts, misses[threshold]) / n_targets
        return miss, miss - np.einsum("rs,rs->r", counts, alarms[threshold]) / n_others

    low, high = np.zeros(len(counts), int), np.full(len(counts), len(misses) - 1)
    with np.errstate(invalid="ignore"):
        while (high - low > 1).any():
            middle = (low + high) // 2
            crossed = rates(middle)[1] >= 0
            low, high = np.where(crossed, low, middle), np.where(crossed, middle, high)
        (miss_low, gap_low), (miss_high, gap_high) = rates(low), rates(high)
        return 100 * (miss_low + (miss_high - miss_low) * gap_low / (gap_low - gap_high))
