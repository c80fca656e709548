import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.systems.rich_prosody import clip_features, frame_features, speech_contours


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
