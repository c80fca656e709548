"""Word scores on made-up sentences whose truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.systems.contrast.cues import CUES, LOUDNESS, PITCH, RATE, Measures, Track
from synref_core.systems.contrast.deviation import (
    Neutral,
    WordModel,
    judge_whole,
    judge_words,
    unusual_shares,
)

NOISE = np.array([1.0, 2.0, 0.2])


def sentence(seed, n_words=8, noise=NOISE):
    """Each cue is 0.8 of its reference, plus the speaker's offset and noise."""
    random = np.random.default_rng(seed)
    edges = np.cumsum(random.integers(10, 50, n_words + 1))
    reference = random.normal(0, 3 * NOISE, (n_words, 3))
    own = 0.8 * reference + random.normal(0, 20, 3) + random.normal(0, noise, (n_words, 3))
    spans = np.column_stack([edges[:-1], edges[1:]])
    return Measures(own, reference, spans, random.integers(1, 9, n_words), np.array([4, 9, 100.0]))


@pytest.fixture(scope="module")
def neutral():
    return replace(Neutral.shipped(), model=WordModel.fit([sentence(n) for n in range(200)]))


def test_the_fit_recovers_the_weight_and_gives_standard_scores(neutral):
    assert np.array(neutral.model.weights)[:, 0] == pytest.approx(0.8, abs=0.04)
    scores = np.vstack([neutral.model.departures(sentence(n))[1] for n in range(200, 400)])
    assert scores.std(axis=0) == pytest.approx(1, abs=0.08)


def test_the_model_without_references_ignores_them():
    model, one = Neutral.shipped().model_without_references, sentence(0)
    other = replace(one, reference=sentence(1).reference)
    assert model.deviations(one) == pytest.approx(model.deviations(other))


@pytest.mark.parametrize(
    ("cue", "change", "column", "size", "how"),
    [
        (PITCH, 7, "pitch_semitones", 7, "much higher"),
        (LOUDNESS, -14, "loudness_db", -14, "much quieter"),
        (RATE, np.log(0.25), "rate_percent", -75, "much slower"),
    ],
)
def test_a_changed_word_alone_is_flagged_and_described(neutral, cue, change, column, size, how):
    one = sentence(1, noise=0 * NOISE)
    one.own[3, cue] += change
    words = judge_words(one, neutral)
    assert words["how"].tolist() == ["", "", "", how, "", "", "", ""]
    assert words.index[words["flagged"]].tolist() == [3]
    assert words[column][3] == pytest.approx(size, rel=0.06)


@given(st.integers(0, 999), st.integers(1, 30), st.tuples(*[st.floats(-40, 40)] * 3))
def test_the_speakers_pitch_gain_and_pace_do_not_matter(seed, n_words, offsets):
    model, one = Neutral.shipped().model, sentence(seed, n_words)
    one.own[::3, PITCH] = np.nan
    moved = replace(one, own=one.own + offsets)
    assert np.isfinite(model.deviations(one)).all()
    assert model.deviations(moved) == pytest.approx(model.deviations(one), abs=1e-6)


def test_the_whole_is_described_only_outside_the_usual_range(neutral):
    neutral = replace(neutral, usual=[[5, 9], [6, 14], [70, 90]])
    assert judge_whole(sentence(0), neutral)["how"].tolist() == ["flatter in pitch", "", "faster"]


def test_statistics_survive_their_file(tmp_path):
    Neutral.shipped().save(tmp_path / "neutral.json")
    assert Neutral.shipped(tmp_path / "neutral.json") == Neutral.shipped()


def test_false_alarms_are_counted_on_speakers_left_out_of_the_fit():
    # One speaker in five varies far more. A threshold that had seen them would flag 3 % in all.
    speakers = pd.Series(np.arange(200) % 5)
    sentences = [sentence(n, noise=NOISE * (1 if n % 5 else 6)) for n in range(200)]
    ramp = Track(np.linspace(0, 10, 101), np.empty((0, 101)), np.zeros(101))
    fitted = Neutral.fit(sentences, [{cue.name: ramp for cue in CUES}], speakers)
    assert 12 < fitted.false_alarms["words"] < 21
    assert fitted.bands["pitch"] == pytest.approx([1, 9])


def test_flags_follow_from_the_numbers_as_shown():
    neutral = Neutral.shipped()
    words = judge_words(sentence(0, n_words=3000, noise=3 * NOISE), neutral)
    shown = words["deviation"].map("{:.2f}".format).astype(float)
    assert (shown == neutral.threshold).any()
    assert words["flagged"].equals(shown > float(f"{neutral.threshold:.2f}"))
    neutral = replace(neutral, usual=[[4.04, 9], [6, 8.96], [70, 99.9]])
    assert judge_whole(sentence(0), neutral)["how"].tolist() == ["", "", "faster"]


def test_a_long_lively_recording_keeps_the_rate_and_its_odd_word_is_still_flagged(neutral):
    usual = np.concatenate([neutral.model.deviations(sentence(n)) for n in range(200, 600)])
    neutral = replace(neutral, threshold=np.percentile(usual, 97))
    one = sentence(0, n_words=2000, noise=1.6 * NOISE)
    one.own[7] += 8 * NOISE
    flagged = judge_words(one, neutral)["flagged"]
    assert flagged[7] and 0.01 < flagged.mean() < 0.05


def test_the_ranges_hold_together_for_each_style():
    random, speakers = np.random.default_rng(0), pd.Series(np.arange(600) % 20)
    styles = [
        ([replace(sentence(0), whole=random.normal(centre, 1, 3)) for _ in speakers], speakers)
        for centre in (0, 10)
    ]
    assert unusual_shares(styles[:1]) == pytest.approx([10], abs=2)
    assert unusual_shares(styles) == pytest.approx([5, 5], abs=2)  # each passes one edge only


def test_the_whole_is_not_judged_where_no_range_is_known(neutral):
    neutral = replace(neutral, usual=[[5, 9], [6, 14], [70, 90]])
    assert judge_whole(sentence(0), neutral, "es")["how"].tolist() == ["flatter in pitch", "", ""]
    assert not judge_whole(sentence(0, n_words=2), neutral)["how"].any()
