from itertools import product

import numpy as np
import pytest
import soundfile

from synref_core.corpus.utterance import make_table
from synref_core.evaluation.splitters import rotations
from synref_core.experiments.better_prosody import SYSTEM, compare, rich_rotation
from synref_core.settings import Study

STUDY = Study(
    name="test", corpus={"name": "simulated"}, prosody={"energy_ranges": [30], "svm_cs": [0.1]}
)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Simulated hums whose emotion is in their level alone, which LM09 normalise away."""
    folder, rng, rows = tmp_path_factory.mktemp("hums"), np.random.default_rng(0), []
    for n, (speaker, gain, sentence) in enumerate(product("abc", (0.03, 0.3), "xyz" * 8)):
        time = np.arange(rng.integers(4000, 5000)) / 16_000
        hum = np.sin(2 * np.pi * rng.uniform(100, 200) * time) * np.hanning(len(time))
        path = folder / f"{n}.wav"
        soundfile.write(path, gain * (hum + rng.normal(0, 0.01, len(hum))), 16_000, "FLOAT")
        labels = {"speaker": speaker, "emotion": str(gain), "sentence": sentence}
        rows.append({"id": path.name, "path": path, **labels})
    return make_table(rows)


def test_it_finds_a_level_that_the_baseline_cannot_see(table):
    found = compare(table, STUDY)
    for task in ("new speakers", "new speakers and sentences"):
        baseline, ours = found[task, "baseline", "eer"], found[task, SYSTEM, "eer"]
        assert baseline.value > 35 and ours.value < 10
        assert baseline.n == ours.n == len(table)
        gain = 100 * (1 - ours.value / baseline.value)
        assert found[task, SYSTEM, "eer_improvement"].value == pytest.approx(gain)


def test_shuffled_labels_give_chance(table):
    emotions = np.random.default_rng(0).permutation(table["emotion"])
    found = compare(table.assign(emotion=emotions, sentence=""), STUDY)
    assert {task for task, _, _ in found} == {"new speakers"}
    assert found["new speakers", SYSTEM, "eer"].value == pytest.approx(50, abs=10)


def test_a_clips_score_owes_nothing_to_the_rest_of_its_test_set():
    rng, split = np.random.default_rng(0), rotations(np.arange(90) % 3)[0]
    features, frames = rng.normal(size=(90, 6)), rng.normal(size=(90, 20, 5))
    targets = np.eye(3, dtype=bool)[rng.integers(3, size=90)]
    before = rich_rotation(split, features, list(frames), targets)[SYSTEM]
    others = np.flatnonzero(split.test)[1:]
    features[others], frames[others], targets[others] = 9, 9, [True, False, False]
    after = rich_rotation(split, features, list(frames), targets)[SYSTEM]
    assert after[0] == pytest.approx(before[0])


def test_a_corpus_without_emotions_or_three_speakers_gives_nothing(table):
    assert compare(table.drop(columns="emotion"), STUDY) == {}
    assert compare(table.assign(emotion="calm"), STUDY) == {}
    assert compare(table[table["speaker"] != "a"], STUDY) == {}
