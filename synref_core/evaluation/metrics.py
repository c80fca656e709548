"""From the table of `cross_validate` to scores, with intervals over speakers."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from synref_core.evaluation.intervals import PER_CENT, Estimate, jackknife, mean_over_speakers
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
    """Unweighted average recall in per cent, pooled over folds."""
    return _estimate(lambda confusions: 100 * _mean_recall(confusions), predictions)


def ccc(predictions: pd.DataFrame) -> Estimate:
    """Lin's concordance correlation of ratings, pooled over folds: 2 cov / (var + var + bias²)."""
    pair = predictions[["truth", "predicted"]].to_numpy(float)
    x, y = (pair - pair[:, 0].mean()).T  # centred, so that no precision is lost

    def statistic(group: np.ndarray, weights: np.ndarray) -> np.ndarray:
        terms = np.ones_like(x), x, y, x * y, x**2 + y**2
        sums = np.array([weights @ np.bincount(group, term, weights.shape[1]) for term in terms])
        mean_x, mean_y, product, squares = sums[1:] / sums[0]
        return 2 * (product - mean_x * mean_y) / np.maximum(squares - 2 * mean_x * mean_y, 1e-300)

    return jackknife(statistic, predictions, (-1, 1))


def f_score(predictions: pd.DataFrame) -> Estimate:
    """LB19's F-score, pooled over folds: from mean precision and mean recall, so not macro-F1."""
    return _estimate(_f_score, predictions)


def f_score_by_speaker(predictions: pd.DataFrame) -> pd.Series:
    """The F-score of each speaker who has every class: the folds that LB19 averages."""
    names, speaker = np.unique(np.asarray(predictions["speaker"], str), return_inverse=True)
    confusions = _confusions(*_codes(predictions), speaker, len(names))
    complete = confusions.sum(axis=2).all(axis=1)
    return pd.Series(_f_score(confusions[complete]), names[complete])


def mean_f_score(predictions: pd.DataFrame) -> Estimate | float:
    """LB19's own summary: the mean of `f_score_by_speaker`, or NaN if no one has every class."""
    folds = f_score_by_speaker(predictions)
    return mean_over_speakers(folds, folds.index, PER_CENT) if len(folds) else np.nan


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
    classes, codes = _codes(predictions)
    return pd.DataFrame(
        _confusions(classes, codes, 0, 1)[0],
        pd.Index(classes, name="truth"),
        pd.Index(classes, name="predicted"),
    )


def _estimate(metric: Callable[[np.ndarray], np.ndarray], predictions: pd.DataFrame) -> Estimate:
    classes, codes = _codes(predictions)

    def statistic(group: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return metric(
            np.tensordot(weights, _confusions(classes, codes, group, weights.shape[1]), 1)
        )

    return jackknife(statistic, predictions, PER_CENT)


def _codes(predictions: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The classes, and the numbers of each row's true and predicted one, `(2, n_rows)`."""
    pairs = [np.asarray(predictions[name], str) for name in ("truth", "predicted")]
    return np.unique(pairs, return_inverse=True)


def _confusions(classes: np.ndarray, codes: np.ndarray, group: Any, n_groups: int) -> np.ndarray:
    confusions = np.zeros((n_groups, len(classes), len(classes)), int)
    np.add.at(confusions, (group, *codes), 1)
    return confusions


def _mean_over_present_classes(confusions: np.ndarray, totals: np.ndarray) -> np.ndarray:
    present = confusions.sum(axis=2) > 0
    shares = np.diagonal(confusions, axis1=1, axis2=2) / np.maximum(totals, 1)
    return shares.sum(axis=1) / present.sum(axis=1)


def _mean_recall(confusions: np.ndarray) -> np.ndarray:
    return _mean_over_present_classes(confusions, confusions.sum(axis=2))


def _f_score(confusions: np.ndarray) -> np.ndarray:
    recall = _mean_recall(confusions)
    precision = _mean_over_present_classes(confusions, confusions.sum(axis=1))
    return 200 * precision * recall / np.maximum(precision + recall, 1e-12)
