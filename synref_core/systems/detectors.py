"""One-against-all linear SVMs, kept as a plain matrix of weights."""

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC


def train_detectors(
    features: np.ndarray, targets: np.ndarray, c: float, standardise: bool = True
) -> np.ndarray:
    """Train an SVM for each column of the boolean `targets`, weighing its two classes equally.

    Returns `(n_features + 1, n_detectors)`, with the biases last. A detector that has no targets,
    or nothing else, is all NaN. Features are scaled to a mean squared length of 1, so that `c`
    means the same for every system; `standardise` first gives each the same variance. One
    common factor gives the training scores a standard deviation of 1.
    """
    detectors = np.full((features.shape[1] + 1, targets.shape[1]), np.nan)
    trainable = np.flatnonzero(targets.any(axis=0) & ~targets.all(axis=0))
    if not len(trainable):
        return detectors
    scaler = StandardScaler().fit(features)
    scale = scaler.scale_ if standardise else np.sqrt(np.mean(scaler.scale_**2))
    scale = scale * np.sqrt(features.shape[1])
    scaled = (features - scaler.mean_) / scale
    for column in trainable:
        svm = LinearSVC(C=c, class_weight="balanced", dual=False, tol=1e-3)
        weights = svm.fit(scaled, targets[:, column]).coef_[0] / scale
        detectors[:, column] = [*weights, svm.intercept_[0] - weights @ scaler.mean_]
    # A small `c` shrinks every score, and T-norm cannot undo that for two classes.
    return detectors / (detect(detectors[:, trainable], features).std() or 1)


def detect(detectors: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Raw scores, `(n_clips, n_detectors)`."""
    return features @ detectors[:-1] + detectors[-1]
