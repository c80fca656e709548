"""Opening an audio file: with libsndfile, or with FFmpeg for what that cannot read whole."""

import io
import mmap
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple

import numpy as np
import soundfile
import soxr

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
            head, length = file.read(1024), _stated_length(file)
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
    parts = _joined_parts(path)
    if head.startswith(b"OggS") and any(_ends_within_a_page(path, end) for _, end in parts):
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


# Where a file's bytes say more than its header. Decoders miss this, or do not tell.
_SLACK = 1024  # bytes after the samples that are too few to matter
_STARTS = {
    b"OggS": re.compile(rb"OggS\0\x02"),
    b"fLaC": re.compile(rb"fLaC[\0\x80]\0\0\x22"),
    b"RIFF": re.compile(rb"RIFF....WAVE", re.S),
}
_ID3 = re.compile(rb"ID3[\2-\4]\0[\0\x10\x20\x40\x80\xc0]([\0-\x7f]{4})")
_ID3_AT_END = re.compile(rb"TAG[^\1-\x1f]{93}.{32}", re.S)
_ENCODER_FRAME = re.compile(
    rb"\xff[\xe2\xe3\xf2\xf3\xfa\xfb]..(?:..)?\0{7,32}(?:Xing|Info)\0", re.S
)


def _stated_length(file: BinaryIO) -> Literal["right", "too long", "too short"]:
    """Hold the size of a WAV's or AIFF's samples, by its header, against what follows it."""
    size = file.seek(0, 2)
    file.seek(0)
    head = file.read(36)
    if not head.startswith((b"RIFF", b"RIFX", b"RF64", b"FORM")):
        return "right"
    order: Literal["little", "big"] = "big" if head.startswith((b"RIFX", b"FORM")) else "little"
    name, stated, end = b"", 0, 12
    while name not in (b"data", b"SSND"):
        file.seek(end + stated % 2)
        name, stated = file.read(4), int.from_bytes(file.read(4), order)
        if not name.strip(b"\0"):
            return "right"  # for the decoder to judge
        end = file.tell() + stated
    if head.startswith(b"RF64"):
        stated = int.from_bytes(head[28:], order)
        end = file.tell() + stated
    if end > size + 8:
        return "too long" if stated < _UNKNOWN_SIZE else "right"
    if size - end < _SLACK or (name == b"SSND" and not stated):  # a streamed AIFF
        return "right"
    file.seek(end)
    after = re.match(rb"\0?(?:ID3|TAG|APETAGEX)|\0{0,3}([ -~]{4})(.{4})", file.read(12), re.S)
    if after and after[1] != b"RIFF" and int.from_bytes(after[2] or b"", order) <= size - end:
        return "right"
    file.seek(end)
    more = any(block.strip(b"\0") for block in iter(lambda: file.read(1 << 16), b""))
    return "too short" if more else "right"


def _joined_parts(path: Path) -> list[tuple[int, int]]:
    """The byte range of each recording in a file that may be several end to end."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if pattern := _STARTS.get(data[:4]):
            cuts = [match.start() for match in pattern.finditer(data)]
            if data[:4] == b"OggS":  # streams that play together have their first pages in a row
                cuts = [at for at in cuts if data.rfind(b"OggS\0", 0, at) not in cuts]
            return list(pairwise([*cuts, len(data)]))
        tags = [match.span() for match in _ID3_AT_END.finditer(data)]
        for match in _ID3.finditer(data):
            size = sum(byte << 7 * place for place, byte in enumerate(reversed(match[1])))
            tags.append((match.start(), min(match.end() + size, len(data))))
        edges = {edge for tag in tags for edge in tag}
        edges |= {match.start() for match in _ENCODER_FRAME.finditer(data)}
        return [
            (first, last)
            for first, last in pairwise(sorted({0, len(data), *edges}))
            if not any(start <= first < end for start, end in tags)
            and re.search(rb"\xff[\xe0-\xff]", data[first : min(last, first + 4096)])
        ]


def _ends_within_a_page(path: Path, end: int) -> bool:
    """Whether the Ogg stream that stops at byte `end` was cut off."""
    with path.open("rb") as file:
        tail = file.read(end - file.seek(max(end - (1 << 16), 0)))
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
