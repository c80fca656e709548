import numpy as np
import pandas as pd
import pytest
from scipy import stats

from synref_core.corpus.tables import write_csv
from synref_core.evaluation.intervals import mean_over_speakers
from synref_core.evaluation.verdicts import claims_table, claims_text, evidence, holm, listed_claims
from synref_core.report.tables import table_html, table_latex
from synref_core.study.paper import Record


def around(mean, error=1.0, speakers=30):
    """An estimate with exactly this mean and standard error."""
    values = stats.zscore(np.arange(speakers), ddof=1) * error * np.sqrt(speakers)
    return mean_over_speakers(mean + values, range(speakers))


def judged(simulated=False, **estimates):
    tests = listed_claims("04_whitening")["test"]
    claims = {name: evidence(one, tests[name]) for name, one in estimates.items()}
    records = {"04_whitening": Record(study={}, claims=claims)}
    return claims_table(records, simulated).set_index("id")


@pytest.mark.parametrize(
    ("claim", "estimate", "expected"),
    [
        ("adds_arousal", around(5), "supported"),
        ("adds_arousal", around(-5), "contradicted"),
        ("adds_arousal", around(2.5), "inconclusive"),  # clear of zero, but one claim of twelve
        ("adds_arousal", around(-2.5), "inconclusive"),
        ("adds_arousal", around(50, speakers=4), "inconclusive"),
        ("adds_arousal", around(5, error=0), "inconclusive"),
        ("alone_arousal", around(0, 0.3), "supported"),
        ("alone_arousal", around(1.5), "inconclusive"),
        ("alone_arousal", around(-7), "contradicted"),
    ],
)
def test_verdicts_are_two_sided_and_allow_for_the_number_of_claims(claim, estimate, expected):
    assert judged(**{claim: estimate}).at[claim, "verdict"] == expected


def test_a_primary_claim_is_corrected_for_the_primary_ones_alone():
    row = judged(full_arousal=around(2.5), full_new_sentences_arousal=around(3)).loc["full_arousal"]
    assert row["primary"] and row["verdict"] == "supported"
    assert row["p_holm"] == pytest.approx(2 * 2 * stats.t.sf(2.5, 29))


@pytest.mark.parametrize("control", [{}, {"full_new_sentences_arousal": around(1)}])
def test_a_gain_needs_its_control_with_sentences_held_out(control):
    assert judged(full_arousal=around(9), **control).at["full_arousal", "verdict"] == "inconclusive"


@pytest.mark.parametrize(("mean", "expected"), [(0, "smaller"), (2, ""), (6, "larger")])
def test_an_interval_that_leaves_out_the_published_size_says_so(mean, expected):
    table = judged(full_arousal=around(mean))  # LB19 gain 2.73
    assert table.at["full_arousal", "against_published"].partition(" ")[0] == expected
    assert expected in claims_text(table).at["full_arousal", "verdict"]


def test_simulated_speech_gives_no_verdict():
    assert set(judged(True, adds_arousal=around(5))["verdict"]) == {"not tested"}


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def test_text_stays_text(tmp_path):
    write_csv(
        pd.DataFrame({"=a": ["=1+1", "-x", "@y", "-1.5 [-2.0, 1.0]", "ok"]}), tmp_path / "t.csv"
    )
    saved = pd.read_csv(tmp_path / "t.csv")
    assert saved["'=a"].tolist() == ["'=1+1", "'-x", "'@y", "-1.5 [-2.0, 1.0]", "ok"]
    assert "<script>" not in table_html("<script>", ["<script>"], [["<script>"]])
    assert r"\input" not in table_latex(r"\input", [r"\input"], [[r"\input"]])
