import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from synref_core.corpus.utterance import utterances
from synref_core.evaluation.blocks import Blocks
from synref_core.references.family import sentence_of, timed_words
from synref_core.references.speech import speak
from synref_core.settings import load_study
from synref_core.whitening import ratios, smile
from synref_core.whitening.features import Method
from synref_core.whitening.ratios import divergences, natural_set, reference_sets, whitened_r3


def test_a_natural_set_is_cut_to_the_words_and_lists_failures(simulated):
    table = simulated[:2].copy()
    table.loc[1, "path"] = "missing.wav"
    found = natural_set(table)
    utterance = utterances(table)[0]
    words = timed_words(utterance)
    spoken = slice(round(100 * words[0].start), round(100 * words[-1].end))
    expected = smile.functionals(smile.contours(utterance.audio())[spoken])
    np.testing.assert_array_equal(found["natural"], [expected])
    assert found.excluded["file"].tolist() == [table.at[1, "id"]]


def test_voices_take_turns(simulated, installed):
    first, second = installed("flite:slt,flite:kal16")
    families = {"both": [first, second], "second": [second]}
    sets = reference_sets(simulated[:2], families, "synthetic", "waveform")
    for row, voice in enumerate([first, second]):
        speech = speak(voice, sentence_of(utterances(simulated)[row]))
        spoken = smile.contours(speech.audio)[speech.spans[0, 0] : speech.spans[-1, 1]]
        np.testing.assert_array_equal(sets["both"][row], smile.functionals(spoken))
    assert (sets["both"] == sets["second"]).all(axis=1).tolist() == [False, True]


def test_a_custom_set_follows_its_function_and_the_values_that_it_holds(simulated, installed):
    def first_frames(count):
        return {"mine": lambda family: smile.contours(family.speech[0].audio)[:count]}

    [voice] = installed("flite:slt")
    contours = smile.contours(speak(voice, sentence_of(utterances(simulated)[0])).audio)
    for count in (40, 60):
        found = ratios.custom_sets(simulated[:1], [voice], first_frames(count))
        np.testing.assert_array_equal(found["mine"], [smile.functionals(contours[:count])])


def test_divergences_of_each_block_leave_out_constant_features():
    table = pd.DataFrame({"speaker": list("aabb")})
    even, high = np.array([[0, 5], [1, 5]] * 2), np.array([[1, 5]] * 4)
    sets, target = Blocks(table, {"even": even, "high": high}), Blocks(table, {"natural": even})
    j = divergences(sets, target, np.array([[0.5], [np.inf]]))
    p, q = [0.5, 4.5], [2.5, 2.5]
    np.testing.assert_allclose(j["even"].value, [0, np.nan])
    np.testing.assert_allclose(j["high"].value, [(entropy(p, q) + entropy(q, p)) / 2, np.nan], 1e-5)


@pytest.fixture
def study():
    changes = {"protocol.development_speakers": ["a"], "ratios.sentences": 100}
    return load_study("demo", changes)


@pytest.fixture
def rated():
    """Three speakers, every other clip of whom is aroused."""
    speakers = np.repeat(list("abc"), 400)
    return pd.DataFrame(
        {"speaker": speakers, "sentence": "yes", "arousal": [0.25, 0.9] * 600, "valence": 0.0}
    )


def test_r3_finds_the_feature_that_emotion_moves_in_development_speakers(study, rated, monkeypatch):
    random = np.random.default_rng(0)

    def natural(table):
        # Feature 0 leaves the references with arousal, and feature 1 without it.
        aroused = table["arousal"].to_numpy() > 0.5
        shift = 2 * np.column_stack([aroused, ~aroused])
        return Blocks(table, {"natural": random.normal(shift)})

    def aligned(table, *_):
        assert set(table["speaker"]) == {"a"}
        assert table["arousal"].value_counts().tolist() == [100, 100]
        return Blocks(table, {"all": random.normal(size=(len(table), 2))})

    monkeypatch.setattr(ratios, "natural_set", natural)
    monkeypatch.setattr(ratios, "reference_sets", aligned)
    r3 = whitened_r3(rated, rated, Method((), "waveform", np.eye(1), 0.9), study)
    assert r3[0] > 10
    assert r3[1] < 0.1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda table: table.drop(columns="valence"),
        lambda table: table.assign(valence=np.nan),
        lambda table: table.assign(arousal=0.0),
        lambda table: table.assign(sentence=""),
        lambda table: table[table["speaker"] != "c"],
    ],
)
def test_r3_is_none_without_both_kinds_of_speech(spoil, study, rated):
    assert whitened_r3(spoil(rated), rated, None, study) is None
