"""Classification scores in per cent, from a table with `speaker`, `truth` and `predicted`."""

import numpy as np
import pandas as pd
from scipy import stats

from synref_core.evaluation.intervals import Estimate, resample_speakers, speaker_names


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


def one_tailed_t_test(better: pd.DataFrame, worse: pd.DataFrame) -> float:
    """LB19's test that one system's F-scores exceed another's, paired by speaker."""
    gains = f_score_by_speaker(better) - f_score_by_speaker(worse)
    if len(gains) < 2 or gains.std() == 0:
        return np.nan
    return float(stats.ttest_1samp(gains, 0, alternative="greater").pvalue)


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
