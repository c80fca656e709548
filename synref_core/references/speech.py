"""Sentences spoken by a voice, made once and then read from the cache."""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cachetools
import numpy as np

from synref_core import cache
from synref_core.corpus.audio import HOP, SAMPLE_RATE, resample, to_pcm
from synref_core.errors import UtteranceError
from synref_core.parallel import parallel_map
from synref_core.references import overlap_add
from synref_core.references.voices import Sentence, Spoken, Voice
from synref_core.references.voices.engine import add_floor, set_level
from synref_core.references.warp import speech_mfccs, word_spans

PHRASE_WORDS = 50  # longer texts are spoken in parts, since Piper's cost grows with the square
_BATCH = 24  # phrases for one start of an engine
_KEPT_SAMPLES = 600 * SAMPLE_RATE  # in memory: under 200 MB, with all that is derived from them


@dataclass(eq=False)
class Speech:
    """One voice's sentence at 16 kHz, with each word's first and end frame in `spans`."""

    voice: Voice
    words: Sentence
    clean: np.ndarray
    spans: np.ndarray

    @cached_property
    def audio(self) -> np.ndarray:
        return self.with_floor(self.clean)

    @cached_property
    def mfccs(self) -> np.ndarray:
        return speech_mfccs(self.audio, self.spans)

    @cached_property
    def manipulation(self) -> Any:
        return overlap_add.analyse(self.clean)

    def with_floor(self, samples: np.ndarray) -> np.ndarray:
        # Each voice has its own noise, so that the family does not agree exactly in pauses.
        return add_floor(samples, zlib.crc32(self.voice.id.encode()))


def speak(voice: Voice, words: Sentence) -> Speech:
    """Say normalised words. The result repeats exactly, and may be shared: do not change it."""
    if len(words) <= PHRASE_WORDS:
        return _speak_phrase(voice, words)
    parts = [_speak_phrase(voice, phrase) for phrase in _phrases(words)]
    offsets = np.cumsum([0] + [len(part.clean) // HOP for part in parts])
    spans = [part.spans + offset for part, offset in zip(parts, offsets, strict=False)]
    return Speech(voice, words, np.concatenate([part.clean for part in parts]), np.vstack(spans))


def speak_ahead(voices: Sequence[Voice], sentences: Iterable[Sentence]) -> None:
    """Fill the cache in parallel and in batches, which spares most starts of the engines."""
    phrases = sorted({phrase for words in sentences for phrase in _phrases(words)})
    batches = []
    for voice in voices:
        new = [words for words in phrases if not _entry(voice, words).exists()]
        batches += [(voice, new[first : first + _BATCH]) for first in range(0, len(new), _BATCH)]
    parallel_map(_speak_batch, batches, label="Synthesis")


def _phrases(words: Sentence) -> list[Sentence]:
    size = -(-len(words) // -(-len(words) // PHRASE_WORDS))
    return [words[first : first + size] for first in range(0, len(words), size)]


@cachetools.cached(cachetools.LRUCache(_KEPT_SAMPLES, lambda speech: len(speech.clean)))
def _speak_phrase(voice: Voice, words: Sentence) -> Speech:
    stored = cache.load(_entry(voice, words)) or _say(voice, [words])[0]
    return Speech(voice, words, stored["pcm"] / np.float32(32768), stored["spans"])


def _speak_batch(batch: tuple[Voice, list[Sentence]]) -> None:
    # `speak` tries what is missing one by one, and blames the right utterance.
    with suppress(UtteranceError):
        _say(*batch)


def _say(voice: Voice, phrases: Sequence[Sentence]) -> list[cache.Arrays]:
    said = [_tidy(spoken) for spoken in voice.say(phrases)]
    for words, arrays in zip(phrases, said, strict=True):
        cache.store(_entry(voice, words), arrays)
    return said


def _entry(voice: Voice, words: Sentence) -> Path:
    key = voice.id, voice.version, cache.versions("soxr"), words
    return cache.entry("speech", key, (type(voice), _tidy))


def _tidy(spoken: Spoken) -> cache.Arrays:
    spans = word_spans(spoken.times)
    samples = resample(spoken.samples, spoken.rate)
    n_frames = max(len(samples) // HOP + 1, spans[-1, 1]) + 10  # some voices stop dead
    samples = np.pad(samples, (0, n_frames * HOP - len(samples)))
    return {"pcm": to_pcm(set_level(samples, spans)), "spans": spans}
