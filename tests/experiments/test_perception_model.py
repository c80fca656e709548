import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from synref_core.corpus.utterance import Corpus
from synref_core.experiments import perception_model
from synref_core.experiments.perception_clips import NEUTRAL_VERSIONS, VERSIONS, room_noise
from synref_core.settings import CremaD, Study
from synref_core.study.run import open_corpus

STUDY = Study(
    name="small",
    corpus={"name": "simulated", "speakers": 4, "utterances_per_speaker": 10},
    references={"voices": ["espeak:Male1", "flite:slt"]},
    protocol={"development_speakers": 2},
    perception={"model_turns": 10},
)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return open_corpus(STUDY.corpus, tmp_path_factory.getbasetemp(), 0).table


def rate(table):
    return perception_model.rate_by_model(table, Corpus(table[:2]), STUDY, lambda batch: batch)


def test_the_model_never_learns_from_the_speakers_that_it_rates(table):
    model = rate(table)
    scores = model.scores()
    assert set(scores["speaker"]).isdisjoint(model.training["speaker"])
    assert scores.groupby(["condition", "voice"]).size().tolist() == [5] * 8
    rated = table["speaker"].isin(scores["speaker"])
    flipped = rate(table.assign(arousal=table["arousal"].where(~rated, -table["arousal"])))
    pd.testing.assert_frame_equal(flipped.scores(), scores)
    right, wrong = (
        perception_model.accuracy(m)["correlation"]["arousal"] for m in (model, flipped)
    )
    expected = scores.query("condition == 'natural'").set_index("id")["arousal"]
    assert right.value == pytest.approx(expected.corr(table.set_index("id")["arousal"]))
    assert wrong.value == pytest.approx(-right.value)
    controls = perception_model.controls(model, STUDY.regions)
    assert {*VERSIONS, *NEUTRAL_VERSIONS} <= set(controls.index)


def test_what_stands_in_the_way_of_a_model_is_named(table):
    assert perception_model.obstacle(table, STUDY) == "the study has simulated raters"
    real = STUDY.model_copy(update={"corpus": CremaD(name="crema-d")})
    assert perception_model.obstacle(table, real) == ""
    assert "four speakers" in perception_model.obstacle(table[:30], real)
    assert "scored utterances" in perception_model.obstacle(table[::2], real)
    assert "transcript" in perception_model.obstacle(table.assign(sentence="", words=None), real)


def test_room_noise_has_the_level_and_colour_of_the_pauses():
    hum = lfilter([1], [1, -0.9], np.random.default_rng(0).normal(0, 0.001, 32_000))
    speech = np.r_[np.zeros(8000), 0.3 * np.sin(np.arange(24_000))]
    noise = room_noise(hum + speech, 20_000)
    assert len(noise) == 20_000
    assert noise.std() == pytest.approx(hum.std(), rel=0.15)
    assert np.corrcoef(noise[1:], noise[:-1])[0, 1] == pytest.approx(0.9, abs=0.05)
