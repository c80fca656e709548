import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVC

from synref_core.whitening.selection import TwoStepSelector, information_gains, rank_features
from synref_core.whitening.wrapper import HeldOutFit, floating_search


def bits(labels):
    return entropy(np.unique(labels, return_counts=True)[1], base=2)


def mdl_bins(values, labels):
    """Fayyad and Irani's rule, written out plainly."""
    cuts = np.unique(values)[1:]
    if not len(cuts):
        return [labels]

    def after(cut):
        return sum(side.mean() * bits(labels[side]) for side in (values < cut, values >= cut))

    cut = min(cuts, key=lambda cut: round(after(cut), 9))
    sides = values < cut, values >= cut
    k_h = [len(set(part)) * bits(part) for part in (labels, *(labels[side] for side in sides))]
    cost = np.log2(len(cuts)) + np.log2(3 ** len(set(labels)) - 2) - (k_h[0] - k_h[1] - k_h[2])
    if bits(labels) - after(cut) <= max(cost / len(labels), 1e-12):
        return [labels]
    return [part for side in sides for part in mdl_bins(values[side], labels[side])]


def test_information_gain_follows_the_mdl_rule():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=90)
    features = (random.normal(size=(90, 12)) + labels[:, None] * np.linspace(0, 4, 12)).round(1)
    bins = [mdl_bins(column, labels) for column in features.T]
    gains = np.array([bits(labels) - sum(len(b) * bits(b) for b in one) / 90 for one in bins])
    splits = np.array([entropy(list(map(len, one)), base=2) or 1 for one in bins])
    assert {1, 2, 3} <= set(map(len, bins))
    np.testing.assert_allclose(information_gains(features, labels)[:, 0], gains, atol=1e-9)
    np.testing.assert_allclose(information_gains(features, labels)[:, 1], gains / splits, atol=1e-9)


def test_ties_at_zero_gain_go_by_the_best_cut_and_then_by_place():
    labels = np.array([0, 0, 0, 0, 1, 1, 1, 1])
    weak = [0, 1, 2, 5, 3, 4, 6, 7]
    features = np.column_stack([np.zeros(8), weak, np.zeros(8), labels])
    assert information_gains(features, labels)[:, 0].tolist() == [0, 0, 0, 1]
    assert rank_features(features, labels).tolist() == [3, 1, 0, 2]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_every_step_has_the_loss_of_refitting_without_each_speaker(n_classes):
    random = np.random.default_rng(1)
    features, labels = random.normal(size=(60, 6)), random.integers(n_classes, size=60)
    speakers = random.integers(4, size=60)
    sizes = np.bincount(labels)
    weights = sizes.max() / sizes[labels]

    def refitted(columns):
        loss = 0
        for train, test in LeaveOneGroupOut().split(features, groups=speakers):
            for positive in range(1 if n_classes == 2 else n_classes):
                target = np.where(labels == positive, 1, -1)
                fit = Ridge(1).fit(features[train][:, columns], target[train], weights[train])
                margins = target[test] * fit.predict(features[test][:, columns])
                loss += weights[test] @ np.maximum(1 - margins, 0) ** 2
        return loss / 60

    fit = HeldOutFit(features, labels, speakers)
    for feature in (0, 3, 4, 5, 3):
        fit.switch(feature)
    expected = [refitted(sorted({0, 4, 5} ^ {feature})) for feature in range(6)]
    np.testing.assert_allclose(fit.losses(np.arange(6)), expected, rtol=1e-4)


def test_the_search_finds_features_that_only_work_together():
    random = np.random.default_rng(0)
    parts = random.normal(size=(2000, 3))
    labels = parts.sum(axis=1) > 0
    blurred_sum = parts.sum(axis=1) + random.normal(0, 1.5, 2000)  # the best single feature
    features = np.column_stack([blurred_sum, parts, random.normal(size=(2000, 3))])
    speakers = np.arange(2000) % 5
    assert floating_search(features, labels, speakers, 1).tolist() == [0]
    assert {1, 2, 3} <= set(floating_search(features, labels, speakers, 4))


def test_our_features_serve_unseen_speakers_as_well_as_a_plain_svm_wrappers():
    ours, plain = [], []
    for seed in range(3):
        random = np.random.default_rng(seed)
        speakers, labels = np.arange(1440) // 60, random.integers(2, size=1440)
        features = random.normal(size=(1440, 24)) + random.normal(0, 0.4, (24, 24))[speakers]
        features = minmax_scale(features + labels[:, None] * np.linspace(-1, 1, 24).clip(0))
        known = speakers < 4
        folds = list(LeaveOneGroupOut().split(features[known], groups=speakers[known]))
        wrapper = SequentialFeatureSelector(
            SVC(kernel="linear"), n_features_to_select=5, cv=folds, scoring="balanced_accuracy"
        )
        for scores, selector in [
            (plain, wrapper.fit(features[known], labels[known])),
            (ours, TwoStepSelector(24, 5).fit(features[known], labels[known], speakers[known])),
        ]:
            chosen = selector.transform(features)
            svm = SVC(kernel="linear").fit(chosen[known], labels[known])
            scores.append(svm.score(chosen[~known], labels[~known]))
    assert np.mean(ours) >= np.mean(plain) - 0.005
    assert np.mean(ours) > 0.72
