from itertools import product

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from sklearn.pipeline import make_pipeline

from synref_core.corpus.utterance import make_table
from synref_core.evaluation.blocks import Pick
from synref_core.evaluation.detection import eer
from synref_core.evaluation.splitters import Rotation
from synref_core.evaluation.validation import cross_validate
from synref_core.settings import Prosody
from synref_core.supervectors.fusion import ProsodicFusion
from synref_core.systems.rich_prosody import (
    GROUPS,
    RichProsody,
    clip_features,
    frame_features,
    rich_blocks,
    speech_contours,
)

RICH = make_pipeline(Pick([*GROUPS, "frames"]), RichProsody(mixtures=4))


def track(padding):
    """Two syllables of 30 frames around a pause of 20, on a rising pitch."""
    energy = np.repeat([-70.0, -20, -70, -20, -70], [padding, 30, 20, 30, padding])
    rising = 100 * np.exp(0.005 * (np.arange(len(energy)) - padding))
    return np.column_stack([energy, np.where(energy > -70, rising, 0)])


def test_silence_around_the_speech_changes_nothing():
    short, long = (clip_features(speech_contours(track(padding))) for padding in (20, 90))
    for group in short:
        assert short[group] == pytest.approx(long[group], abs=1e-6)


def test_gain_changes_only_the_level():
    quiet = clip_features(speech_contours(track(20)))
    loud = clip_features(speech_contours(track(20) + np.array([10, 0])))
    assert [group for group in quiet if not np.allclose(quiet[group], loud[group])] == ["level"]


def test_gaps_and_octave_errors_are_bridged():
    faulty = track(20)
    faulty[75:78, 1] *= 2
    frames = frame_features(speech_contours(faulty))
    assert frames[12:-12, 3] == pytest.approx(0.005, rel=0.01)


@given(st.lists(st.tuples(st.floats(-100, 0), st.sampled_from([0, 75, 200, 600])), max_size=30))
def test_any_track_with_a_voiced_frame_has_features(frames):
    contours = speech_contours(np.array([*frames, (-30, 100)], float))
    features = np.hstack(list(clip_features(contours).values()))
    assert features.shape == (140,)
    assert not np.isinf(features).any()
    assert np.isfinite(frame_features(contours)).all()


@pytest.fixture(scope="module")
def hums(tmp_path_factory):
    """Simulated hums whose emotion is in their level alone, which LM09 normalise away."""
    folder, rng, rows = tmp_path_factory.mktemp("hums"), np.random.default_rng(0), []
    for n, (speaker, gain, sentence) in enumerate(product("abc", (0.03, 0.3), "xyz" * 8)):
        time = np.arange(rng.integers(4000, 5000)) / 16_000
        hum = np.sin(2 * np.pi * rng.uniform(100, 200) * time) * np.hanning(len(time))
        path = folder / f"{n}.wav"
        soundfile.write(path, gain * (hum + rng.normal(0, 0.01, len(hum))), 16_000, "FLOAT")
        labels = {"speaker": speaker, "emotion": str(gain), "sentence": sentence}
        rows.append({"id": path.name, "path": path, **labels})
    return rich_blocks(make_table(rows))


def test_it_finds_a_level_that_lm09_cannot_see(hums):
    quick = Prosody(energy_ranges=[30], mixtures=[2], relevances=[4], svm_cs=[0.1])
    lm09 = make_pipeline(Pick("streams"), ProsodicFusion(quick))
    theirs, ours = (eer(cross_validate(one, hums, "emotion", Rotation())) for one in (lm09, RICH))
    assert list(hums) == ["streams", *GROUPS, "frames"]
    assert theirs.value > 35 and ours.value < 10
    assert theirs.n == ours.n == len(hums)


def test_shuffled_labels_give_chance(hums):
    emotions = np.random.default_rng(0).permutation(hums.table["emotion"])
    assert eer(cross_validate(RICH, hums, emotions, Rotation())).value == pytest.approx(50, abs=10)


def test_a_clips_posteriors_sum_to_one_and_owe_nothing_to_the_other_test_clips(hums):
    X, y = RICH[0].transform(hums), hums.table["emotion"].to_numpy(str)
    model = RichProsody(mixtures=4).fit(X[:96], y[:96], development=np.arange(96) < 48)
    scores = model.class_scores(X[96:])
    assert np.exp(scores).sum(axis=1) == pytest.approx(1)
    assert model.class_scores(X[96:97])[0] == pytest.approx(scores[0])
