"""LB19's classifier: min-max scaling, SMOTE and a linear SVM, as Weka's SMO sets it up."""

from itertools import combinations
from typing import Self

import numpy as np
from imblearn.over_sampling import SMOTE, RandomOverSampler
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from synref_core.evaluation.validation import Classifier, training_limits

KERNEL_ROWS = 4000  # libsvm's cost grows with the square of the rows, so liblinear takes more


class BalancedSVM(Classifier):
    """An SVM for each pair of classes. Scaling is folded into `weights_` and `offsets_`.

    Each feature is held within `limits_`, near its training range, so that no wild one decides.
    """

    def __init__(self, c: float = 1.0, seed: int = 0) -> None:
        self.c = c
        self.seed = seed

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, dtype=float, order="C")
        check_classification_targets(y)
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        scaler = MinMaxScaler().fit(X)
        self.limits_ = training_limits(X)
        neighbours = min(5, sizes.min() - 1)  # as Weka does for a tiny class
        sampler = SMOTE(k_neighbors=neighbours) if neighbours else RandomOverSampler()
        sampler.set_params(random_state=self.seed)
        rows, codes = sampler.fit_resample(scaler.transform(X), codes)
        planes = np.zeros((len(self._pairs()), rows.shape[1] + 1))
        for plane, pair in zip(planes, self._pairs(), strict=True):
            both = np.isin(codes, pair)
            plane[:] = self._plane(rows[both], codes[both])
        self.weights_ = planes[:, :-1] * scaler.scale_
        self.offsets_ = planes[:, :-1] @ scaler.min_ + planes[:, -1]
        return self

    def class_scores(self, X: np.ndarray) -> np.ndarray:
        """Each class's wins over the others, plus less than half a win for the margins."""
        scores = self._margins(X)
        wins, margins = np.zeros((2, len(scores), len(self.classes_)))
        for score, pair in zip(scores.T, self._pairs(), strict=True):
            wins[:, pair] += np.column_stack([score <= 0, score > 0])
            margins[:, pair] += np.column_stack([-score, score])
        return wins + margins / (3 * (np.abs(margins) + 1))

    def log_odds(self, X: np.ndarray) -> np.ndarray:
        """Each class's worst margin against another, or 0: what probabilities are made from."""
        scores = self._margins(X)
        worst = np.zeros((len(scores), len(self.classes_)))
        for score, pair in zip(scores.T, self._pairs(), strict=True):
            worst[:, pair] = np.minimum(worst[:, pair], np.column_stack([-score, score]))
        return worst

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """`class_scores`; or for two classes, as scikit-learn expects, the second's margin."""
        margins = self._margins(X)
        return margins[:, 0] if len(self.classes_) == 2 else self.class_scores(X)

    def _margins(self, X: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, order="C", reset=False)
        return X.clip(*self.limits_) @ self.weights_.T + self.offsets_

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
