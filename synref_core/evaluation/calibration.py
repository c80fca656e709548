"""From a classifier's scores to probabilities, by temperature scaling (Guo et al., 2017).

The order of the classes never changes. Each winning class has a temperature of its own, since a
classifier that weighs classes equally is right less often when it names a rare one.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

_TIE = 1e-9
_VISIBLE = 1e-3  # the least lead in log odds, so that the winner is still ahead in a rounded CSV
_POOLING = 10  # draws each class's log sharpness toward the common one: a prior of about ±0.2


def leads(scores: np.ndarray, winners: np.ndarray) -> np.ndarray:
    """Each class's score less the winner's, `(n, n_classes)`: 0 for it, and below for the rest."""
    won = winners[:, None] == np.arange(scores.shape[1])
    return np.where(won, 0, np.minimum(scores.astype(float) - scores[won][:, None], -_TIE))


def fit_sharpness(behind: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The inverse temperature for each winning class, from `leads` on held-out rows."""
    n, n_classes = behind.shape
    # As in Platt's scaling, the targets stop short of 1, so a few right answers prove little.
    targets = (np.eye(n_classes)[truth] * n + 1) / (n + n_classes)
    unit = -behind.sum() / (n * (n_classes - 1)) if n else 1
    behind, winners = behind / unit, behind.argmax(axis=1)

    def loss(logs: np.ndarray) -> tuple[float, np.ndarray]:
        logits = behind * np.exp(logs)[winners, None]
        log_p, apart = log_softmax(logits, axis=1), logs - logs.mean()
        slopes = np.bincount(winners, ((np.exp(log_p) - targets) * logits).sum(axis=1), n_classes)
        return _POOLING * apart @ apart - np.vdot(targets, log_p), slopes + 2 * _POOLING * apart

    return (
        np.exp(minimize(loss, np.zeros(n_classes), jac=True, bounds=[(-4, 6)] * n_classes).x) / unit
    )


def to_probabilities(behind: np.ndarray, sharpness: np.ndarray) -> np.ndarray:
    logits = behind * sharpness[behind.argmax(axis=1), None]
    return softmax(np.where(behind < 0, np.minimum(logits, -_VISIBLE), logits), axis=1)


def calibration_error(confidence: Any, right: Any, bins: int = 10) -> float:
    """The expected gap between confidence and accuracy, over bins of equal width.

    >>> round(calibration_error([0.95, 0.95, 0.65, 0.65], [True, True, True, False]), 2)
    0.1
    """
    confidence = np.asarray(confidence, float)
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(places, confidence - np.asarray(right))).sum() / len(places))
