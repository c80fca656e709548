"""A long recording, decoded once and in blocks, so that its length does not bear on memory."""

import io
import math
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import soundfile
import soxr

from synref_core.corpus.audio import MAX_RATE, MIN_RATE, MIN_SECONDS, SAMPLE_RATE
from synref_core.corpus.decoding import AudioFile, open_audio
from synref_core.errors import SynrefError, UtteranceError
from synref_core.parallel import progress
from synref_core.paths import cache_folder

MAX_HOURS, MAX_CHANNELS = 12, 16  # a browser takes no page much larger than 12 hours make

_BLOCK = 1 << 23  # samples, over all channels
_PLAYBACK_RMS, _BIT_RATE = 0.08, 32_000


def length_of(path: Path) -> float:
    """The recording's seconds, if it can be opened and is within the limits."""
    with _opened(path) as file:
        rate, channels, seconds = file.rate, file.channels, file.frames / file.rate
    if not MIN_RATE <= rate <= MAX_RATE:
        raise SynrefError(
            f"{path} has a sample rate of {rate} Hz, outside {MIN_RATE} to {MAX_RATE}."
        )
    if not MIN_SECONDS <= seconds <= 3600 * MAX_HOURS:
        raise SynrefError(
            f"{path} lasts {seconds:g} s, outside {MIN_SECONDS} s to {MAX_HOURS} hours."
        )
    if channels > MAX_CHANNELS:
        raise SynrefError(f"{path} has {channels} channels, over the limit of {MAX_CHANNELS}.")
    return seconds


@contextmanager
def working_copy(path: Path) -> Iterator[Path]:
    """Yield the audio as plain 16 kHz samples. To find a segment in an MP3 is to read up to it."""
    with _opened(path) as file:
        channels = file.channels
    cache_folder().mkdir(parents=True, exist_ok=True)  # on a disk, and one that workers share
    with tempfile.TemporaryDirectory(prefix="timeline-", dir=cache_folder()) as folder:
        copy = Path(folder, "audio.w64")  # unlike WAV, it has no limit of size and no date in it
        try:
            with soundfile.SoundFile(copy, "w", SAMPLE_RATE, channels, "FLOAT") as plain:
                for block in _blocks(path):
                    plain.write(block)
        except soundfile.SoundFileError as error:
            raise SynrefError(f"Cannot write in {cache_folder()}. Is the disk full?") from error
        yield copy


def playback(copy: Path, channels: list[int], speech_rms: float) -> bytes:
    """The mean of `channels` as an MP3 at a constant rate, in which browsers seek exactly."""
    file = io.BytesIO()
    with av.open(file, "w", "mp3") as container:
        stream = container.add_stream(
            "mp3", SAMPLE_RATE, {"compression_level": "7"}, layout="mono", bit_rate=_BIT_RATE
        )
        for block in soundfile.blocks(copy, 60 * SAMPLE_RATE, dtype="float32", always_2d=True):
            mixed = finite(block[:, np.subtract(channels, 1)]).mean(axis=1)
            limited = np.tanh(mixed * np.float32(_PLAYBACK_RMS / speech_rms))
            frame = av.AudioFrame.from_ndarray(limited[None], "flt", "mono")
            frame.rate = SAMPLE_RATE
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


def finite(samples: np.ndarray) -> np.ndarray:
    return np.nan_to_num(samples, posinf=0, neginf=0)


@contextmanager
def _opened(path: Path) -> Iterator[AudioFile]:
    try:
        with open_audio(path) as file:
            yield file
    except UtteranceError as error:
        raise SynrefError(f"{path}: {error}.") from error


def _blocks(path: Path) -> Iterator[np.ndarray]:
    with _opened(path) as file:
        resampler = soxr.ResampleStream(file.rate, SAMPLE_RATE, file.channels)
        # Even blocks, since a codec's padding could leave nothing for a short last one.
        count = math.ceil(file.frames * file.channels / _BLOCK)
        edges = np.linspace(0, file.frames, count + 1).astype(int).tolist()
        for first, last in progress(pairwise(edges), "Decoding", count):
            block = file.read(first, last)
            block = np.pad(block, ((0, last - first - len(block)), (0, 0)))
            if file.rate != SAMPLE_RATE:
                block = resampler.resample_chunk(np.ascontiguousarray(block), last == file.frames)
            yield block
