import io

import av
import numpy as np
import pytest
import soundfile

from synref_core.corpus.audio import duration, read_audio, to_pcm
from synref_core.corpus.decoding import open_audio
from synref_core.errors import UtteranceError

from .test_audio import error_from, sweep


def saved(samples, container, subtype=None, rate=16_000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=container)
    return file.getvalue()


def encoded(samples, container, codec):
    file = io.BytesIO()
    with av.open(file, "w", container) as output:
        stream = output.add_stream(codec, rate=16_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(to_pcm(samples)[None], "s16", "mono")
        frame.rate, frame.pts = 16_000, 0
        output.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


@pytest.fixture
def put(tmp_path):
    def put(content):
        path = tmp_path / f"{len(content)}.audio"
        path.write_bytes(content)
        return path

    return put


def require_refusal_when_cut(put, content):
    with pytest.raises(UtteranceError, match="cut short"):
        read_audio(put(content[: len(content) * 4 // 5]))


@pytest.mark.parametrize("stated", [0, 18_000, 220_000])
@pytest.mark.parametrize(
    ("container", "subtype"), [("WAV", "PCM_16"), ("WAVEX", "PCM_24"), ("RF64", "FLOAT")]
)
def test_a_wav_is_read_past_a_stale_length(put, container, subtype, stated):
    whole = saved(sweep(seconds=7), container, subtype)
    expected = read_audio(put(whole))
    at = 28 if container == "RF64" else whole.index(b"data") + 4
    path = put(whole[:at] + stated.to_bytes(4, "little") + whole[at + 4 :])
    assert np.array_equal(read_audio(path), expected)
    assert np.array_equal(read_audio(path, 5, 6), expected[80_000:96_000])


def test_an_aiff_with_a_stale_length_is_refused(put):
    whole = saved(sweep(), "AIFF")
    at = whole.index(b"SSND") + 4
    with pytest.raises(UtteranceError, match="states less audio"):
        read_audio(put(whole[:at] + (16_008).to_bytes(4) + whole[at + 4 :]))


@pytest.mark.parametrize(
    "after",
    [b"LIST\0\x10\0\0" + b"x" * 4096, b"ID3" + b"x" * 4096, bytes(4096)],
    ids=["chunk", "tag", "padding"],
)
def test_what_follows_the_samples_is_not_audio(put, after):
    assert duration(put(saved(sweep(), "WAV") + after)) == 2


@pytest.mark.parametrize("subtype", ["GSM610", "G721_32", "NMS_ADPCM_32"])
def test_telephone_codecs(put, subtype):
    content = saved(sweep(8000) / 2, "WAV", subtype, 8000)
    assert error_from(read_audio(put(content), 1, 2), sweep()[16_000:] / 2) < 0.05
    require_refusal_when_cut(put, content)


@pytest.mark.parametrize(("container", "codec"), [("wav", "mp3"), ("ogg", "flac"), ("wav", "g722")])
def test_codecs_in_unusual_containers(put, container, codec):
    content = encoded(sweep(), container, codec)
    assert 2 <= len(read_audio(put(content))) / 16_000 < 2.15
    require_refusal_when_cut(put, content)


@pytest.mark.parametrize("rate", [16_000, 44_100])
@pytest.mark.parametrize("container", ["OGG", "MP3", "FLAC", "WAV"])
def test_joined_files_are_read_whole(put, container, rate):
    second = np.tile(sweep(rate, 3)[:, None], 1 if rate == 16_000 else 2)
    path = put(saved(sweep(), container) + saved(second, container, rate=rate))
    expected = np.r_[sweep(), sweep(seconds=3)]
    assert duration(path) == pytest.approx(5)
    assert error_from(read_audio(path), expected) < 0.03
    assert error_from(read_audio(path, 1.5, 4), expected[24_000:64_000]) < 0.03


@pytest.mark.parametrize(("container", "codec"), [("mp3", "mp3"), ("ogg", "flac")])
def test_joined_files_with_tags(put, container, codec):
    content = encoded(sweep(), container, codec) * 2
    assert error_from(read_audio(put(content)), np.tile(sweep(), 2)) < 0.03
    require_refusal_when_cut(put, content)


def test_mu_law_shorten(put):
    def rice(value, bits):
        return "0" * (value >> bits) + f"{(value & ((1 << bits) - 1)) | (1 << bits):b}"

    def block(command, residuals):
        folded = [2 * value if value >= 0 else -2 * value - 1 for value in residuals]
        return rice(command, 2) + rice(3, 3) + "".join(rice(value, 4) for value in folded)

    # Mu-law with a signed zero, one channel, blocks of four.
    code = "".join(rice(4, 2) + rice(value, 4) for value in (8, 1, 4, 0, 0, 0))
    code += block(0, [0, 1, -2, 16]) + block(1, [1, 110, -255, 127])  # 17, 127, -128, -1
    code += rice(6, 2) + rice(1, 2) + block(0, [1, 8, -2, 0]) * 400  # odd low levels are skipped
    code += rice(4, 2)
    code += "0" * (-len(code) % 32)
    header = (
        "NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 1608\nsample_rate -i 8000\n"
        "sample_n_bytes -i 1\nsample_coding -s27 ulaw,embedded-shorten-v2.00\nend_head\n"
    )
    content = header.ljust(1024).encode() + b"ajkg\2" + int(code, 2).to_bytes(len(code) // 8)
    with open_audio(put(content)) as file:
        samples = to_pcm(file.read(0, 12))[:, 0]
    assert list(samples) == [0, 8, -8, 132, 148, 32_124, -32_124, 0, 16, 132, -16, 0]
    require_refusal_when_cut(put, content)
