"""Opening an audio file of any format: libsndfile where it can, and FFmpeg for the rest."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from synref_core.errors import UtteranceError

_TRUNCATED = "the file is cut short or damaged; copy or export it again"
_UNKNOWN_SIZE = 0x7FFF_0000  # a recorder that streams declares at least this many bytes


class AudioFile(NamedTuple):
    rate: int
    channels: int
    frames: int
    read: Callable[[int, int], np.ndarray]  # first, last -> float32 (last - first, channels)


@contextmanager
def open_audio(path: str | Path) -> Iterator[AudioFile]:
    """Read the header, and no samples yet. Any fault of the file raises `UtteranceError`."""
    try:
        with Path(path).open("rb") as file:
            head = file.read(1024)
        if not head:
            raise UtteranceError("audio", "the file is empty")
        if head.startswith(b"version https://git-lfs"):
            raise UtteranceError("audio", "a Git LFS stub, not audio; run `git lfs pull`")
        with soundfile.SoundFile(path) as sound:
            yield AudioFile(sound.samplerate, sound.channels, sound.frames, partial(_read, sound))
    except OSError as error:
        raise UtteranceError("audio", f"cannot open the file: {error.strerror}") from error
    except soundfile.SoundFileError as error:
        raise UtteranceError("audio", _TRUNCATED) from error


def _read(sound: soundfile.SoundFile, first: int, last: int) -> np.ndarray:
    sound.seek(first)
    return sound.read(last - first, "float32", always_2d=True)
