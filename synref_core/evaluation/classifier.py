"""LB19's classifier: min-max scaling, SMOTE and a linear SVM, as Weka's SMO sets it up."""

from itertools import combinations
from typing import Self

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, LinearSVC

KERNEL_ROWS = 4000  # libsvm's cost grows with the square of the rows, so liblinear takes more


class BalancedSVM(ClassifierMixin, BaseEstimator):
    """An SVM for each pair of classes. Scaling is folded into `weights_` and `offsets_`."""

    def __init__(self, c: float = 1.0, seed: int = 0) -> None:
        self.c = c
        self.seed = seed

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        scaler = MinMaxScaler().fit(np.asarray(X, float))
        neighbours = min(5, sizes.min() - 1)  # as Weka does for a tiny class
        sampler = SMOTE(k_neighbors=neighbours) if neighbours else RandomOverSampler()
        rows, codes = sampler.set_params(random_state=self.seed).fit_resample(
            scaler.transform(np.asarray(X, float)), codes
        )
        planes = np.zeros((len(self._pairs()), rows.shape[1] + 1))
        for plane, pair in zip(planes, self._pairs(), strict=True):
            both = np.isin(codes, pair)
            plane[:] = self._plane(rows[both], codes[both])
        self.weights_ = planes[:, :-1] * scaler.scale_
        self.offsets_ = planes[:, :-1] @ scaler.min_ + planes[:, -1]
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """Each class's wins over the others, plus less than half a win for the margins."""
        wins, margins = np.zeros((2, len(X), len(self.classes_)))
        scores = np.asarray(X, float) @ self.weights_.T + self.offsets_
        for score, pair in zip(scores.T, self._pairs(), strict=True):
            wins[:, pair] += np.column_stack([score <= 0, score > 0])
            margins[:, pair] += np.column_stack([-score, score])
        return wins + margins / (3 * (np.abs(margins) + 1))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def _plane(self, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The weights of one SVM, then its intercept."""
        if len(rows) <= KERNEL_ROWS:
            # libsvm is several times quicker when BLAS has done its dot products.
            svm = SVC(C=self.c, kernel="precomputed").fit(rows @ rows.T, codes)
            return np.append(svm.dual_coef_[0] @ rows[svm.support_], svm.intercept_)
        centre = rows.mean(axis=0)  # liblinear penalises the intercept, which this makes small
        svm = LinearSVC(C=self.c, loss="hinge", tol=0.01, max_iter=10**5, random_state=self.seed)
        weights = svm.fit(rows - centre, codes).coef_[0]
        return np.append(weights, svm.intercept_ - weights @ centre)

    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.classes_)), 2))
