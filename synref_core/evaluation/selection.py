"""LB19's two steps of feature selection, as a scikit-learn transformer."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.preprocessing import minmax_scale
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from synref_core.evaluation.information import rank_features
from synref_core.evaluation.wrapper import floating_search


class TwoStepSelector(SelectorMixin, BaseEstimator):
    """Keep the `shortlist` most informative features, and let a wrapper pick `features` of them."""

    def __init__(
        self,
        shortlist: int = 1000,
        features: int = 150,
        criterion: str = "information_gain",
        c: float = 1.0,
    ) -> None:
        self.shortlist = shortlist
        self.features = features
        self.criterion = criterion
        self.c = c

    def fit(self, X: np.ndarray, y: np.ndarray, speakers: np.ndarray | None = None) -> Self:
        """The wrapper judges features on one of `speakers` at a time, held out."""
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        if speakers is None or len(set(speakers)) < 2:  # no speaker to hold out, so hold out rows
            speakers = np.arange(len(y)) % 5
        listed = rank_features(X, y, self.criterion == "gain_ratio")[: self.shortlist]
        scaled = minmax_scale(X[:, listed].astype(float))
        centred, speakers = scaled - scaled.mean(axis=0), np.asarray(speakers)
        picked = floating_search(centred, y, speakers, self.features, self.c)
        self.selected_ = np.sort(listed[picked])
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
