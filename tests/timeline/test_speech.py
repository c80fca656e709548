"""Finding speech, telling channels apart, and cutting."""

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from synref_core.corpus.audio import read_audio
from synref_core.corpus.utterance import make_table
from synref_core.systems.timeline import recording
from synref_core.systems.timeline.speech import MIXED, cut, listen, usual_margins, with_margins


def found(samples, tmp_path, channels="auto"):
    soundfile.write(tmp_path / "a.w64", samples, 16000, "FLOAT")
    heard = listen(tmp_path / "a.w64")
    return {one: heard.segments(own, one, 2.5) for one, own in heard.tracks(channels).items()}


def clips_of(spans, where):
    """The clip that each span lies in; -1 for none."""
    inside = (where[["start"]].to_numpy() - 0.1 <= spans[:, 0]) & (
        spans[:, 1] <= where[["end"]].to_numpy() + 0.3
    )
    return np.where(inside.any(axis=0), inside.argmax(axis=0), -1).tolist()


@pytest.mark.parametrize("gain", [1, 0.01])
def test_shouted_and_sad_speech_is_found_at_any_level(talk, tmp_path, gain):
    _, samples, where = talk
    assert clips_of(found(samples * gain, tmp_path)[1], where) == list(range(6))


def test_noise_hum_and_silence_hold_no_speech(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.01, 80000)
    hum = 0.1 * np.sin(2 * np.pi * 100 * np.arange(80000) / 16000)
    assert not len(found(np.concatenate([noise, hum + noise / 10, 0 * noise]), tmp_path)[1])


@pytest.mark.parametrize(("leak", "gain"), [(0, 1), (0.3, 1), (0.1, 0.05)])
def test_each_channel_keeps_its_own_speaker_despite_cross_talk(talk, tmp_path, leak, gain):
    _, samples, where = talk
    odd = np.searchsorted(where["start"], np.arange(len(samples)) / 16000, "right") % 2 == 0
    left, right = samples * ~odd, samples * odd
    stereo = np.column_stack([left + leak * np.roll(right, 60), right + leak * np.roll(left, 60)])
    spans = found(stereo * [1, gain], tmp_path)
    assert {one: clips_of(own, where) for one, own in spans.items()} == {1: [0, 2, 4], 2: [1, 3, 5]}


@pytest.mark.parametrize(
    ("second", "channel"),
    [
        (lambda x, noise: x, MIXED),
        (lambda x, noise: 0.2 * np.roll(x, 40) + noise, MIXED),
        (lambda x, noise: -x, 1),
        (lambda x, noise: noise, 1),
    ],
    ids=["copy", "far microphone", "inverted", "dead"],
)
def test_one_voice_on_two_channels_counts_once(talk, tmp_path, second, channel):
    _, samples, where = talk
    noise = np.random.default_rng(1).normal(0, 3e-4, len(samples))
    spans = found(np.column_stack([samples, second(samples, noise)]), tmp_path)
    assert {one: clips_of(own, where) for one, own in spans.items()} == {channel: list(range(6))}


def test_margins_follow_the_training_clips(talk, tmp_path):
    speech = read_audio(talk[2]["path"][0])
    noise = np.random.default_rng(0).normal(0, speech[:1600].std(), 4800)
    soundfile.write(tmp_path / "a.wav", np.append(noise, speech), 16000)
    bare, padded = (
        usual_margins(make_table([{"id": "a", "path": path}]))
        for path in (talk[2]["path"][0], tmp_path / "a.wav")
    )
    assert np.subtract(padded, bare) == pytest.approx([0.3, 0], abs=0.1)


def test_a_long_stretch_is_cut_at_its_longest_pause():
    #  0    1   2.1  3.2  4   5.9: the pauses last 0, 0.1, 0.2, 0 and 0.9 s
    words = np.array([[0, 1], [1, 2], [2.1, 3], [3.2, 4], [4, 5], [5.9, 6]])
    assert cut(words, 2.5).tolist() == [[0, 3], [3, 5], [5, 6]]
    assert cut(words, 5).tolist() == [[0, 5], [5, 6]]


@given(st.lists(st.tuples(st.floats(0, 1.2), st.floats(0.05, 0.5)), min_size=1, max_size=80))
def test_segments_hold_every_word_once_and_never_overlap(gaps_and_lengths):
    words = np.cumsum(gaps_and_lengths).round(3).reshape(-1, 2)
    groups = cut(words, 3)
    assert [word for group in groups for word in range(*group)] == list(range(len(words)))
    spans = np.column_stack([words[groups[:, 0], 0], words[groups[:, 1] - 1, 1]])
    assert np.diff(spans).max() <= 4.5 + 1e-9
    wide = with_margins(spans, (0.5, 0.4), words.max() + 0.01)
    assert (np.diff(wide.ravel()) >= 0).all()
    assert (wide[:, 0] <= spans[:, 0]).all() and (wide[:, 1] >= spans[:, 1]).all()


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flac", "flac"), ("a.mp3", "mp3"), ("a.m4a", "aac")]
)
def test_blocks_of_a_compressed_file_join_up(talk, tmp_path, monkeypatch, name, codec):
    monkeypatch.setattr(recording, "_BLOCK", 200_000)
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, 44100, layout="mono")
        frame = av.AudioFrame.from_ndarray(
            soxr.resample(talk[1], 16000, 44100)[None], "flt", "mono"
        )
        frame.rate = 44100
        container.mux([*stream.encode(frame), *stream.encode()])
    with recording.working_copy(tmp_path / name) as copy:
        ours, whole = soundfile.read(copy)[0], read_audio(tmp_path / name)
    assert not copy.exists()
    assert abs(len(ours) - len(whole)) < 1000
    count = len(talk[1])  # AAC decodes some bands as new noise, so it never repeats exactly
    assert np.std(ours[:count] - whole[:count]) < 0.03 * np.std(whole)
