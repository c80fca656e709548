"""References that are wrong, weaker or better on purpose, for `enhanced` (notebooks 07b, 07c)."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.silence import to_file_clock
from synref_core.corpus.utterance import Utterance, Word, map_utterances
from synref_core.defaults import LANGUAGE
from synref_core.errors import SynrefError, UtteranceError
from synref_core.references.aligner import word_times
from synref_core.references.family import Family, build_family, by_synthesis, timed_words
from synref_core.references.speech import speak
from synref_core.references.voices import Sentence, Spoken, Voice
from synref_core.references.voices.engine import share_time
from synref_core.references.warp import find_warp, speech_mfccs
from synref_core.systems.enhanced import aligned_blocks, expected_blocks
from synref_core.systems.summaries import basis_key
from synref_core.whitening import contours


class Control(NamedTuple):
    """Who says what as one utterance's references, and how they are aligned to it.

    `frames` and `waveform` warp word to word. `pieces` does so for other words, which it first cuts
    in the proportions of the recording's. `even` only stretches the whole sentence.
    """

    voices: tuple[Voice, ...]
    sentence: str  # normalised, as in a corpus's column of that name
    alignment: Literal["frames", "waveform", "pieces", "even"] = "frames"


@dataclass(frozen=True)
class Recorded(Voice):
    """A person's recording, standing in for a voice that can say that one sentence."""

    engine = "recorded"
    method = "natural"
    take: Utterance

    @property
    def language(self) -> str:
        return self.take.language

    @property
    def version(self) -> str:
        return self.take.audio_key()

    def say(self, sentences: Sequence[Sentence]) -> list[Spoken]:
        times = np.array([word[1:] for word in timed_words(self.take)])
        return [Spoken(self.take.audio(), SAMPLE_RATE, times) for _ in sentences]


def control_blocks(
    table: pd.DataFrame, voices: Sequence[Voice], controls: Mapping[str, Callable[[Any], Control]]
) -> Iterator[tuple[str, cache.Arrays]]:
    """Yield each control's name, and the aligned and expected blocks of `enhanced` under it.

    A control is given as a function of a row of `table`. All share the warps of `voices`.
    """
    each = [[control(row) for control in controls.values()] for row in table.itertuples()]
    batch = map_utterances(_aligned, table, voices, each=each, label="Controls")
    if len(batch.excluded):
        raise SynrefError("A control failed on {file}: {reason}.".format(**batch.excluded.iloc[0]))
    for place, name in enumerate(controls):
        rows = [
            {block: values[place] for block, values in aligned.items()} | _expected(own[place])
            for aligned, own in zip(batch.values, each, strict=True)
        ]
        yield name, {block: np.array([row[block] for row in rows], "f4") for block in rows[0]}


def control_contrast(utterance: Utterance, family: Family, control: Control) -> contours.Contrast:
    """The utterance's contours, and its references' under `control`."""
    voices, sentence, alignment = control
    if alignment == "waveform":
        return contours.contrast_contours(utterance, voices, "waveform")
    known = {one.voice: warp for one, warp in zip(family.speech, family.warps, strict=True)}
    speech, spans = tuple(speak(voice, tuple(sentence.split())) for voice in voices), family.spans
    pieces = [one.spans if alignment == "frames" else _cut(one.spans, spans) for one in speech]
    if alignment == "frames" and set(voices) <= set(known):
        warps = [known[voice] for voice in voices]
    elif alignment == "even":
        warps = [_even_warp(family.warps.shape[1], spans, cuts) for cuts in pieces]
    else:
        mfccs, pairs = speech_mfccs(family.audio, spans), zip(speech, pieces, strict=True)
        warps = [find_warp(mfccs, spans, one.mfccs, cuts) for one, cuts in pairs]
    recording = contours.recording_contours(utterance)
    family = replace(family, speech=speech, warps=np.stack(warps))
    arrays = contours.reference_arrays(family, "frames", len(recording))
    return contours.Contrast(recording, **arrays | {"durations": np.diff(pieces)[..., 0]})


def forced_words(utterance: Utterance) -> tuple[Word, ...]:
    """Time the words of a normalised `text`, past the check that would refuse a wrong one."""
    words = utterance.text.split()

    def force() -> np.ndarray:
        audio = utterance.audio()
        try:
            if utterance.language == LANGUAGE:
                return word_times(audio, words)
            return by_synthesis(audio, tuple(words), utterance.language).times
        except UtteranceError:
            return np.array([word[1:] for word in share_time(words, 0, len(audio) / SAMPLE_RATE)])

    key = utterance.audio_key(), words, utterance.language, cache.versions("pocketsphinx")
    times = to_file_clock(cache.cached_array("forced words", key, force), utterance.sounding())
    return tuple(map(Word, words, *times.T.tolist()))


def _aligned(utterance: Utterance, controls: list[Control], voices: list[Voice]) -> cache.Arrays:
    def compute() -> cache.Arrays:
        family = build_family(utterance, voices)
        each = [aligned_blocks(control_contrast(utterance, family, one)) for one in controls]
        return {name: np.array([blocks[name] for blocks in each], "f4") for name in each[0]}

    for control in controls:
        _expected(control)  # fills the cache here, in parallel
    key = [(contours.contrast_key(utterance, who, how), what) for who, what, how in controls]
    return cache.cached("controls", (key, basis_key()), compute)


def _expected(control: Control) -> cache.Arrays:
    return expected_blocks(control.voices, tuple(control.sentence.split()))


def _cut(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Cut the stretch that `source` spans into pieces in the proportions of `target`'s words."""
    cuts = np.interp(target, [target[0, 0], target[-1, 1]], [source[0, 0], source[-1, 1]])
    cuts = np.floor(cuts).astype(np.int64)
    cuts[:, 1] = np.maximum(cuts[:, 1], cuts[:, 0] + 1)
    return cuts


def _even_warp(n_frames: int, spans: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    warp = np.full((n_frames, 2), np.nan)
    edges = np.linspace(cuts[0, 0], cuts[-1, 1], spans[-1, 1] - spans[0, 0] + 1)
    warp[spans[0, 0] : spans[-1, 1]] = np.column_stack([edges[:-1], edges[1:]])
    return warp
