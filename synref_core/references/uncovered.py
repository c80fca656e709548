"""Speech that no word of a transcript covers, which tells that the transcript lacks words."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import parselmouth
from scipy import ndimage, signal

from synref_core import cache
from synref_core.corpus.audio import FRAME_RATE, HOP, MIN_SECONDS, SAMPLE_RATE
from synref_core.corpus.silence import sounding
from synref_core.corpus.utterance import Utterance, Word
from synref_core.defaults import LANGUAGE
from synref_core.references.aligner import frame_levels
from synref_core.references.spotting import denoise, spot

_SYLLABLE, _TRACE = 12, 4  # frames of speech outside the words: to report, and to look closer
_STRAY = 0.05  # high enough that a stray phone beats a word stretched over it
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


def uncovered_speech(samples: np.ndarray, words: Sequence[Word]) -> list[tuple[float, float]]:
    """Return the start and end, in seconds, of each stretch of speech that `words` leave out.

    Forced alignment stretches a word over a missing neighbour, so the words are placed afresh,
    with stray phones allowed between them. Speech is loud and voiced, and holds a vowel: a breath
    is not reported, nor is a whispered word, but a laugh may be.
    """
    kept = np.zeros(len(samples), bool)
    for first, end in sounding(samples, SAMPLE_RATE):
        kept[first:end] = True
    if not words or kept.sum() < MIN_SECONDS * SAMPLE_RATE:
        return []
    seconds = np.flatnonzero(kept)[::HOP] / SAMPLE_RATE  # at which each frame starts
    cleaned = denoise(samples[kept])
    speech = _sonorous(cleaned) & _voiced(samples[kept])
    stretches = []
    segments = spot(cleaned, [[word.text for word in words]], _STRAY)
    for is_word, group in groupby(segments, lambda part: part.is_word):
        gap = list(group)
        frames = gap[0].first + np.flatnonzero(speech[gap[0].first : gap[-1].end])
        phones = [part.word for part in gap if speech[part.first : part.end].any()]
        # After a word, one stray phone is as a rule its own end, drawn out.
        min_phones, min_frames = (1, 4) if gap[0] is segments[0] else (2, 12)
        has_vowel = any(phone[1:2] in "AEIOU" for phone in phones)
        if not is_word and has_vowel and len(phones) >= min_phones and len(frames) >= min_frames:
            stretches.append(
                (float(seconds[frames[0]]), float(seconds[frames[-1]] + 1 / FRAME_RATE))
            )
    return stretches


def _sonorous(samples: np.ndarray) -> np.ndarray:
    """The frames that are loud where vowels are, which leaves out hum and hiss."""
    band = signal.butter(2, (300, 3000), "bandpass", fs=SAMPLE_RATE, output="sos")
    level = ndimage.gaussian_filter1d(frame_levels(signal.sosfilt(band, samples)), 2)
    return level > np.percentile(level, 95) - 15


def _voiced(samples: np.ndarray) -> np.ndarray:
    pitch = parselmouth.Sound(samples, SAMPLE_RATE).to_pitch(1 / FRAME_RATE)
    times = (np.arange(len(samples) // HOP) + 0.5) / FRAME_RATE
    return np.interp(times, pitch.xs(), pitch.selected_array["frequency"] > 0, 0, 0) > 0.5
