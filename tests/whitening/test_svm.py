import numpy as np
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from synref_core.whitening.svm import BalancedSVM


@pytest.mark.parametrize("shares", [(0.8, 0.2), (0.5, 0.3, 0.2)])
@pytest.mark.parametrize("kernel_rows", [10, 4000], ids=["liblinear", "libsvm"])
def test_it_is_the_usual_pipeline(shares, kernel_rows, monkeypatch):
    monkeypatch.setattr("synref_core.whitening.svm.KERNEL_ROWS", kernel_rows)
    random = np.random.default_rng(0)
    codes = random.choice(len(shares), 600, p=shares)
    features = (random.normal(size=(600, 5)) + np.eye(5)[codes] * 2) * [1, 10, 1e3, 1e-3, 1] + 7
    labels = np.array(["a", "b", "c"])[codes]
    usual = make_pipeline(
        MinMaxScaler(), SMOTE(random_state=0), SVC(kernel="linear", break_ties=True)
    )
    ours, theirs = (
        model.fit(features[:300], labels[:300]).predict(features[300:])
        for model in (BalancedSVM(), usual)
    )
    assert np.mean(ours == theirs) > 0.99


@pytest.mark.parametrize("size", [1, 3])
def test_a_tiny_class_is_still_learnt(size):
    features = np.append(np.linspace(0, 1, 30), np.linspace(3, 4, size))[:, None]
    model = BalancedSVM().fit(features, ["low"] * 30 + ["high"] * size)
    assert model.predict([[0.5], [3.2]]).tolist() == ["low", "high"]


def test_a_wild_feature_does_not_decide():
    random = np.random.default_rng(0)
    codes = np.arange(100) % 2
    model = BalancedSVM().fit(random.normal(codes[:, None], 1, (100, 20)), codes)
    wild = np.zeros((20, 20)) + 1e9 * np.eye(20)
    assert not model.predict(wild).any()
