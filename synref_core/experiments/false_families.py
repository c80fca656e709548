"""Families of references that are wrong, weaker or better on purpose, to serve as controls."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.utterance import Utterance, utterances
from synref_core.features.contours import (
    Contrast,
    contrast_contours,
    contrast_key,
    recording_contours,
    reference_arrays,
)
from synref_core.features.enhanced import aligned_blocks
from synref_core.features.summaries import basis_key
from synref_core.reference.family import Family, build_family, timed_words
from synref_core.reference.mfcc import speech_mfccs
from synref_core.reference.speech import speak
from synref_core.reference.voices import Sentence, Spoken, Voice
from synref_core.reference.warp import find_warp


@dataclass(frozen=True)
class Recorded(Voice):
    """A person's recording, standing in for a voice that can say that one sentence."""

    engine = "recorded"
    take: Utterance

    @property
    def method(self) -> str:
        return "natural"

    @property
    def version(self) -> str:
        return self.take.audio_key()

    def say(self, sentences: Sequence[Sentence]) -> list[Spoken]:
        times = np.array([word[1:] for word in timed_words(self.take)])
        return [Spoken(self.take.audio(), SAMPLE_RATE, times) for _ in sentences]


@dataclass(frozen=True)
class Cast:
    """Who says what, as one utterance's references under one control."""

    voices: tuple[Voice, ...]
    words: Sentence
    alignment: str = "frames"  # or waveform, or pieces (for other words), or even (no alignment)


def neutral_takes(lenders: pd.DataFrame) -> dict[str, dict[str, Recorded]]:
    """Each lender's first neutral take of each sentence, by sentence and speaker."""
    rows = lenders[lenders["emotion"] == "neutral"].drop_duplicates(["sentence", "speaker"])
    takes: dict[str, dict[str, Recorded]] = {}
    for row, take in zip(rows.itertuples(), utterances(rows), strict=True):
        takes.setdefault(row.sentence, {})[row.speaker] = Recorded(take.id, take)
    return takes


def control_blocks(utterance: Utterance, voices: Sequence[Voice], casts: Sequence[Cast]) -> list:
    """The aligned blocks under each cast. Casts drawn from `voices` share one family's warps."""

    def compute() -> cache.Arrays:
        family, recording = build_family(utterance, voices), recording_contours(utterance)
        each = [aligned_blocks(_contrast(utterance, recording, family, cast)) for cast in casts]
        return {name: np.stack([blocks[name] for blocks in each]) for name in each[0]}

    key = [(contrast_key(utterance, cast.voices, cast.alignment), cast.words) for cast in casts]
    stacked = cache.cached("controls", (key, basis_key()), compute)
    return [{name: values[i] for name, values in stacked.items()} for i in range(len(casts))]


def _contrast(utterance: Utterance, recording: np.ndarray, family: Family, cast: Cast) -> Contrast:
    if cast.alignment == "waveform":
        return contrast_contours(utterance, cast.voices, "waveform")
    known = {one.voice: warp for one, warp in zip(family.speech, family.warps, strict=True)}
    speech = tuple(speak(voice, cast.words) for voice in cast.voices)
    if cast.alignment == "frames" and set(cast.voices) <= set(known):
        pieces, warps = [one.spans for one in speech], [known[voice] for voice in cast.voices]
    else:
        mfccs, spans = speech_mfccs(family.audio, family.spans), family.spans
        pieces = [
            one.spans if cast.alignment == "frames" else _cut(one.spans, spans) for one in speech
        ]
        warps = [
            _even_warp(len(mfccs), spans, cuts)
            if cast.alignment == "even"
            else find_warp(mfccs, spans, one.mfccs, cuts)
            for one, cuts in zip(speech, pieces, strict=True)
        ]
    arrays = reference_arrays(
        replace(family, speech=speech, warps=np.stack(warps)), "frames", len(recording)
    )
    return Contrast(recording, **arrays | {"durations": np.diff(pieces)[..., 0]})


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
