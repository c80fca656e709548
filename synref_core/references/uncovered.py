"""Speech that no word of a transcript covers, which tells that the transcript lacks words."""

from collections.abc import Sequence

import numpy as np

from synref_core import cache
from synref_core.corpus.audio import FRAME_RATE
from synref_core.corpus.utterance import Utterance, Word
from synref_core.defaults import LANGUAGE
from synref_core.references.aligner import _sonorous, _voiced, uncovered_speech

_SYLLABLE, _TRACE = 12, 4  # frames of speech outside the words: to report, and to look closer
_STRETCHED = 1.8  # times the speech that the median word has for its letters


def uncovered(
    utterance: Utterance, words: Sequence[Word], thorough: bool = True
) -> list[tuple[float, float]]:
    """The start and end of each such stretch, in seconds.

    English words are placed afresh, which is slow. Unless `thorough`, that is done only if the
    words as they lie leave speech over, or one seems to be stretched over a missing neighbour.
    """
    key = utterance.audio_key(), list(words), utterance.language, thorough
    stretches = cache.cached_array(
        "uncovered",
        (key, cache.versions("pocketsphinx", "praat-parselmouth")),
        lambda: np.array(_search(utterance.audio(), words, utterance.language, thorough)),
    )
    return [(start, end) for start, end in stretches.tolist()]


def _search(
    samples: np.ndarray, words: Sequence[Word], language: str, thorough: bool
) -> list[tuple[float, float]]:
    speech, held = _voiced(samples), []
    speech &= _sonorous(samples)[: len(speech)]
    for text, start, end in words:
        frames = slice(round(start * FRAME_RATE), round(end * FRAME_RATE))
        held.append(speech[frames].sum() / (len(text) + 2))
        speech[frames] = False
    if language != LANGUAGE:  # alignment by synthesis leaves what it cannot match in a gap
        runs = np.ma.clump_masked(np.ma.masked_array(speech, speech))
        long = [run for run in runs if run.stop - run.start >= _SYLLABLE]
        return [(run.start / FRAME_RATE, run.stop / FRAME_RATE) for run in long]
    suspect = speech.sum() >= _TRACE or max(held) > _STRETCHED * np.median(held)
    return uncovered_speech(samples, words) if thorough or suspect else []
