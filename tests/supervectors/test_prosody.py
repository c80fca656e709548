import numpy as np
import pytest
import soundfile
from scipy import stats

from synref_core.corpus.utterance import make_table
from synref_core.errors import UtteranceError
from synref_core.supervectors import prosody

TIME = np.arange(16_000) / 16_000


def test_a_glide_has_its_known_pitch_energy_and_slope():
    # Pitch doubles in a second from 120 Hz; a sine of amplitude 0.2 has a power of 0.02.
    track = prosody.track_prosody(0.2 * np.sin(2 * np.pi * 120 * 2**TIME / np.log(2)))
    energy, pitch, delta_energy, delta_pitch = prosody.voiced_streams(track).T
    assert len(track) in (96, 97)
    assert energy == pytest.approx(10 * np.log10(0.02), abs=0.1)
    assert np.median(pitch) == pytest.approx(np.log(120 * 2**0.5), abs=0.01)
    assert delta_energy == pytest.approx(0, abs=0.1)
    assert delta_pitch == pytest.approx(np.log(2) / 100, abs=5e-4)


def test_energy_and_pitch_start_together_and_ignore_an_offset():
    track = prosody.track_prosody(0.1 + 0.2 * np.sin(2 * np.pi * 200 * TIME) * (TIME > 0.5))
    assert abs(np.argmax(track[:, 0] > -20) - np.argmax(track[:, 1] > 0)) <= 2
    assert track[:40, 0].max() < -90


def test_telephone_speech_has_its_pitch(tmp_path):
    tone = 0.3 * np.sin(2 * np.pi * 150 / 8000 * np.arange(4000))
    soundfile.write(tmp_path / "a.wav", tone, 8000)
    (streams,) = prosody.prosody_blocks(make_table([{"id": "a", "path": tmp_path / "a.wav"}]))[
        "streams"
    ]
    assert np.exp(streams[:, 1]) == pytest.approx(150, abs=1)


def test_no_delta_spans_an_unvoiced_gap():
    track = np.array([[1, 100], [2, 100], [4, 200], [0, 0], [30, 400], [35, 400], [0, 0], [9, 90]])
    expected = [[2, np.log(100), 1, 0], [4, np.log(200), 2, np.log(2)], [35, np.log(400), 5, 0]]
    assert prosody.voiced_streams(track) == pytest.approx(np.array(expected))


def test_no_delta_spans_a_quiet_frame_and_three_frames_always_stay():
    energy = [0, -1, -2, -50, -3, -4, -5]
    streams = prosody.voiced_streams(np.column_stack([energy, np.full(7, 100)]))
    assert list(prosody.active_frames(streams, 30)[:, 0]) == [-1, -2, -4, -5]
    assert list(prosody.active_frames(streams, 0.1)[:, 0]) == [-1, -2, -4]


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.zeros(16_000), "too little voiced"),
        (np.random.default_rng(0).normal(0, 0.1, 16_000), "too little voiced"),
        (np.sin(2 * np.pi * 200 * TIME[:641]), "too little voiced"),
        (np.ones(640), "too short"),
    ],
)
def test_a_clip_without_voiced_speech_is_refused(samples, reason):
    with pytest.raises(UtteranceError, match=reason):
        prosody.voiced_streams(prosody.track_prosody(samples))


def test_statistics_agree_with_scipy():
    x = np.random.default_rng(0).gamma(2, size=(50, 4))
    quartiles = np.quantile(x, [0.5, 0.25, 0.75], axis=0)
    moments = [stats.skew(x), stats.kurtosis(x)]
    expected = np.hstack([x.max(0), x.min(0), x.mean(0), x.std(0), *quartiles, *moments])
    assert prosody.statistics(x) == pytest.approx(expected)
    assert list(prosody.statistics(np.full((5, 1), 2.0))) == [2, 2, 2, 0, 2, 2, 2, 0, 0]


def test_each_system_normalises_the_streams_that_the_paper_names():
    clip = np.random.default_rng(0).normal([-20, 5, 1, 1], 0.1, (40, 4))
    baseline_means = prosody.baseline_features([clip], 30)[0, 8:12]
    assert baseline_means == pytest.approx(clip.mean(0) * [0, 1, 1, 1])
    frames = prosody.supervector_frames([clip], 30)[0]
    assert frames.mean(0) == pytest.approx(clip.mean(0) * [0, 1, 0, 1])
