import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from synref_core.corpus.audio import duration, read_audio, to_pcm, write_audio
from synref_core.errors import UtteranceError

from .trees import shorten_sphere


def sweep(rate=16_000, seconds=2):
    """Never repeats itself, so a shift in time shows."""
    time = np.arange(round(rate * seconds)) / rate
    return 0.5 * np.sin(2 * np.pi * (200 + 40 * time) * time)


def error_from(samples, expected):
    return np.sqrt(np.mean((samples - expected)[400:-400] ** 2))


def encode(path, samples, codec, **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(to_pcm(samples)[None], "s16", "mono")
        frame.rate, frame.pts = 16_000, 0
        container.mux([*stream.encode(frame), *stream.encode()])


@pytest.mark.parametrize(
    ("name", "rate", "subtype", "channels", "tolerance"),
    [
        ("a.wav", 8_000, "PCM_16", 1, 1e-3),
        ("a.wav", 96_000, "PCM_24", 2, 1e-3),
        ("a.wav", 22_050, "FLOAT", 6, 1e-3),
        ("a.wav", 8_000, "ULAW", 1, 0.01),
        ("Müller's café 1.flac", 44_100, "PCM_24", 2, 1e-3),
        ("a.nist", 8_000, "PCM_16", 1, 1e-3),
        ("a.mp3", 44_100, None, 2, 0.02),
        ("a.ogg", 48_000, None, 1, 0.02),
    ],
)
def test_every_format_gives_the_same_samples(tmp_path, name, rate, subtype, channels, tolerance):
    path = tmp_path / name
    soundfile.write(path, np.tile(sweep(rate, 7)[:, None], channels), rate, subtype)
    expected = sweep(seconds=7)
    assert duration(path) == pytest.approx(7)
    assert error_from(read_audio(path), expected) < tolerance
    assert error_from(read_audio(path, 5, 6.5), expected[80_000:104_000]) < tolerance


def test_a_phone_recording_is_read_in_time(tmp_path):
    encode(tmp_path / "a.m4a", sweep(seconds=7), "aac")
    assert error_from(read_audio(tmp_path / "a.m4a", 5, 6), sweep(seconds=6)[80_000:]) < 0.02


def test_an_mp3_without_a_length_is_read_to_its_end(tmp_path):
    encode(tmp_path / "a.mp3", sweep(), "mp3", write_xing="0")
    assert 2 <= len(read_audio(tmp_path / "a.mp3")) / 16_000 < 2.2


def test_shorten_is_decoded_exactly(tmp_path):
    samples = sweep(seconds=1.003)
    (tmp_path / "a.wv1").write_bytes(shorten_sphere(samples))
    assert np.array_equal(to_pcm(read_audio(tmp_path / "a.wv1")), to_pcm(samples))
    assert np.array_equal(
        to_pcm(read_audio(tmp_path / "a.wv1", 0.5, 1)), to_pcm(samples)[8000:16000]
    )


@given(first=st.integers(0, 20_000), length=st.integers(3200, 12_000))
def test_a_segment_is_a_slice_of_what_was_written(tmp_path_factory, first, length):
    path = tmp_path_factory.getbasetemp() / "written.flac"
    write_audio(path, sweep())
    segment = read_audio(path, first / 16_000, (first + length) / 16_000)
    assert np.array_equal(to_pcm(segment), to_pcm(sweep())[first : first + length])


@pytest.mark.parametrize("gain", [2, 5, 65_536])
def test_float_above_full_scale_is_turned_down_not_clipped(tmp_path, gain):
    soundfile.write(tmp_path / "a.wav", gain * sweep(), 16_000, "FLOAT")
    assert error_from(read_audio(tmp_path / "a.wav"), 2 * sweep()) < 1e-4


def test_clipped_audio_stays_below_full_scale_after_resampling(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.sign(sweep(44_100)), 44_100)
    assert 0.99 < read_audio(tmp_path / "a.wav").max() < 1


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "nist", "aiff", "rf64", "wv1"])
def test_truncated_files_are_refused(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    noise = np.random.default_rng(0).normal(0, 0.1, 64_000)
    if suffix == "wv1":
        path.write_bytes(shorten_sphere(noise))
    else:
        soundfile.write(path, noise, 16_000)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UtteranceError, match="cut short"):
        read_audio(path)


def test_a_streamed_wav_is_not_taken_for_truncated(tmp_path):
    write_audio(tmp_path / "a.wav", sweep())
    whole = (tmp_path / "a.wav").read_bytes()
    (tmp_path / "a.wav").write_bytes(whole[:40] + b"\xff" * 4 + whole[44:])
    assert len(read_audio(tmp_path / "a.wav")) == 32_000


@pytest.mark.parametrize(
    ("samples", "rate", "span", "message"),
    [
        (np.zeros(8000), 8000, (), "silent"),
        (np.full(8000, 0.2), 8000, (), "silent"),
        (np.zeros(0), 8000, (), "no samples"),
        (sweep(seconds=0.19), 16_000, (), "too short"),
        (np.zeros(601 * 8000), 8000, (), "too long"),
        (sweep(), 4000, (), "sample rate"),
        (np.r_[sweep(), np.nan], 16_000, (), "NaN"),
        (np.c_[sweep(), -sweep()], 16_000, (), "cancel"),
        (sweep(), 16_000, (1, 3), "not within the file"),
        (sweep(), 16_000, (1.5, 0.5), "not within the file"),
        (sweep(), 16_000, (-1, 1), "not within the file"),
    ],
)
def test_unusable_audio_names_its_cause(tmp_path, samples, rate, span, message):
    soundfile.write(tmp_path / "a.wav", samples, rate, "FLOAT")
    with pytest.raises(UtteranceError, match=message):
        read_audio(tmp_path / "a.wav", *span)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file"),
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (b"<html>Not found</html>", "not audio"),
        (b"ffconcat version 1.0\nfile other.wav\n", "not audio"),
    ],
)
def test_files_that_are_not_audio(tmp_path, content, message):
    write_audio(tmp_path / "other.wav", sweep())
    if content is not None:
        (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(UtteranceError, match=message):
        read_audio(tmp_path / "a.wav")


@given(suffix=st.sampled_from(["wav", "flac", "mp3", "ogg", "nist"]), data=st.data())
def test_a_damaged_header_gives_samples_or_a_message(tmp_path_factory, suffix, data):
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    soundfile.write(path, sweep(seconds=0.5), 16_000)
    content = bytearray(path.read_bytes())
    for position in data.draw(st.lists(st.integers(0, 200), min_size=1, max_size=4)):
        content[position] = data.draw(st.integers(0, 255))
    path.write_bytes(content)
    try:
        assert np.abs(read_audio(path)).max() <= 1
    except UtteranceError as error:
        assert error.stage == "audio"
