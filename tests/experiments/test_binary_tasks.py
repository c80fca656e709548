import numpy as np
import pandas as pd
import pytest

from synref_core.corpus.utterance import Batch, exclusions
from synref_core.evaluation.metrics import f_score
from synref_core.experiments.binary_tasks import Bench, Trial
from synref_core.perception.regions import DIMENSION_TASKS
from synref_core.settings import Study

STUDY = Study(
    name="test", corpus={"name": "simulated"}, selection={"shortlist": 60, "features": 15}
)
AROUSAL = DIMENSION_TASKS["arousal"]
N = 720
SPEAKERS, SENTENCES = np.arange(N) // 60, np.arange(N) % 12


def bench(high, features):
    table = pd.DataFrame({"id": range(N), "speaker": SPEAKERS, "sentence": SENTENCES}).astype(str)
    table = table.assign(arousal=np.where(high, 1.0, -1.0), valence=0.0)
    return Bench(Batch(table, [{"baseline": row} for row in features], exclusions()), STUDY)


def outcome(high, features, **options):
    return bench(high, features).run({"": Trial(AROUSAL, ("baseline",), **options)})[""]


@pytest.fixture
def planted():
    random = np.random.default_rng(0)
    high, features = random.random(N) < 0.3, random.normal(size=(N, 2000))
    features[:, :5] += 1.2 * high[:, None]
    return high, features


def test_a_planted_effect_is_found_and_shuffled_labels_give_chance(planted):
    high, features = planted
    found = outcome(high, features)
    assert set(range(5)) <= set(found.selected["column"])
    assert f_score(found.predictions).value > 80
    low, top = f_score(outcome(np.roll(high, 7), features).predictions).interval
    assert low < 50 < top


def test_a_speakers_own_labels_reach_neither_selection_nor_their_predictions(planted):
    high, features = planted
    before = outcome(high, features)
    speaker = before.predictions["speaker"].iloc[0]
    after = outcome(high ^ (int(speaker) == SPEAKERS), features)
    pd.testing.assert_frame_equal(before.selected, after.selected)
    own = before.predictions["speaker"] == speaker
    assert before.predictions["predicted"][own].equals(after.predictions["predicted"][own])


def test_holding_out_sentences_exposes_features_that_only_name_the_sentence():
    high, features = SENTENCES % 2 == 0, np.eye(12)[SENTENCES]
    assert f_score(outcome(high, features).predictions).value == 100
    assert f_score(outcome(high, features, new_sentences=True).predictions).value <= 55


@pytest.mark.parametrize(("size", "runs"), [(49, False), (50, True)])
def test_the_rule_of_fifty(size, runs):
    high = np.isin(np.arange(N), np.arange(size) * 14)
    assert bench(high, np.zeros((N, 1))).can_run(AROUSAL) == runs
