import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from synref_core.corpus.utterance import make_table
from synref_core.errors import SynrefError
from synref_core.perception.design import (
    CONDITIONS,
    assign_listeners,
    candidate_turns,
    cut_sessions,
    lay_out,
    sample_turns,
    with_calibration,
)
from synref_core.perception.raters import fit_calibration
from synref_core.settings import Perception


def assignment(settings):
    rows = [(s, c, 1.0) for s in range(settings.sessions) for c in CONDITIONS]
    turns = lay_out(pd.DataFrame(rows, columns=["session", "condition", "seconds"]), settings)
    return assign_listeners(turns, settings, seed=0)


def clips(speakers, each):
    rows = [{"id": f"{s}/{i:03d}", "speaker": s} for s in speakers for i in range(each)]
    return make_table(rows).assign(seconds=2.5)


def test_the_default_is_the_papers_design():
    passes = assignment(Perception()).query("dimension == 'arousal'")
    per_listener = pd.crosstab(passes["rater"], passes["condition"])
    assert per_listener[list(CONDITIONS)].to_numpy().tolist() == [[2, 4, 4]] * 10
    per_session = pd.crosstab(passes["session"], passes["condition"]).mean()
    assert per_session.to_dict() == {"natural": 2.5, "synthetic": 5, "aligned": 5}


@given(st.integers(2, 15), st.integers(2, 9), st.integers(1, 9))
def test_any_design_is_balanced(listeners, sessions, natural):
    settings = Perception(
        listeners=listeners, sessions=sessions, natural_sessions=min(natural, sessions)
    )
    passes = assignment(settings)
    assert not passes.duplicated(["rater", "stimulus", "dimension"]).any()
    assert (passes.groupby(["rater", "stimulus"]).size() == 2).all()
    once = passes.query("dimension == 'arousal'")
    counts = pd.crosstab(once["session"], once["condition"])
    assert (counts.max() - counts.min()).max() <= 1
    first = passes.query("position == 1")["dimension"].value_counts()
    assert abs(first["arousal"] - first["valence"]) <= 1


def natural_turns(sessions, each):
    return pd.DataFrame({"session": np.repeat(range(sessions), each)})


def test_the_default_design_needs_no_mending():
    assert with_calibration(natural_turns(8, 3), Perception()) == Perception()


@settings(deadline=None, max_examples=30)
@given(st.integers(2, 8), st.integers(3, 8), st.integers(1, 3), st.integers(1, 5))
def test_a_consensus_recovers_every_listener_s_gain(listeners, sessions, natural, each):
    turns = natural_turns(sessions, each)
    asked = Perception(listeners=listeners, sessions=sessions, natural_sessions=natural)
    passes = assignment(with_calibration(turns, asked)).query("condition == 'natural'")
    heard = pd.crosstab(passes["session"], passes["rater"]).reindex(turns["session"]) > 0
    gains = np.linspace(0.5, 1.5, listeners)
    ratings = np.where(heard, np.outer(np.sin(np.arange(len(turns))), gains), np.nan)
    found = fit_calibration(pd.DataFrame(ratings))["gain"]
    assert found.tolist() == pytest.approx(gains, abs=0.01)


def test_a_design_that_cannot_be_mended_is_refused():
    with pytest.raises(SynrefError, match="all 2 natural turns: they must share at least 3"):
        with_calibration(natural_turns(2, 1), Perception(sessions=2))
    flat = natural_turns(8, 5).assign(arousal=np.linspace(-1, 1, 40), valence=0.2)
    with pytest.raises(SynrefError, match="valence does not vary"):
        with_calibration(flat, Perception())


def test_sessions_last_three_minutes_and_each_has_its_own_speaker():
    settings, table = Perception(), pd.concat([clips("abcdefgh", 60), clips("xyz", 3)])
    plan = cut_sessions(candidate_turns(table, settings, 0), settings)
    assert plan.groupby("session").size().tolist() == [45] * 8  # 180 s / (2.5 s + 1.5 s)
    assert plan.groupby("session")["speaker"].agg(set).tolist() == [{s} for s in "abcdefgh"]
    backwards = cut_sessions(candidate_turns(table[::-1], settings, 0), settings)
    assert backwards["id"].tolist() == plan["id"].tolist()


def test_a_conversation_keeps_its_order():
    rows = [{"id": f"talk.wav@{t}-{t + 2}", "speaker": "a", "start": t} for t in range(0, 120, 3)]
    assert candidate_turns(make_table(rows), Perception(), 0)["start"].is_monotonic_increasing


def test_too_little_speech_is_refused():
    with pytest.raises(SynrefError, match="only 2 of 8 sessions"):
        cut_sessions(clips("ab", 10), Perception())


def test_a_sample_is_even_over_speakers_whatever_the_order_of_rows():
    table = pd.DataFrame({"id": list("abcdefghijkl"), "speaker": list("xxxxxxxyyyyz")})
    sample = sample_turns(table, 7, seed=0)
    assert sample["speaker"].value_counts().to_dict() == {"x": 3, "y": 3, "z": 1}
    pd.testing.assert_frame_equal(sample_turns(table[::-1], 7, seed=0), sample)
