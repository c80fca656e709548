import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.evaluation.calibration import (
    calibration_error,
    fit_sharpness,
    leads,
    to_probabilities,
)
from synref_core.evaluation.splitters import SpeakerFolds
from synref_core.evaluation.validation import cross_validate
from synref_core.systems.kernel import GAMMA, KernelClassifier, KernelRegressor
from synref_core.whitening.svm import BalancedSVM

RANDOM = np.random.default_rng(0)
N, FOLDS = 1200, SpeakerFolds(3)
CODES = RANDOM.choice(3, N, p=[0.5, 0.3, 0.2])
TABLE = pd.DataFrame({"id": np.arange(N).astype(str), "speaker": (np.arange(N) // 40).astype(str)})
X = RANDOM.normal(0, 0.3, (N, 6)) + RANDOM.normal(0, 0.15, (30, 6)).repeat(40, axis=0)
X[np.arange(N), CODES] += 0.5
BLOCKS, LABELS = Blocks(TABLE, {"x": np.tile(X, 3) / 2}), np.array(["a", "b", "c"])[CODES]


def test_a_known_temperature_is_found():
    random = np.random.default_rng(1)
    scores = random.normal(0, 0.01, (20_000, 4))
    true = softmax(150 * scores, axis=1)
    truth = (true.cumsum(axis=1) < random.random((len(true), 1))).sum(axis=1)
    behind = leads(scores, scores.argmax(axis=1))
    assert np.abs(to_probabilities(behind, fit_sharpness(behind, truth)) - true).max() < 0.03


def test_a_few_right_answers_give_no_certainty():
    behind = leads(np.eye(2)[[0, 1, 0, 1]], np.array([0, 1, 0, 1]))
    found = to_probabilities(behind, fit_sharpness(behind, np.array([0, 1, 0, 1])))
    assert found.max() == pytest.approx(5 / 6, abs=1e-3)  # Laplace's rule


@pytest.mark.parametrize(
    "last", [KernelClassifier(), BalancedSVM(), GaussianNB(), KNeighborsClassifier(2)], ids=repr
)
def test_probabilities_are_calibrated_and_change_no_prediction(last):
    system = make_pipeline(Pick("x"), last)
    found = cross_validate(system, BLOCKS, LABELS, FOLDS, probabilities=True)
    plain, p = cross_validate(system, BLOCKS, LABELS, FOLDS), found.filter(like="p:")
    pd.testing.assert_frame_equal(found[plain.columns], plain)
    assert (p.idxmax(axis=1) == "p:" + found["predicted"]).all() and np.allclose(p.sum(axis=1), 1)
    assert calibration_error(p.max(axis=1), found["truth"] == found["predicted"]) < 0.06


def test_a_class_that_was_never_learnt_has_no_probability():
    labels = np.where(TABLE["speaker"] == "0", "d", LABELS)
    system = make_pipeline(Pick("x"), BalancedSVM())
    found = cross_validate(system, BLOCKS, labels, FOLDS, probabilities=True)
    assert (found["p:d"][found["truth"] == "d"] == 0).all()
    assert np.allclose(found.filter(like="p:").sum(axis=1), 1)


@pytest.mark.parametrize("linear", [False, True])
def test_ratings_are_ridge_stretched_to_their_own_spread(linear):
    y = 50 + 20 * (X[:, 0] + np.random.default_rng(2).normal(0, 0.3, N))
    ours = KernelRegressor(linear).fit(X[:600], y[:600], TABLE["speaker"][:600])
    theirs = (
        Ridge(ours.penalty_) if linear else KernelRidge(ours.penalty_, kernel="rbf", gamma=GAMMA)
    )
    theirs.fit(X[:600], y[:600] - y[:600].mean())
    assert np.corrcoef(ours.predict(X[600:]), theirs.predict(X[600:]))[0, 1] > 0.999

    y[::7] = np.nan
    found = cross_validate(make_pipeline(Pick("x"), KernelRegressor(linear)), BLOCKS, y, FOLDS)
    assert found["truth"].tolist() == y[~np.isnan(y)].tolist()
    assert found["predicted"].std() == pytest.approx(found["truth"].std(), rel=0.08)
    assert found["predicted"].mean() == pytest.approx(found["truth"].mean(), abs=1)
