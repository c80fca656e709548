"""Forced alignment of an English transcript with its audio, by pocketsphinx."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
from pocketsphinx import Decoder

from synref_core.corpus.audio import FRAME_RATE, HOP, SAMPLE_RATE, resample
from synref_core.corpus.utterance import Word
from synref_core.errors import UtteranceError
from synref_core.references.by_synthesis import MAX_ASIDE, MAX_UNEXPLAINED, mismatch
from synref_core.references.spotting import (
    Segment,
    decode,
    denoise,
    lead_over_decoys,
    only_words,
    pronounce,
)

_BEAMS = (1e-80, 1e-200)  # the wider, slower search is only for audio that defeats the first
# Alignment nearly always succeeds, even with another sentence's words. Within these limits it is
# trusted; beyond them lie wrong transcripts, but also shouts, sobs and noise, so decoys decide.
_MIN_FIT = -0.0042  # mean log score per frame inside the words
_SURE_FIT, _SHORT = -0.0033, 20  # so few words can reach `_MIN_FIT` by luck
_MIN_LEAD, _MIN_LEAD_IN_NOISE = -0.00045, -0.00095  # log score per frame over the best decoy
_NOISY = 13  # dB from the floor to the peaks
_SLOWER = 1.15  # brings a high voice's formants, and a quick one's pace, nearer the model's
_guessed_words: set[str] = set()


def align_words(samples: np.ndarray, words: Sequence[str]) -> tuple[Word, ...]:
    """Time normalised `words` in a 16 kHz recording, or say why they are not its transcript."""
    _learn(words)
    unknown = [word for word in words if word in _guessed_words]
    if len(unknown) >= 3 and len(unknown) >= len(words) / 2:
        examples = ", ".join(unknown[:3])
        raise UtteranceError(
            "text", f"the transcript is not English: it holds {examples}. Give its `--language`"
        )
    segments, fit = [], -np.inf
    with suppress(UtteranceError):
        segments = _align(samples, words)
        frames = sum(part.end - part.first for part in segments)
        fit = sum(part.log_score for part in segments) / frames
    if fit < _MIN_FIT or _unexplained(samples, segments)[0] > MAX_UNEXPLAINED:
        segments = _second_opinion(samples, words)
    elif fit < _SURE_FIT and len(words) <= _SHORT and not _is_clipped(samples):
        _second_opinion(samples, words)  # only to confirm
    return tuple(Word(p.word, p.first / FRAME_RATE, p.end / FRAME_RATE) for p in segments)


def word_times(samples: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """Return `(n_words, 2)` seconds for audio that is known to say `words`."""
    return np.array([(part.first, part.end) for part in _align(samples, words)]) / FRAME_RATE


def _align(samples: np.ndarray, words: Sequence[str]) -> list[Segment]:
    for beam in _BEAMS:
        _learn(words, beam)
        decoder = _decoder(beam)
        decoder.set_align_text(" ".join(words))
        segments = only_words(decode(decoder, samples))
        if [part.word for part in segments] == list(words):
            return segments
    raise mismatch("its words cannot be placed in the audio")


def _second_opinion(samples: np.ndarray, words: Sequence[str]) -> list[Segment]:
    """Place `words` if they fit the audio about as well as the best decoy, or else refuse them."""
    floor, peak = np.percentile(frame_levels(samples), [10, 95])
    cleaned = denoise(samples)
    for pace in (1, _SLOWER):
        lead, found = lead_over_decoys(resample(cleaned, SAMPLE_RATE / pace), words)
        # Noise hides the evidence, and to refuse for that would lose the quiet emotions first.
        if lead > (_MIN_LEAD_IN_NOISE if peak - floor < _NOISY else _MIN_LEAD):
            found = [p._replace(first=int(p.first / pace), end=int(p.end / pace)) for p in found]
            share, frames = _unexplained(samples, found)
            if share > MAX_UNEXPLAINED and frames > MAX_ASIDE:
                raise mismatch("much of the sound lies outside its words")
            return found
    raise mismatch("its words do not sound like the audio. Is `--language` right?")


def _learn(words: Sequence[str], beam: float = _BEAMS[0]) -> None:
    for word in words:
        if _decoder(beam).lookup_word(word) is None:
            _decoder(beam).add_word(word, pronounce(word), update=False)
            _guessed_words.add(word)


def _unexplained(samples: np.ndarray, segments: Sequence[Segment]) -> tuple[float, int]:
    """The share and the number of the loud frames that lie outside the words."""
    loud = _loud(samples)
    outside = loud.copy()
    for part in segments:
        outside[max(0, part.first - 5) : part.end + 5] = False
    return outside.sum() / max(loud.sum(), 1), outside.sum()


def _is_clipped(samples: np.ndarray) -> bool:
    """Whether overload is enough to explain a mediocre fit."""
    return bool(np.mean(np.abs(samples) > 0.98 * np.abs(samples).max()) > 0.01)


def frame_levels(samples: np.ndarray) -> np.ndarray:
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    return 10 * np.log10(np.mean(frames**2, axis=1) + 1e-10)


def _loud(samples: np.ndarray) -> np.ndarray:
    level = frame_levels(samples)
    quiet, peak = np.percentile(level, [10, 95])
    return level > max((quiet + peak) / 2 + 3, peak - 20)


@cache
def _decoder(beam: float) -> Decoder:
    beams = {"beam": beam, "pbeam": beam, "wbeam": beam**0.75}
    return Decoder(samprate=SAMPLE_RATE, lm=None, bestpath=False, loglevel="FATAL", **beams)
