import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from synref_core.perception.raters import LagCurve, choose_lags, lag_curve, mutual_information


def turns_and_signal(seed=0, n=60):
    """Turns of 1 to 4 s with pauses of 1 s, and their scores at 10 Hz."""
    rng = np.random.default_rng(seed)
    lengths, scores = rng.integers(10, 40, n), rng.uniform(-1, 1, n)
    ends = np.cumsum(lengths + 10)
    parts = [np.r_[np.zeros(10), np.full(k, x)] for k, x in zip(lengths, scores, strict=True)]
    turns = pd.DataFrame({"stimulus": "a", "start": (ends - lengths) / 10, "end": ends / 10})
    return turns.assign(score=scores), np.concatenate(parts)


def curve_of(trace, turns):
    return lag_curve({"a": trace}, turns, turns["score"], max_lag=6)


def test_mutual_information_matches_the_textbook_and_scikit_learn():
    assert mutual_information(np.array([[5, 0], [0, 5]])) == pytest.approx(1)
    assert mutual_information(np.array([[1, 2], [2, 4]])) == pytest.approx(0, abs=1e-12)
    counts = np.random.default_rng(0).integers(0, 9, (4, 6))
    expected = mutual_info_score(None, None, contingency=counts) / np.log(2)
    assert mutual_information(counts) == pytest.approx(expected)


@settings(max_examples=15)
@given(st.integers(0, 59), st.sampled_from([np.positive, np.negative, np.abs]))
def test_a_delay_is_found_whatever_the_shape_of_the_response(delay, response):
    turns, signal = turns_and_signal()
    trace = np.r_[np.zeros(delay), response(signal)]
    curve = curve_of(trace + np.random.default_rng(1).normal(0, 0.1, len(trace)), turns)
    assert curve.clear
    assert curve.peak == pytest.approx(delay / 10)


def test_traces_of_other_speech_rarely_show_a_lag():
    turns, _ = turns_and_signal()
    assert sum(curve_of(turns_and_signal(seed)[1], turns).clear for seed in range(1, 41)) <= 5


def test_no_lag_is_claimed_for_a_still_hand_an_unheard_stimulus_or_a_peak_out_of_range():
    turns, signal = turns_and_signal()
    assert not curve_of(np.zeros(len(signal)), turns).clear
    assert not lag_curve({"other": signal}, turns, turns["score"], 6).clear
    assert not curve_of(np.r_[np.zeros(65), signal], turns).clear


def test_an_unclear_rater_borrows_the_median_lag_or_the_default():
    def peaking(at, chance=0.1):
        return LagCurve(np.eye(61)[at], chance)

    curves = {"a": peaking(10), "b": peaking(30), "c": peaking(55, chance=2)}
    assert choose_lags(curves, 4.0) == {"a": 1, "b": 3, "c": 2}
    assert choose_lags({"c": curves["c"]}, 4.0) == {"c": 4}
