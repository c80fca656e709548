import numpy as np
import pandas as pd
import pytest

from synref_core.corpus.tables import write_csv
from synref_core.evaluation.intervals import Estimate, mean_over_speakers
from synref_core.evaluation.verdicts import claims_table, evidence, verdict
from synref_core.report.tables import table_html, table_latex
from synref_core.study.paper import Record


@pytest.mark.parametrize(
    ("test", "low", "high", "expected"),
    [
        ("above_zero", 0.1, 3, "supported"),
        ("above_zero", 0, 3, "inconclusive"),
        ("above_zero", -3, -0.1, "contradicted"),
        ("no_difference", -1.9, 1.9, "supported"),
        ("no_difference", -1, 2.5, "inconclusive"),
        ("no_difference", -5, -2.1, "contradicted"),
    ],
)
def test_verdicts(test, low, high, expected):
    assert verdict(test, low, high) == expected


@pytest.mark.parametrize(("simulated", "expected"), [(False, "supported"), (True, "not tested")])
def test_only_real_speech_with_evidence_gives_a_verdict(simulated, expected):
    gain = Estimate(np.random.default_rng(0).normal(5, 1, 2001), n=100)
    found = {
        "04_whitening": Record(study={}, claims={"full_arousal": evidence(gain, "above_zero")})
    }
    verdicts = claims_table(found, simulated).set_index("id")["verdict"]
    assert verdicts["full_arousal"] == expected
    assert set(verdicts.drop("full_arousal")) == {"not tested"}


@pytest.mark.parametrize(("speakers", "expected"), [(4, "inconclusive"), (6, "supported")])
def test_a_handful_of_speakers_bear_no_verdict(speakers, expected):
    gain = mean_over_speakers(np.random.default_rng(0).random(speakers), range(speakers))
    found = evidence(gain, "above_zero")
    assert verdict("above_zero", found["ci_low"], found["ci_high"]) == expected


def test_text_stays_text(tmp_path):
    write_csv(
        pd.DataFrame({"=a": ["=1+1", "-x", "@y", "-1.5 [-2.0, 1.0]", "ok"]}), tmp_path / "t.csv"
    )
    saved = pd.read_csv(tmp_path / "t.csv")
    assert saved["'=a"].tolist() == ["'=1+1", "'-x", "'@y", "-1.5 [-2.0, 1.0]", "ok"]
    assert "<script>" not in table_html("<script>", ["<script>"], [["<script>"]])
    assert r"\input" not in table_latex(r"\input", [r"\input"], [[r"\input"]])
