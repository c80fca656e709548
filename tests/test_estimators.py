import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.model_selection import cross_val_score
from sklearn.utils import estimator_checks

import synref_core as synref

ESTIMATORS = [
    public
    for public in (getattr(synref, name) for name in synref.__all__)
    if isinstance(public, type) and issubclass(public, BaseEstimator)
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_scikit_learns_checks(kind):
    # Those that take recordings or clips, not matrices, are spared the checks that feed them one.
    results = estimator_checks.check_estimator(kind())
    assert "passed" in {result["status"] for result in results}
    for check in ("no_attributes_set_in_init", "get_params_invariance", "set_params"):
        getattr(estimator_checks, f"check_{check}")(kind.__name__, kind())


def test_two_classes_have_an_area_under_the_curve():
    labels = np.array(["calm", "tense"] * 30)
    features = np.random.default_rng(0).normal(3 * (labels == "tense")[:, None], 1, (60, 4))
    assert cross_val_score(synref.BalancedSVM(), features, labels, scoring="roc_auc").min() > 0.95
