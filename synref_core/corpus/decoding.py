"""Opening an audio file: with libsndfile, or with FFmpeg for what that cannot read whole."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

from synref_core.errors import UtteranceError

_DAMAGED = "the file is cut short or damaged; copy or export it again"
# MP3 is not here: libsndfile guesses the length of some, and drops what lies beyond its guess.
_LIBSNDFILE = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"caff", b"fLaC", b"OggS", b"NIST")
# Plain containers only: a playlist could make FFmpeg open other files and addresses.
_FFMPEG = {"format_whitelist": "mp3,nistsphere,flac,mov,matroska,aac"}
_UNKNOWN_SIZE = 0x7FFF_0000  # a recorder that streams declares at least this much
_PADDING = 0.25  # seconds that a lossy codec may add at the ends
_WARM_UP = 2  # seconds decoded ahead of a segment, since frames lean on earlier ones


class AudioFile(NamedTuple):
    rate: int
    channels: int
    frames: int
    read: Callable[[int, int], np.ndarray]  # first, last -> float32 (n_frames, n_channels)


@contextmanager
def open_audio(path: str | Path) -> Iterator[AudioFile]:
    """Read the header, and no samples yet. Any fault of the file raises `UtteranceError`."""
    path = Path(path).absolute()
    try:
        with path.open("rb") as file:
            head = file.read(1024)
        if not head:
            raise _fault("the file is empty")
        if head.startswith(b"version https://git-lfs"):
            raise _fault("a Git LFS stub, not audio; run `git lfs pull`")
        count = re.search(rb"sample_count -i (\d+)", head) if head.startswith(b"NIST") else None
        declared = int(count[1]) if count else None
        if head.startswith(_LIBSNDFILE) and b"embedded-shorten" not in head:
            with soundfile.SoundFile(path) as sound:
                if sound.frames < np.iinfo(np.int64).max:  # else a FLAC of unstated length
                    if _cut_short(sound.extra_info) or sound.frames < (declared or 0):
                        raise _fault(_DAMAGED)
                    read = partial(_read, sound)
                    yield AudioFile(sound.samplerate, sound.channels, sound.frames, read)
                    return
        yield _open_with_ffmpeg(path, declared, path.stat().st_ctime_ns, path.stat().st_size)
    except OSError as error:
        raise _fault(f"cannot open {path}: {error.strerror}") from error
    except soundfile.SoundFileError as error:
        raise _fault(_DAMAGED) from error


def _fault(reason: str) -> UtteranceError:
    return UtteranceError("audio", reason)


def _cut_short(log: str) -> bool:
    """libsndfile reads what is left of a truncated file, and says so only in its log."""
    sizes = re.findall(r"(?:data|SSND|Riff size) +: (\d+) \(should be (\d+)\)", log)
    return any(int(found) + 8 < int(stated) < _UNKNOWN_SIZE for stated, found in sizes) or (
        "lacks an end-of-stream bit" in log and "Junk after the last page" in log
    )


def _read(sound: soundfile.SoundFile, first: int, last: int) -> np.ndarray:
    sound.seek(first)
    samples = sound.read(last - first, "float32", always_2d=True)
    if len(samples) < last - first:
        raise _fault(_DAMAGED)
    return samples


@contextmanager
def _stream(path: Path) -> Iterator[Any]:
    import av

    unknown = "not audio that can be read; save it as WAV, FLAC, MP3, OGG or SPHERE"
    container = None
    try:
        with av.open(path, container_options=_FFMPEG, metadata_errors="ignore") as container:
            if not (container.streams.audio and container.streams.audio[0].codec_context):
                raise _fault(unknown)
            if not container.streams.audio[0].rate:
                raise _fault(unknown)
            yield container.streams.audio[0]
    except (av.FFmpegError, ValueError) as error:
        raise _fault(_DAMAGED if container else unknown) from error


@lru_cache(maxsize=64)
def _open_with_ffmpeg(path: Path, frames: int | None, *_signs_of_change: int) -> AudioFile:
    with _stream(path) as stream:
        frames = frames or round(_seconds(stream) * stream.rate)
        return AudioFile(stream.rate, stream.channels, frames, partial(_decode, path))


def _seconds(stream: Any) -> float:
    """Add up the packets, which is quick, and hold the header's duration against that."""
    container = stream.container
    ends = (p.pts + (p.duration or 0) for p in container.demux(stream) if p.pts is not None)
    present = float((max(ends, default=0) - (stream.start_time or 0)) * stream.time_base)
    stated = stream.duration * stream.time_base if stream.duration else None
    # With no encoder's header, which would also set a start, the duration is FFmpeg's guess.
    if container.format.name in ("mp3", "aac") and not stream.start_time:
        return present
    if stated and stated > present + _PADDING:
        raise _fault(_DAMAGED)
    return float(stated) if stated and stated > present - _PADDING else present


def _decode(path: Path, first: int, last: int) -> np.ndarray:
    import av

    with _stream(path) as stream:
        rate, origin = stream.rate, stream.start_time or 0
        lossless = stream.codec_context.name in ("shorten", "flac")
        seek = first > 2 * _WARM_UP * rate and not lossless
        if seek:
            ticks = int((first / rate - _WARM_UP) / stream.time_base)
            stream.container.seek(origin + ticks, stream=stream)
        to_float = av.AudioResampler("fltp", stream.layout, rate)
        position, blocks = None, [np.empty((0, stream.channels), np.float32)]
        for frame in stream.container.decode(stream):
            if position is None:
                position = round((frame.pts - origin) * stream.time_base * rate) if seek else 0
            for block in to_float.resample(frame):
                if position + block.samples > first:
                    blocks.append(block.to_ndarray().T[max(first - position, 0) : last - position])
                position += block.samples
            if position >= last:
                break
        samples = np.concatenate(blocks)
    if len(samples) < last - first - (0 if lossless else _PADDING * rate) or not len(samples):
        raise _fault(_DAMAGED)
    return samples
