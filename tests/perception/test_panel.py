import numpy as np
import pandas as pd
import pytest

from synref_core.corpus.audio import write_audio
from synref_core.corpus.utterance import make_table
from synref_core.errors import SynrefError
from synref_core.perception.design import CONDITIONS, assign_listeners, lay_out
from synref_core.perception.panel import analyse, corpus_traces, summarise
from synref_core.report.perception import raters_table
from synref_core.settings import Perception, Regions
from synref_core.simulation.raters import plant_raters, planted_emotion, simulate_traces

SETTINGS = Perception(listeners=4, sessions=4)
LAG_LIMITS = SETTINGS.max_lag, SETTINGS.default_lag


@pytest.fixture(scope="module")
def turns():
    rng = np.random.default_rng(0)
    plan = pd.DataFrame(rng.uniform(-0.6, 0.6, (160, 2)), columns=["arousal", "valence"])
    plan = plan.assign(id=plan.index, session=plan.index // 40, seconds=rng.uniform(1.5, 4, 160))
    plan = plan.assign(speaker=plan["session"], level=20 * plan["arousal"] - 30)
    return lay_out(plan.merge(pd.Series(CONDITIONS, name="condition"), "cross"), SETTINGS)


@pytest.fixture(scope="module")
def planted(turns):
    return plant_raters(assign_listeners(turns, SETTINGS, 0), 0)


@pytest.fixture(scope="module")
def panel(turns, planted):
    traces = simulate_traces(turns, assign_listeners(turns, SETTINGS, 0), planted, 0)
    return analyse(turns, traces, *LAG_LIMITS)


def test_planted_lag_bias_and_gain_are_recovered(panel, planted):
    errors = (panel.raters[["lag", "bias", "gain"]] - planted).abs().max()
    assert (errors < pd.Series({"lag": 0.2, "bias": 0.05, "gain": 0.15})).all()


def test_each_correction_raises_agreement(panel):
    alphas = panel.agreement().map(lambda alpha: alpha.value)
    assert (np.diff(alphas) > 0).all()
    assert (alphas["calibrated"] > 0.85).all()


def test_the_planted_emotion_is_recovered_only_after_correction(panel):
    def share(scores):
        return summarise(scores, Regions())["region_5_share"]["natural"].value

    # Two raters, who each mishear by 0.1, leave an error of about 0.07.
    truth, dimensions = planted_emotion(panel.turns), ["arousal", "valence"]
    assert ((panel.scores()[dimensions] - truth[dimensions]).std() < 0.09).all()
    assert abs(share(panel.scores()) - share(truth)) < 10
    assert share(panel.scores("as traced")) > share(truth) + 15


def test_a_rater_who_never_moves_is_named_and_left_out(panel):
    still = panel.traces["rater"] == "L01"
    traces = panel.traces.assign(value=panel.traces["value"] * ~still)
    found = analyse(panel.turns, traces, *LAG_LIMITS)
    assert "left out" in raters_table(found)["note"]["arousal", "L01"]
    expected = analyse(panel.turns, traces[~still], *LAG_LIMITS)
    pd.testing.assert_frame_equal(found.scores(), expected.scores())


def test_traces_of_other_dimensions_alone_are_refused(panel):
    with pytest.raises(SynrefError, match="arousal or valence"):
        analyse(panel.turns, panel.traces.assign(dimension="power"), *LAG_LIMITS)


def test_a_corpus_s_own_raters_are_timed_by_loudness(panel, planted, tmp_path):
    turns = panel.turns.query("condition == 'natural' and session == 1")
    samples = np.random.default_rng(0).normal(0, 1, int(turns["end"].max() + 1) * 16_000)
    for start, end, level in turns[["start", "end", "level"]].to_numpy():
        samples[int(start * 16_000) : int(end * 16_000)] *= 10 ** (level / 20)
    path = str(tmp_path / "talk.wav")
    write_audio(path, samples)
    traces = panel.traces[panel.traces["stimulus"].isin(turns["stimulus"])].assign(path=path)
    table = make_table(turns[["id", "speaker", "start", "end"]].assign(path=path))
    raters = analyse(*corpus_traces(table, traces.drop(columns="stimulus")), *LAG_LIMITS).raters
    lags = raters["lag"]["arousal"]
    assert len(lags) > 1
    np.testing.assert_allclose(lags, planted["lag"]["arousal"][lags.index], atol=0.25)


def test_the_summary_of_a_case_worked_by_hand():
    rows = [("a", "aligned", 0.0, 0.1), ("b", "natural", 0.8, 0.0), ("a", "natural", 0.2, 0.0)]
    scores = pd.DataFrame(rows, columns=["speaker", "condition", "arousal", "valence"])
    summary = summarise(scores, Regions())
    assert list(summary.index) == ["natural", "aligned"]
    assert [cell.value for cell in summary.loc["natural"]] == pytest.approx([50, 0.5, 0, 0.3, 0])
    assert summary["region_5_share"]["natural"].interval == pytest.approx((0, 100), abs=1e-6)
