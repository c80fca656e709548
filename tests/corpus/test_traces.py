import numpy as np
import pandas as pd
import pytest

from synref_core.corpus.traces import read_traces
from synref_core.errors import SynrefError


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
