"""From the table of `cross_validate` to scores in per cent, with intervals over speakers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from synref_core.evaluation.intervals import (
    Estimate,
    common_speakers,
    mean_over_speakers,
    resample_speakers,
    speaker_names,
)
from synref_core.evaluation.validation import AXES


def score(predictions: pd.DataFrame, metric: Callable[[pd.DataFrame], Any]) -> Any:
    """Apply `metric`, with a row for each system and a column for each protocol and task.

    Systems alone give a Series. With both protocols and tasks, `scores[protocol]` has the tasks.
    """
    axes = [name for name in AXES if name in predictions]
    if not axes:
        return metric(predictions)
    groups = predictions.groupby(axes, sort=False)
    cells = {names: metric(rows.reset_index(drop=True)) for names, rows in groups}
    if len(axes) == 1:
        return pd.Series({name: cell for (name,), cell in cells.items()}).rename_axis(axes[0])
    columns: dict[Any, dict] = {}
    for (row, *column), cell in cells.items():
        columns.setdefault(column[0] if len(column) == 1 else tuple(column), {})[row] = cell
    return pd.DataFrame(columns).rename_axis(axes[0])


def gain(scores: Any, over: str = "baseline") -> Any:
    """Each other row of `scores` less the row `over`. The intervals are paired."""
    if scores.ndim == 1:
        return scores.drop(over).map(lambda cell: cell - scores[over])
    return scores.drop(over) - scores.loc[over]


def uar(predictions: pd.DataFrame) -> Estimate:
    """Unweighted average recall, pooled over folds."""
    return _estimate(100 * _mean_recall(_resampled_confusions(predictions)), predictions)


def f_score(predictions: pd.DataFrame) -> Estimate:
    """LB19's F-score, pooled over folds: from mean precision and mean recall, so not macro-F1."""
    return _estimate(_f_score(_resampled_confusions(predictions)), predictions)


def f_score_by_speaker(predictions: pd.DataFrame) -> pd.Series:
    """The F-score of each speaker who has every class: the folds that LB19 averages."""
    confusions = _speaker_confusions(predictions)
    complete = confusions.sum(axis=2).all(axis=1)
    names = np.array(speaker_names(predictions["speaker"]))
    return pd.Series(_f_score(confusions[complete]), names[complete])


def mean_f_score(predictions: pd.DataFrame) -> Estimate | float:
    """LB19's own summary: the mean of `f_score_by_speaker`, or NaN if no one has every class."""
    folds = f_score_by_speaker(predictions)
    return mean_over_speakers(folds, folds.index) if len(folds) else np.nan


def t_tests(better: pd.DataFrame, worse: pd.DataFrame) -> Any:
    """LB19's one-tailed p-value that F-scores are `better`, paired by speaker, laid out by `score`.

    Each system meets its namesake in `worse`, or the only system there.
    """
    shared = [name for name in AXES if name in worse and worse[name].nunique() > 1]

    def p_value(rows: pd.DataFrame) -> float:
        rival = worse[(worse[shared] == rows[shared].iloc[0]).all(axis=1)]
        gains = f_score_by_speaker(rows) - f_score_by_speaker(rival)
        if len(gains) < 2 or gains.std() == 0:
            return np.nan
        return float(stats.ttest_1samp(gains, 0, alternative="greater").pvalue)

    return score(better, p_value)


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Counts, with a row for each true class and a column for each predicted one."""
    classes = _classes(predictions)
    return pd.DataFrame(
        _speaker_confusions(predictions).sum(axis=0),
        pd.Index(classes, name="truth"),
        pd.Index(classes, name="predicted"),
    )


def _estimate(samples: np.ndarray, predictions: pd.DataFrame) -> Estimate:
    return Estimate(samples, len(predictions), speaker_names(predictions["speaker"]))


def _classes(predictions: pd.DataFrame) -> np.ndarray:
    return np.unique(np.asarray(predictions[["truth", "predicted"]], str))


def _speaker_confusions(predictions: pd.DataFrame) -> np.ndarray:
    classes = _classes(predictions)
    names = speaker_names(predictions["speaker"])
    speaker = np.searchsorted(names, np.asarray(predictions["speaker"], str))
    truth, predicted = np.searchsorted(
        classes, np.asarray(predictions[["truth", "predicted"]], str).T
    )
    confusions = np.zeros((len(names), len(classes), len(classes)), int)
    np.add.at(confusions, (speaker, truth, predicted), 1)
    return confusions


def _resampled_confusions(predictions: pd.DataFrame) -> np.ndarray:
    _, counts = resample_speakers(predictions["speaker"])
    return np.tensordot(counts, _speaker_confusions(predictions), 1)


def _mean_over_present_classes(confusions: np.ndarray, totals: np.ndarray) -> np.ndarray:
    present = confusions.sum(axis=2) > 0
    shares = np.diagonal(confusions, axis1=1, axis2=2) / np.maximum(totals, 1)
    with np.errstate(invalid="ignore"):  # a resample may draw only speakers who have no row
        return shares.sum(axis=1) / present.sum(axis=1)


def _mean_recall(confusions: np.ndarray) -> np.ndarray:
    return _mean_over_present_classes(confusions, confusions.sum(axis=2))


def _f_score(confusions: np.ndarray) -> np.ndarray:
    recall = _mean_recall(confusions)
    precision = _mean_over_present_classes(confusions, confusions.sum(axis=1))
    return 200 * precision * recall / np.maximum(precision + recall, 1e-12)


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


def equal_error_rates(scores: np.ndarray, targets: np.ndarray, speakers: Any) -> list[Estimate]:
    """Each column's EER in per cent, with speakers resampled whole.

    The EER is where the empirical ROC, its points joined by straight lines, has as many misses as
    false alarms. It is NaN for a column that lacks targets or non-targets.
    """
    (index, counts), names = resample_speakers(speakers), speaker_names(speakers)
    return [
        Estimate(_eer(column, wanted, index, counts), int(np.isfinite(column).sum()), names)
        for column, wanted in zip(scores.T, targets.T, strict=True)
    ]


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
    start = np.where(before.samples > 0, before.samples, np.nan)
    return Estimate(100 * (1 - after.samples / start), before.n, common_speakers([before, after]))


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
