"""Where an audio file's bytes say more than its header. Decoders miss this, or do not tell."""

import mmap
import re
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO, Literal

_UNKNOWN_SIZE = 0x7FFF_0000  # a recorder that streams declares at least this much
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


def stated_length(file: BinaryIO) -> Literal["right", "too long", "too short"]:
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


def joined_parts(path: Path) -> list[tuple[int, int]]:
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


def ends_within_a_page(path: Path, end: int) -> bool:
    """Whether the Ogg stream that stops at byte `end` was cut off."""
    with path.open("rb") as file:
        tail = file.read(end - file.seek(max(end - (1 << 16), 0)))
    page = tail[tail.rfind(b"OggS\0") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
