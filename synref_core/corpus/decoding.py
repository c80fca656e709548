"""Opening an audio file: with libsndfile, or with FFmpeg for what that cannot read whole."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr

from synref_core.corpus.containers import ends_within_a_page, joined_parts, stated_length
from synref_core.corpus.shorten import decode_mu_law
from synref_core.errors import UtteranceError

_DAMAGED = "the file is cut short or damaged; copy or export it again"
_LIBSNDFILE = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"caff", b"fLaC", b"OggS", b"NIST")
_JOINABLE = re.compile(rb"OggS|fLaC|ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]")
# Plain containers only: a playlist could make FFmpeg open other files and addresses.
_FFMPEG = {"format_whitelist": "mp3,nistsphere,flac,mov,matroska,aac,wav,w64,ogg,aiff,caf,au,amr"}
_UNKNOWN_SIZE = 0x7FFF_0000  # a recorder that streams declares at least this much
_PADDING = 0.25  # seconds that a lossy codec may add at the ends
_WARM_UP = 2  # seconds decoded ahead of a segment, since frames lean on earlier ones

_Part = tuple[int, int] | None  # a range of a file's bytes, or all of them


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
            head, length = file.read(1024), stated_length(file)
            status = os.fstat(file.fileno())
        if not head:
            raise _fault("the file is empty")
        if head.startswith(b"version https://git-lfs"):
            raise _fault("a Git LFS stub, not audio; run `git lfs pull`")
        if length == "too long":
            raise _fault(_DAMAGED)
        if length == "too short" and head.startswith(b"FORM"):
            raise _fault("the header states less audio than the file holds; export it again")
        count = re.search(rb"sample_count -i (\d+)", head) if head.startswith(b"NIST") else None
        declared = int(count[1]) if count else None
        version = status.st_ctime_ns, status.st_size
        joinable = _JOINABLE.match(head) or (length == "too short" and head.startswith(b"RIFF"))
        parts = _parts(path, head[:4], *version) if joinable else []
        if count and re.search(rb"(?:u|mu-)law,embedded-shorten", head):
            yield _open_mu_law_shorten(path, head, declared or 0, *version)
        elif len(parts) > 1:
            yield _join([_open_with_ffmpeg(path, part, False, None, *version) for part in parts])
        elif length == "right" and (sound := _open_with_libsndfile(path, head)) is not None:
            with sound:
                if _cut_short(sound.extra_info) or sound.frames < (declared or 0):
                    raise _fault(_DAMAGED)
                yield AudioFile(
                    sound.samplerate, sound.channels, sound.frames, partial(_read, sound)
                )
        else:
            yield _open_with_ffmpeg(path, None, length == "too short", declared, *version)
    except OSError as error:
        raise _fault(f"cannot open {path}: {error.strerror}") from error
    except soundfile.SoundFileError as error:
        raise _fault(_DAMAGED) from error


def _fault(reason: str) -> UtteranceError:
    return UtteranceError("audio", reason)


def _open_with_libsndfile(path: Path, head: bytes) -> soundfile.SoundFile | None:
    """None for what it cannot open or measure: it guesses an MP3's length, and drops the rest."""
    if not head.startswith(_LIBSNDFILE):
        return None
    try:
        sound = soundfile.SoundFile(path)
    except soundfile.SoundFileError:
        return None
    if sound.frames < np.iinfo(np.int64).max and not sound.subtype.startswith("MPEG"):
        return sound
    sound.close()
    return None


@lru_cache(maxsize=64)
def _parts(path: Path, head: bytes, *_signs_of_change: int) -> list[tuple[int, int]]:
    parts = joined_parts(path)
    if head.startswith(b"OggS") and any(ends_within_a_page(path, end) for _, end in parts):
        raise _fault(_DAMAGED)
    return parts


def _join(parts: list[AudioFile]) -> AudioFile:
    """Recordings end to end, at the highest of their rates and channel counts."""
    rate, channels = max(part.rate for part in parts), max(part.channels for part in parts)
    if any(part.channels not in (1, channels) for part in parts):
        raise _fault("it joins recordings with different numbers of channels; save it as WAV")
    edges = np.cumsum([0, *(part.frames * rate // part.rate for part in parts)]).tolist()

    def read(first: int, last: int) -> np.ndarray:
        samples = np.zeros((last - first, channels), np.float32)
        for part, (start, end) in zip(parts, pairwise(edges), strict=True):
            since, until = max(first, start), min(last, end)
            own = [(edge - start) * part.rate // rate for edge in (since, until)]
            if own[0] < own[1]:
                piece = part.read(*own)
                if part.rate != rate:
                    piece = soxr.resample(piece, part.rate, rate)[: until - since]
                samples[since - first :][: len(piece)] = piece
        return samples

    return AudioFile(rate, channels, edges[-1], read)


@lru_cache(maxsize=2)
def _open_mu_law_shorten(path: Path, head: bytes, frames: int, *_signs_of_change: int) -> AudioFile:
    rate = re.search(rb"sample_rate -[ir] (\d+)", head)
    try:
        samples = decode_mu_law(path.read_bytes()[int(head[8:16]) :], frames)
    except (ValueError, OverflowError) as error:
        raise _fault(_DAMAGED) from error
    if not rate or not int(rate[1]):
        raise _fault(_DAMAGED)
    return AudioFile(
        int(rate[1]), samples.shape[1], frames, lambda a, b: samples[a:b] / np.float32(32768)
    )


def _cut_short(log: str) -> bool:
    """libsndfile reads what is left of a truncated file, and says so only in its log."""
    sizes = re.findall(r"(?:data|SSND|Riff size) +: (\d+) \(should be (\d+)\)", log)
    return any(int(found) + 8 < int(stated) < _UNKNOWN_SIZE for stated, found in sizes) or (
        "lacks an end-of-stream bit" in log and "Junk after the last page" in log
    )


def _read(sound: soundfile.SoundFile, first: int, last: int) -> np.ndarray:
    if sound.seekable():
        sound.seek(first)
        samples = sound.read(last - first, "float32", always_2d=True)
    else:  # telephone codecs such as GSM
        samples = soundfile.read(sound.name, last, dtype="float32", always_2d=True)[0][first:]
    if len(samples) < last - first:
        raise _fault(_DAMAGED)
    return samples


@contextmanager
def _stream(path: Path, part: _Part, stale: bool) -> Iterator[Any]:
    import av

    unknown = "not audio that can be read; save it as WAV, FLAC, MP3, OGG or SPHERE"
    with path.open("rb") as file:
        known = file.read(4) in _LIBSNDFILE
        source = io.BytesIO(file.read(part[1] - file.seek(part[0]))) if part else path
    options = _FFMPEG | {"ignore_length": "1"} if stale else _FFMPEG
    container = None
    try:
        with av.open(source, "r", container_options=options, metadata_errors="ignore") as container:
            if not (container.streams.audio and container.streams.audio[0].codec_context):
                raise _fault(unknown)
            if not container.streams.audio[0].rate:
                raise _fault(unknown)
            yield container.streams.audio[0]
    except (av.FFmpegError, ValueError) as error:
        raise _fault(_DAMAGED if container or known else unknown) from error


@lru_cache(maxsize=64)
def _open_with_ffmpeg(
    path: Path, part: _Part, stale: bool, frames: int | None, *_signs_of_change: int
) -> AudioFile:
    with _stream(path, part, stale) as stream:
        frames = frames or round(_seconds(stream) * stream.rate)
        return AudioFile(stream.rate, stream.channels, frames, partial(_decode, path, part, stale))


def _seconds(stream: Any) -> float:
    """Add up the packets, which is quick, and hold the header's duration against that."""
    container = stream.container
    ends = (p.pts + (p.duration or 0) for p in container.demux(stream) if p.pts is not None)
    present = float((max(ends, default=0) - (stream.start_time or 0)) * stream.time_base)
    stated = stream.duration * stream.time_base if stream.duration else None
    # With no encoder's header, which would also set a start, the duration is FFmpeg's guess.
    # A WAV's size has been checked already, and its count of samples is often wrong.
    name = container.format.name
    if name == "wav" or (name in ("mp3", "aac") and not stream.start_time):
        return present
    if stated and stated > present + _PADDING:
        raise _fault(_DAMAGED)
    return float(stated) if stated and stated > present - _PADDING else present


def _decode(path: Path, part: _Part, stale: bool, first: int, last: int) -> np.ndarray:
    import av

    with _stream(path, part, stale) as stream:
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
