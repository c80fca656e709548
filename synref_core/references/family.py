"""A recording with its family of time-aligned neutral references (LB19 III)."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.silence import to_cut_clock, to_file_clock
from synref_core.corpus.text import normalise, spoken_words
from synref_core.corpus.utterance import Utterance, Word, utterances
from synref_core.defaults import LANGUAGE
from synref_core.errors import UtteranceError
from synref_core.references.aligner import align_words
from synref_core.references.by_synthesis import Alignment, align_to_rendering
from synref_core.references.overlap_add import overlap_add
from synref_core.references.speech import Speech, speak, speak_ahead
from synref_core.references.voices import Sentence, Voice, in_language
from synref_core.references.voices.engine import share_time
from synref_core.references.voices.espeak import template_voice
from synref_core.references.warp import find_warp, speech_mfccs, word_spans

_OVERRULING_LEAD = 0.3  # what alignment by synthesis needs, once pocketsphinx has refused


@dataclass
class Family:
    audio: np.ndarray  # the recording
    words: tuple[Word, ...]
    speech: tuple[Speech, ...]  # each voice at its own pace
    warps: np.ndarray  # (n_voices, n_frames, 2); see `warp`

    @property
    def spans(self) -> np.ndarray:
        return spans_of(self.words)

    def aligned_audio(self, index: int) -> np.ndarray:
        """One voice's sentence with the recording's timing and length."""
        speech = self.speech[index]
        warped = overlap_add(speech.clean, speech.manipulation, self.warps[index], len(self.audio))
        return speech.with_floor(warped)


def build_family(utterance: Utterance, voices: Sequence[Voice]) -> Family:
    """Time the utterance's words, have every voice say them, and warp each to the recording."""
    audio = utterance.audio()
    words = timed_words(utterance)
    sentence = tuple(word.text for word in words)
    speakers = in_language(voices, utterance.language)
    return align_family(audio, words, [speak(voice, sentence) for voice in speakers])


def align_family(audio: np.ndarray, words: tuple[Word, ...], speech: Sequence[Speech]) -> Family:
    spans = spans_of(words)
    mfccs = speech_mfccs(audio, spans)
    warps = np.stack([find_warp(mfccs, spans, one.mfccs, one.spans) for one in speech])
    return Family(audio, words, tuple(speech), warps)


def prepare(table: pd.DataFrame, voices: Sequence[Voice]) -> None:
    """Synthesise a table's sentences ahead of `build_family`."""
    sentences: dict[str, list[Sentence]] = {}
    for utterance in utterances(table):
        with suppress(UtteranceError):  # reported when its family is built
            sentence = sentence_of(utterance)
            sentences.setdefault(utterance.language, []).append(sentence)
    for language, said in sentences.items():
        template = [template_voice(language)] * (language != LANGUAGE)
        speak_ahead(list(dict.fromkeys([*template, *in_language(voices, language)])), said)


def sentence_of(utterance: Utterance) -> Sentence:
    if utterance.words:
        return tuple(word.text for word in _supplied_words(utterance))
    return tuple(spoken_words(utterance.text, utterance.language))


def timed_words(utterance: Utterance) -> tuple[Word, ...]:
    """The corpus's own word times or else a forced alignment, on the clock of its `audio()`."""
    if utterance.words:
        times = np.array([word[1:] for word in _supplied_words(utterance)])
        duration = len(replace(utterance, keep_silence=True).audio()) / SAMPLE_RATE
        if times[0, 0] < -0.05 or times[-1, 1] > duration + 0.05:
            raise UtteranceError("alignment", "the word times lie outside the audio")
        if not utterance.keep_silence:
            times = to_cut_clock(times, utterance.sounding())
    else:
        times = _aligned_times(replace(utterance, keep_silence=False))
        if utterance.keep_silence:
            times = to_file_clock(times, utterance.sounding())
    return tuple(map(Word, sentence_of(utterance), *times.T.tolist()))


def place_words(samples: np.ndarray, sentence: Sentence, language: str) -> tuple[Word, ...]:
    """Time normalised words in a 16 kHz recording, or say why they are not its transcript.

    English has an acoustic model, which is more exact. Alignment by synthesis does the rest.
    """
    if language != LANGUAGE:
        times = by_synthesis(samples, sentence, language).checked()
    else:
        try:
            return align_words(samples, sentence)
        except UtteranceError as refusal:
            if refusal.stage != "alignment":
                raise
            times = by_synthesis(samples, sentence, language).checked(_OVERRULING_LEAD)
    return tuple(map(Word, sentence, *times.T.tolist()))


def by_synthesis(samples: np.ndarray, sentence: Sentence, language: str) -> Alignment:
    template = speak(template_voice(language), sentence)
    return align_to_rendering(samples, template.clean, template.spans)


def spans_of(words: Sequence[Word]) -> np.ndarray:
    return word_spans(np.array([word[1:] for word in words]))


def _aligned_times(utterance: Utterance) -> np.ndarray:
    said = sentence_of(utterance), utterance.language
    libraries = cache.versions("pocketsphinx", "piper-tts", "praat-parselmouth")
    return cache.cached_array(
        "words",
        (utterance.audio_key(), said, libraries),
        lambda: np.array([word[1:] for word in place_words(utterance.audio(), *said)]),
    )


def _supplied_words(utterance: Utterance) -> tuple[Word, ...]:
    """A token that is several words, such as 21, shares its time among them."""
    words = [
        part
        for text, start, end in utterance.words or ()
        for part in share_time(normalise(text, utterance.language), start, end)
    ]
    if not words:
        raise UtteranceError("text", "the word times hold no words")
    return tuple(words)
