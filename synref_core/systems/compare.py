"""LB19's two systems: `baseline`, and `whitening` with aligned, rate and baseline features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from synref_core.corpus.utterance import Batch, map_utterances
from synref_core.defaults import FULL_BLOCKS
from synref_core.evaluation.classifier import BalancedSVM
from synref_core.evaluation.selection import TwoStepSelector
from synref_core.features.extract import Method, baseline_features, corpus_features
from synref_core.features.neutral import shipped_prior
from synref_core.reference.voices import family
from synref_core.settings.method import Selection, Whitening
from synref_core.systems.system import Setup


def default_method(setup: Setup) -> Method:
    """LB19's settings, with the global covariance that the package ships."""
    whitening = Whitening()
    warp = setup.warp or "waveform"
    return Method(family(setup.voices), warp, shipped_prior(whitening), whitening.alpha)


def describe_baseline(table: pd.DataFrame, _: Setup) -> Batch[np.ndarray]:
    return map_utterances(baseline_features, table, label="Features")


def describe_whitening(table: pd.DataFrame, setup: Setup) -> Batch[np.ndarray]:
    batch = corpus_features(table, default_method(setup), FULL_BLOCKS)
    joined = [np.concatenate([row[block] for block in FULL_BLOCKS]) for row in batch.values]
    return Batch(batch.table, joined, batch.excluded)


class SelectedSVM(ClassifierMixin, BaseEstimator):
    """Two-step selection and the balanced SVM, both fitted on the training speakers."""

    def __init__(self, selection: Selection | None = None, c: float = 1.0, seed: int = 0) -> None:
        self.selection = selection
        self.c = c
        self.seed = seed

    def fit(self, X: Sequence[np.ndarray], y: Any, speakers: Any) -> Self:
        features, labels = np.asarray(X), np.asarray(y, str)
        selector = TwoStepSelector(**(self.selection or Selection()).model_dump(), c=self.c)
        self.selected_ = selector.fit(features, labels, speakers).selected_
        self.svm_ = BalancedSVM(self.c, self.seed).fit(features[:, self.selected_], labels)
        self.classes_ = self.svm_.classes_
        return self

    def decision_function(self, X: Sequence[np.ndarray]) -> np.ndarray:
        return self.svm_.class_scores(np.asarray(X)[:, self.selected_])

    def predict(self, X: Sequence[np.ndarray]) -> np.ndarray:
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def to_arrays(self) -> dict[str, np.ndarray]:
        svm = {"weights": self.svm_.weights_, "offsets": self.svm_.offsets_}
        svm["limits"] = self.svm_.limits_
        return {"classes": self.classes_, "selected": self.selected_, **svm}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        model = cls()
        model.classes_, model.selected_ = arrays["classes"], arrays["selected"]
        model.svm_ = svm = BalancedSVM()
        svm.classes_, svm.weights_, svm.offsets_ = (
            model.classes_,
            arrays["weights"],
            arrays["offsets"],
        )
        svm.limits_ = arrays["limits"]
        return model
