import numpy as np
import pytest
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

from synref_core.supervectors.fusion import detect, train_detectors


def test_the_weights_hold_the_scaling_and_an_empty_detector_is_nan():
    wanted = np.arange(200) % 4 == 0
    features = np.random.default_rng(0).normal(wanted[:, None], size=(200, 4)) * [1, 10, 0.1, 5] + 7
    targets = np.column_stack([wanted, np.zeros(200, bool), np.ones(200, bool)])
    scores = detect(train_detectors(features, targets, 0.5), features)
    standard = scale(features) / 2
    svm = LinearSVC(C=0.5, class_weight="balanced").fit(standard, wanted)
    expected = svm.decision_function(standard)
    assert scores[:, 0] == pytest.approx(expected / expected.std(), abs=0.01)
    assert np.isnan(scores[:, 1:]).all()


def test_a_wild_feature_counts_as_just_outside_its_range():
    features = np.random.default_rng(0).normal(size=(50, 3))
    detectors = train_detectors(features, features[:, :1] > 0, 1)
    limit = features[:, 0].max() + np.ptp(features[:, 0]) / 4
    wild, edge = (detect(detectors, np.array([[x, 0, 0]])) for x in (1e9, limit))
    assert wild == edge
