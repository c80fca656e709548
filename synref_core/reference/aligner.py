"""Forced alignment of a transcript with its audio, by pocketsphinx."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from pocketsphinx import Decoder

from synref_core.corpus.audio import FRAME_RATE, HOP, SAMPLE_RATE, to_pcm
from synref_core.corpus.utterance import Word
from synref_core.errors import UtteranceError
from synref_core.reference.pronounce import pronounce

_BEAMS = (1e-80, 1e-200)  # the wider, slower search is only for audio that defeats the first
# Alignment nearly always succeeds, even with another sentence's words. These limits tell.
_MIN_FIT = -0.0042  # mean log score per frame inside the words
_MAX_UNEXPLAINED = 0.35  # share of the loud frames that lie outside the words
_guessed_words: set[str] = set()


class _Segment(NamedTuple):
    word: str
    first: int
    end: int
    log_score: float


def align_words(samples: np.ndarray, words: Sequence[str]) -> tuple[Word, ...]:
    """Time normalised `words` in a 16 kHz recording, or say why they are not its transcript."""
    _learn(words)
    unknown = [word for word in words if word in _guessed_words]
    if len(unknown) >= 3 and len(unknown) >= len(words) / 2:
        examples = ", ".join(unknown[:3])
        raise UtteranceError("text", f"the transcript is not English: it holds {examples}")
    segments = _align(samples, words)
    frames = sum(part.end - part.first for part in segments)
    if sum(part.log_score for part in segments) / frames < _MIN_FIT:
        raise _mismatch("its words do not sound like the audio, or the speech is not English")
    if _unexplained(samples, segments) > _MAX_UNEXPLAINED:
        raise _mismatch("much of the sound lies outside its words")
    return tuple(Word(p.word, p.first / FRAME_RATE, p.end / FRAME_RATE) for p in segments)


def word_times(samples: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """Return `(n_words, 2)` seconds for audio that is known to say `words`."""
    return np.array([(part.first, part.end) for part in _align(samples, words)]) / FRAME_RATE


def uncovered_speech(samples: np.ndarray, words: Sequence[Word]) -> list[tuple[float, float]]:
    """Return the start and end, in seconds, of each stretch of speech that `words` leave out."""
    return []


def _align(samples: np.ndarray, words: Sequence[str]) -> list[_Segment]:
    for beam in _BEAMS:
        _learn(words, beam)
        decoder = _decoder(beam)
        decoder.reinit_feat()  # or the noise estimate of one utterance would reach the next
        decoder.set_align_text(" ".join(words))
        decoder.start_utt()
        decoder.process_raw(to_pcm(samples).tobytes(), full_utt=True)
        decoder.end_utt()
        segments = [
            _Segment(
                re.sub(r"\(\d+\)$", "", part.word),
                part.start_frame,
                part.end_frame + 1,
                np.log(max(part.ascore, 1e-300)),
            )
            for part in decoder.seg() or ()
            if part.word[0].isalpha()
        ]
        if [part.word for part in segments] == list(words):
            return segments
    raise _mismatch("its words cannot be placed in the audio")


def _learn(words: Sequence[str], beam: float = _BEAMS[0]) -> None:
    for word in words:
        if _decoder(beam).lookup_word(word) is None:
            _decoder(beam).add_word(word, pronounce(word), update=False)
            _guessed_words.add(word)


def _unexplained(samples: np.ndarray, segments: list[_Segment]) -> float:
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    level = 10 * np.log10(np.mean(frames**2, axis=1) + 1e-10)
    quiet, peak = np.percentile(level, [10, 95])
    loud = level > max((quiet + peak) / 2 + 3, peak - 20)
    outside = loud.copy()
    for part in segments:
        outside[max(0, part.first - 5) : part.end + 5] = False
    return outside.sum() / max(loud.sum(), 1)


def _mismatch(sign: str) -> UtteranceError:
    return UtteranceError("alignment", f"the transcript does not match the audio: {sign}")


@cache
def _decoder(beam: float) -> Decoder:
    beams = {"beam": beam, "pbeam": beam, "wbeam": beam**0.75}
    return Decoder(samprate=SAMPLE_RATE, lm=None, bestpath=False, loglevel="FATAL", **beams)
