import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.corpus.traces import read_traces, turn_means
from synref_core.errors import SynrefError
from synref_core.settings.corpus import Lags


def trace(rater, time, value, dimension="arousal"):
    return pd.DataFrame(
        {"path": "a", "rater": rater, "dimension": dimension, "time": time, "value": value}
    )


def turns(*spans):
    return pd.DataFrame(spans, columns=["start", "end"]).assign(path="a")


def test_a_feeltrace_file_is_described_by_its_name(tmp_path):
    (tmp_path / "R3S12TUCPo2DA.txt").write_bytes(b"0.02 0.5\r\n\r\n0.04  -0.25 \r\n")
    (tmp_path / "R3S12TUCPo2DAn.txt").write_text("0.02 1\n")
    assert read_traces(tmp_path).to_numpy().tolist() == [
        ["R3", "S12TUCPo2", "An", 0.02, 1],
        ["R3", "S12TUCPo2", "arousal", 0.02, 0.5],
        ["R3", "S12TUCPo2", "arousal", 0.04, -0.25],
    ]


def test_long_and_wide_tables_agree(tmp_path):
    (tmp_path / "wide.csv").write_text(
        "Rater;Stimulus;Time;Valence;Arousal;kind\n007;a;1500;9;3,0;x\n007;a;40;5;;x\n"
    )
    (tmp_path / "long.csv").write_text(
        "rater,file,dimension,time,value,kind\n"
        "007,a,Activation,1.5,-0.5,x\n007,a,valence,0.04,0,x\n007,a,valence,1.5,1,x\n"
    )
    wide = read_traces(tmp_path / "wide.csv", scale=(1, 9), time_unit="ms")
    pd.testing.assert_frame_equal(wide, read_traces(tmp_path / "long.csv"))
    assert wide.iloc[0].tolist() == ["007", "a", "arousal", 1.5, -0.5, "x"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,arousal\n0,0\n1,5\n", "row 3: '5' is outside the scale"),
        ("time,arousal\n0,high\n", "row 2: 'high' is not a number"),
        ("time,arousal\n,0.5\n", "row 2: '' is not a time"),
        ("time,arousal\n0,0,5\n", "row 2: '5' stands under no header"),
        ("time,arousal\n90000,0\n", "time unit"),
        ("time,value\n0,0\n", "needs `dimension`"),
        ("time,arousal,rater\n0,0,\n", "no rater"),
    ],
)
def test_faults_name_their_row(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(SynrefError, match=message):
        read_traces(tmp_path / "t.csv")


def test_real_joystick_traces(data):
    path = data / "ceap-360vr" / "traces.csv"
    if not path.exists():
        pytest.skip("needs ceap-360vr/traces.csv")
    means = read_traces(path, scale=(1, 9)).groupby("dimension")["value"].mean()
    np.testing.assert_allclose(means, (pd.read_csv(path)[["arousal", "valence"]].mean() - 5) / 4)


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
