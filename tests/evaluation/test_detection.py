import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, zscore
from sklearn.metrics import roc_curve

from synref_core.evaluation.detection import (
    AVERAGE,
    class_eers,
    det_points,
    eer,
    mean_eer,
    relative_improvement,
    subsystems,
    t_norm,
)
from synref_core.evaluation.intervals import Estimate
from synref_core.evaluation.metrics import score


def roc_eer(scores, targets, weights=None):
    alarms, hits, _ = roc_curve(targets, scores, sample_weight=weights)
    return 100 * np.interp(1, alarms + hits, alarms)


@pytest.mark.parametrize(
    ("targets", "others", "expected"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 100),
        ([1, 1], [1, 1, 1], 50),
        ([2, 5, 6, 7], [0, 1, 3, 4], 25),  # a threshold of 3.5 makes one error of each kind
        ([2, 5, 6, 7, np.nan], [0, 1, 3, 4, np.nan], 25),
    ],
)
def test_eer_on_cases_solved_by_hand(targets, others, expected):
    wanted = np.arange(len(targets + others)) < len(targets)
    assert mean_eer(np.c_[targets + others], np.c_[wanted]) == pytest.approx(expected)


def test_eer_of_two_gaussians_is_the_tail_beyond_their_midpoint():
    targets = np.arange(100_000)[:, None] % 4 == 0
    scores = np.random.default_rng(0).normal(2.0 * targets)
    assert mean_eer(scores, targets) == pytest.approx(100 * norm.sf(1), abs=0.4)


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans(), st.integers(0, 3)), max_size=40))
def test_every_omission_agrees_with_scikit_learns_weighted_roc(rows):
    rows += [(4 + speaker, target, speaker) for speaker in range(4) for target in (0, 1)]
    scores, targets, speakers = np.array(rows).T
    found = {"speaker": speakers, "truth": np.where(targets, "sad", ""), "score:sad": scores}
    expected = [roc_eer(scores, targets, 1.0 * (speakers != gone)) for gone in range(-1, 4)]
    rate = eer(pd.DataFrame(found))
    assert rate.value == pytest.approx(expected[0])
    assert sorted(rate.omissions["speaker"].values) == pytest.approx(sorted(expected[1:]))


def test_a_class_without_targets_or_without_a_detector_has_no_eer():
    found = pd.DataFrame({"speaker": list("ab"), "truth": ["sad", "rare"]})
    assert np.isnan(eer(found))
    rates = class_eers(found.assign(**{"score:sad": [1, 0], "score:calm": [1, 0]}))
    assert {name: rate.value for name, rate in rates.items()} == {"sad": 0, AVERAGE: 0}


def test_subsystems_are_scored_as_systems():
    columns = {"right:x": [1, 0], "right:y": [0, 1], "half:x": [1, 0], "half:y": [1, 0]}
    found = pd.DataFrame({"speaker": "a", "truth": list("xy"), "score:x": 9} | columns)
    rates = score(subsystems(found, ["right", "half"]), eer)
    assert {name: rate.value for name, rate in rates.items()} == {"right": 0, "half": 50}


def test_det_points():
    alarms, misses = det_points(np.arange(4.0), np.array([False, True, False, True]))
    assert list(zip(alarms, misses, strict=True)) == [
        (1, 0), (0.5, 0), (0.5, 0.5), (0, 0.5), (0, 1), (0, 1)
    ]  # fmt: skip


def test_t_norm_standardises_over_the_cohort():
    scores = np.random.default_rng(0).normal(size=(5, 3, 4))
    scores[:, 1, 2] = np.nan
    assert np.allclose(t_norm(scores), zscore(scores, 2, nan_policy="omit"), equal_nan=True)
    whole = zscore(scores.reshape(5, 12), 1, nan_policy="omit")
    assert np.allclose(t_norm(scores, (1, 2)).reshape(5, 12), whole, equal_nan=True)


def test_t_norm_of_small_or_flat_cohorts():
    nan = np.nan
    normed = t_norm(np.array([[1, 7, nan], [2, nan, nan], [3, 3, 3]]))
    np.testing.assert_array_equal(normed, [[-3, 3, nan], [nan, nan, nan], [0, 0, 0]])


def test_nothing_improves_on_a_rate_of_zero():
    assert relative_improvement(Estimate(20), Estimate(15)).value == 25
    assert np.isnan(relative_improvement(Estimate(0), Estimate(5)).value)
