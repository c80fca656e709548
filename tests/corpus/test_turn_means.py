import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.corpus.traces import turn_means
from synref_core.settings import Lags


def trace(rater, time, value, dimension="arousal"):
    return pd.DataFrame(
        {"path": "a", "rater": rater, "dimension": dimension, "time": time, "value": value}
    )


def turns(*spans):
    return pd.DataFrame(spans, columns=["start", "end"]).assign(path="a")


def test_turn_means_shift_by_the_lag_and_weigh_raters_equally():
    # seconds   0    2    4    6    8
    # rater 1   0 ....... rises ... 0.8    over 3 to 5: 0.4; over 7 to 8: 0.75
    # rater 2   -0.2 ..... -0.2|           stops at 5, and has many more points
    traces = pd.concat([trace("1", [0, 8], [0, 0.8]), trace("2", np.linspace(0, 5, 99), -0.2)])
    means = turn_means(turns((1, 3), (5, 7), (7, 9)), traces, lag=2)
    np.testing.assert_allclose(means["arousal"], [0.1, 0.75, np.nan])
    assert means["valence"].isna().all()


def test_each_dimension_may_have_its_own_lag():
    traces = pd.concat(trace("1", [0, 10], [0, 1], name) for name in ("arousal", "valence"))
    means = turn_means(turns((0, 2)), traces, Lags(arousal=1, valence=4))
    np.testing.assert_allclose(means, [[0.2, 0.5]])


@given(times=st.lists(st.floats(0, 10), max_size=30), start=st.floats(0, 5), lag=st.floats(0, 3))
def test_uneven_steps_do_not_bias_the_mean(times, start, lag):
    time = np.array([10, *times, 0])
    mean = turn_means(turns((start, start + 2)), trace("1", time, time / 10), lag)["arousal"][0]
    assert mean == pytest.approx((start + lag + 1) / 10)
