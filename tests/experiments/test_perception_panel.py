from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from synref_core.corpus.audio import write_audio
from synref_core.corpus.utterance import Corpus, make_table
from synref_core.evaluation.verdicts import listed_claims
from synref_core.experiments import perception, perception_panel, perception_tables
from synref_core.perception.design import CONDITIONS, assign_listeners, lay_out
from synref_core.settings import Perception, Regions
from synref_core.simulation.raters import plant_raters, planted_emotion, simulate_traces

SETTINGS = Perception(listeners=4, sessions=4)


@pytest.fixture(scope="module")
def panel():
    rng = np.random.default_rng(0)
    plan = pd.DataFrame(rng.uniform(-0.6, 0.6, (160, 2)), columns=["arousal", "valence"])
    plan = plan.assign(id=plan.index, session=plan.index // 40, seconds=rng.uniform(1.5, 4, 160))
    plan = plan.assign(speaker=plan["session"], level=20 * plan["arousal"] - 30)
    turns = lay_out(plan.merge(pd.Series(CONDITIONS, name="condition"), "cross"), SETTINGS)
    passes = assign_listeners(turns, SETTINGS, 0)
    planted = plant_raters(passes, 0)
    return perception_panel.Panel(turns, simulate_traces(turns, passes, planted, 0), planted)


@pytest.fixture(scope="module")
def analysis(panel):
    return perception_panel.analyse(panel, SETTINGS)


def test_planted_lag_bias_and_gain_are_recovered(panel, analysis):
    errors = (analysis.raters[["lag", "bias", "gain"]] - panel.planted).abs().max()
    assert (errors < pd.Series({"lag": 0.2, "bias": 0.05, "gain": 0.15})).all()


def test_each_correction_raises_agreement(analysis):
    alphas = perception_panel.agreement(analysis).map(lambda alpha: alpha.value)
    assert (np.diff(alphas) > 0).all()
    assert (alphas["calibrated"] > 0.85).all()


def test_only_simulated_raters_are_scored_on_what_was_planted(panel, analysis):
    scores = perception_tables.rater_scores(analysis, "them")
    errors = (analysis.raters["lag"] - panel.planted["lag"]).abs()
    assert scores["arousal", "them", "lag_error"].value == pytest.approx(errors["arousal"].mean())
    unplanted = replace(analysis, panel=replace(panel, planted=None))
    metrics = {metric for *_, metric in perception_tables.rater_scores(unplanted, "them")}
    assert metrics == {f"alpha, {stage}" for stage in perception_panel.STAGES}


def test_the_planted_emotion_is_recovered_only_after_correction(panel, analysis):
    # Two raters, who each mishear by 0.1, leave an error of about 0.07.
    truth = planted_emotion(panel.turns)[["arousal", "valence"]]
    assert ((analysis.scores()[truth.columns] - truth).std() < 0.09).all()
    shares = perception_panel.shares_by_stage(analysis, Regions()).map(lambda share: share.value)
    assert (shares["calibrated"] - shares["planted"]).abs()["natural"] < 10
    assert shares["as traced"]["natural"] > shares["planted"]["natural"] + 15


def test_every_listed_claim_gets_evidence_in_the_planted_direction(analysis):
    claims = perception.listener_claims(analysis.scores(), Regions())
    assert set(claims) == set(listed_claims("03_perceptual_traces").index)
    assert abs(claims.pop("heard_synthetic_calm").value) < 3  # none was planted
    assert all(claim.interval[0] > 0 for claim in claims.values())


def test_a_rater_who_never_moves_is_named_and_left_out(panel):
    still = panel.traces["rater"] == "L01"
    moved, with_still = (
        panel.traces[~still],
        panel.traces.assign(value=panel.traces["value"] * ~still),
    )
    found, expected = (
        perception_panel.analyse(perception_panel.Panel(panel.turns, traces), SETTINGS)
        for traces in (with_still, moved)
    )
    assert "left out" in perception_tables.raters_table(found)["note"]["arousal", "L01"]
    pd.testing.assert_frame_equal(found.scores(), expected.scores())


def test_a_corpus_s_own_raters_are_timed_by_loudness(panel, tmp_path):
    turns = panel.turns.query("condition == 'natural' and session == 1")
    samples = np.random.default_rng(0).normal(0, 1, int(turns["end"].max() + 1) * 16_000)
    for start, end, level in turns[["start", "end", "level"]].to_numpy():
        samples[int(start * 16_000) : int(end * 16_000)] *= 10 ** (level / 20)
    path = str(tmp_path / "talk.wav")
    write_audio(path, samples)
    traces = panel.traces[panel.traces["stimulus"].isin(turns["stimulus"])].assign(path=path)
    table = make_table(turns[["id", "speaker", "start", "end"]].assign(path=path))
    corpus = Corpus(table, traces=traces.drop(columns="stimulus"))
    raters = perception_panel.analyse(perception_panel.corpus_panel(corpus), SETTINGS).raters
    lags = raters["lag"]["arousal"]
    assert len(lags) > 1
    np.testing.assert_allclose(lags, panel.planted["lag"]["arousal"][lags.index], atol=0.25)


def test_the_summary_of_a_case_worked_by_hand():
    rows = [("a", "aligned", 0.0, 0.1), ("b", "natural", 0.8, 0.0), ("a", "natural", 0.2, 0.0)]
    scores = pd.DataFrame(rows, columns=["speaker", "condition", "arousal", "valence"])
    summary = perception.summarise(scores, Regions())
    assert list(summary.index) == ["natural", "aligned"]
    assert [cell.value for cell in summary.loc["natural"]] == pytest.approx([50, 0.5, 0, 0.3, 0])
    assert summary["region_5_share"]["natural"].interval == (0, 100)
    assert perception.listener_claims(scores.assign(id=[1, 2, 1]), Regions()) == {}
