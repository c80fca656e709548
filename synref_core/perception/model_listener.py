"""A model that rates speech in the place of listeners."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from synref_core.corpus.traces import DIMENSIONS
from synref_core.errors import SynrefError
from synref_core.perception.raters import calibrate, fit_calibration

FAR = 4.0  # standard deviations from the training mean, beyond which a feature is held


class ModelListener(RegressorMixin, BaseEstimator):
    """Ridge regression from ComParE features to arousal and valence, calibrated like a rater.

    A regression shrinks toward the mean, which would crowd any speech into the middle of the
    plane. So its output is stretched until, on unseen speakers, it spreads as the scores do.
    """

    def fit(
        self, features: np.ndarray, scores: np.ndarray, speakers: Sequence[str]
    ) -> "ModelListener":
        folds = GroupKFold(min(5, len(set(speakers))))
        self.model_ = make_pipeline(
            StandardScaler(),
            FunctionTransformer(lambda z: z.clip(-FAR, FAR)),
            RidgeCV(np.logspace(2, 6, 9), alpha_per_target=True),
        )
        unseen = cross_val_predict(self.model_, features, scores, groups=speakers, cv=folds)
        self.calibration_ = pd.concat(
            fit_calibration(pd.DataFrame({name: unseen[:, i]}), pd.Series(scores[:, i]))
            for i, name in enumerate(DIMENSIONS)
        )
        if self.calibration_.isna().any(axis=None):
            raise SynrefError(
                "The model listener learnt nothing from the development speakers. Raise "
                "protocol.development_speakers, and check that their arousal and valence vary."
            )
        self.model_.fit(features, scores)
        return self

    def predict(self, features: np.ndarray, stretched: bool = True) -> pd.DataFrame:
        shrunk = pd.DataFrame(self.model_.predict(features), columns=DIMENSIONS)
        return calibrate(shrunk, self.calibration_).clip(-1, 1) if stretched else shrunk

    def unfamiliar(self, features: np.ndarray) -> np.ndarray:
        """The per cent of each row's features that lie far outside the training speech."""
        return 100 * (np.abs(self.model_[0].transform(features)) > FAR).mean(axis=1)
