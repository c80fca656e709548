import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.perception.raters import RATE, hold_over_turns, rate_turns, resample


def test_uneven_repeated_and_unordered_times_are_interpolated():
    # The two values at 0.1 s average to 0.2; from there the line rises by 0.2 each 0.1 s.
    trace = resample(np.array([0.45, 0.1, 0.1]), np.array([0.9, 0.1, 0.3]))
    np.testing.assert_allclose(trace, [np.nan, 0.2, 0.4, 0.6, 0.8])


@given(st.lists(st.floats(0.01, 2), min_size=1, max_size=30))
def test_a_straight_line_survives_any_steps(steps):
    time = np.cumsum([0, *steps])
    trace = resample(time, time / 60)
    np.testing.assert_allclose(trace, np.arange(len(trace)) / RATE / 60, atol=1e-6)


def test_turns_hold_their_values_and_pauses_have_none():
    turns = pd.DataFrame({"start": [0.1, 0.4], "end": [0.3, 9.0]})
    held = hold_over_turns(turns, np.array([1, 2]), 6)
    np.testing.assert_array_equal(held, [np.nan, 1, 1, np.nan, 2, 2])


def test_each_rater_is_read_at_their_own_lag():
    # Both trace time / 10, so the turn [1, 3] gives 0.2 with no lag and 0.5 with 3 s.
    rows = [(rater, "a", "arousal", t, t / 10) for rater in ("quick", "slow") for t in (0, 10)]
    traces = pd.DataFrame(rows, columns=["rater", "stimulus", "dimension", "time", "value"])
    turns = pd.DataFrame({"stimulus": ["a", "unheard"], "start": 1.0, "end": 3.0})
    ratings = rate_turns(traces, turns, "arousal", {"quick": 0, "slow": 3})
    assert ratings.iloc[0].to_dict() == pytest.approx({"quick": 0.2, "slow": 0.5})
    assert ratings.iloc[1].isna().all()
