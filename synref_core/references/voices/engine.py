"""What a voice is, and what the engines have in common."""

import ctypes
import signal
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from synref_core.corpus.audio import HOP
from synref_core.corpus.utterance import Word
from synref_core.defaults import LANGUAGE
from synref_core.errors import UtteranceError

Sentence = tuple[str, ...]  # normalised words

PREFIX = Path(sys.prefix)  # a conda environment keeps its engines here, whether or not it is active
START_SECONDS, SECONDS_PER_WORD = 60.0, 1.0  # an engine that takes longer has hung
_LIBC = ctypes.CDLL(None)


class Spoken(NamedTuple):
    samples: np.ndarray
    rate: float
    times: np.ndarray  # (n_words, 2): start and end in seconds


@dataclass(frozen=True)
class Voice(ABC):
    """A neutral voice. To add an engine, subclass this and list it in `ENGINES`."""

    engine: ClassVar[str]
    name: str

    @property
    def id(self) -> str:
        return f"{self.engine}:{self.name}"

    @property
    def language(self) -> str:
        return LANGUAGE

    @property
    @abstractmethod
    def method(self) -> str:
        """The kind of synthesis, by which results are grouped."""

    @property
    @abstractmethod
    def version(self) -> str:
        """Changes when the audio could. Raises `MissingVoiceError` if the voice is absent."""

    @abstractmethod
    def say(self, sentences: Sequence[Sentence]) -> list[Spoken]:
        """Synthesise each sentence, with the same result whatever came before it."""

    def run(self, command: list[str], folder: str, sentences: Sequence[Sentence] = ()) -> str:
        """Run the engine's program in `folder`, and return what it printed."""
        limit = START_SECONDS + SECONDS_PER_WORD * sum(map(len, sentences))
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                timeout=limit,
                capture_output=True,
                stdin=subprocess.DEVNULL,
                preexec_fn=_end_with_parent if sys.platform == "linux" else None,
            )
        except subprocess.TimeoutExpired:
            raise self.failure(f"gave no answer in {limit:.0f} s") from None
        if done.returncode:
            message = done.stderr.decode(errors="replace").strip()[-200:]
            raise self.failure(f"stopped with status {done.returncode}. {message}".strip())
        return done.stdout.decode(errors="replace")

    def failure(self, reason: str) -> UtteranceError:
        return UtteranceError("synthesis", f"the voice {self.id} {reason}")

    def token_times(
        self, sentence: Sentence, parts: Sequence[tuple[int, float, float]]
    ) -> np.ndarray:
        """Join an engine's words, given as (token number, start, end), into the sentence's."""
        times = np.full((len(sentence), 2), np.nan)
        for token, start, end in parts:
            if end > start and token < len(sentence):
                times[token] = np.fmin(times[token, 0], start), end
        if np.isnan(times).all():
            raise self.failure("said nothing")
        # A word that the engine passed over in silence gets an instant after the one before it.
        return np.fmax.accumulate(np.append(0, times.ravel()))[1:].reshape(-1, 2)


def _end_with_parent() -> None:
    _LIBC.prctl(1, signal.SIGKILL)  # 1 is PR_SET_PDEATHSIG


def share_time(words: Sequence[str], start: float, end: float) -> list[Word]:
    """Divide a stretch among words in proportion to their letters."""
    letters = np.cumsum([0, *map(len, words)])
    edges = (start + (end - start) * letters / max(letters[-1], 1)).tolist()
    return [Word(word, edges[i], edges[i + 1]) for i, word in enumerate(words)]


SPEECH_RMS = 10 ** (-26 / 20)
FLOOR_RMS = 10 ** (-70 / 20)


def set_level(samples: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Scale so that the words, given as spans of frames, are 26 dB below full scale."""
    spoken = np.concatenate([samples[first * HOP : end * HOP] for first, end in spans])
    return samples * np.float32(SPEECH_RMS / np.sqrt(np.mean(spoken**2) + 1e-12))


def add_floor(samples: np.ndarray, seed: int = 0) -> np.ndarray:
    """Add faint noise: digital silence has no spectrum, and openSMILE gives it arbitrary values."""
    noise = np.random.default_rng(seed).standard_normal(len(samples), np.float32)
    return samples + np.float32(FLOOR_RMS) * noise
