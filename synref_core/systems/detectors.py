"""One-against-all linear SVMs, kept as a plain matrix of weights."""

from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from synref_core.evaluation.classifier import training_limits


class Detectors(NamedTuple):
    weights: np.ndarray  # (n_features + 1, n_detectors), with the biases last
    limits: np.ndarray  # (2, n_features): beyond which no feature counts


def train_detectors(
    features: np.ndarray, targets: np.ndarray, c: float, standardise: bool = True
) -> Detectors:
    """Train an SVM for each column of the boolean `targets`, weighing its two classes equally.

    A detector that has no targets,
    or nothing else, is all NaN. Features are scaled to a mean squared length of 1, so that `c`
    means the same for every system; `standardise` first gives each the same variance. One
    common factor gives the training scores a standard deviation of 1.
    """
    detectors = np.full((features.shape[1] + 1, targets.shape[1]), np.nan)
    trainable = np.flatnonzero(targets.any(axis=0) & ~targets.all(axis=0))
    if not len(trainable):
        return Detectors(detectors, np.zeros((2, features.shape[1])))
    limits = training_limits(features)
    scaler = StandardScaler().fit(features)
    scale = scaler.scale_ if standardise else np.sqrt(np.mean(scaler.scale_**2))
    scale = scale * np.sqrt(features.shape[1])
    scaled = (features - scaler.mean_) / scale
    for column in trainable:
        svm = LinearSVC(C=c, class_weight="balanced", dual=False, tol=1e-3)
        weights = svm.fit(scaled, targets[:, column]).coef_[0] / scale
        detectors[:, column] = [*weights, svm.intercept_[0] - weights @ scaler.mean_]
    # A small `c` shrinks every score, and T-norm cannot undo that for two classes.
    spread = detect(Detectors(detectors[:, trainable], limits), features).std()
    return Detectors(detectors / (spread or 1), limits)


def detect(detectors: Detectors, features: np.ndarray) -> np.ndarray:
    """Raw scores, `(n_clips, n_detectors)`."""
    return features.clip(*detectors.limits) @ detectors.weights[:-1] + detectors.weights[-1]
