"""The sets of natural, synthetic and aligned speech whose features LB19 IV-A compares.

Sets that meet in a ratio have the same size, because an estimate of J grows as its sample
shrinks. Every signal is cut to its words, so that edge silence is the same in all: none.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.utterance import Batch, Utterance, map_utterances, utterances
from synref_core.features import smile
from synref_core.features.contours import (
    contrast_key,
    recording_contours,
    reference_arrays,
    speech_contours,
)
from synref_core.features.extract import Method
from synref_core.features.summaries import spoken_part
from synref_core.reference.family import build_family, sentence_of, spans_of, timed_words
from synref_core.reference.speech import speak, speak_ahead
from synref_core.reference.voices import Voice

ALL_VOICES = "all"
Keep = Callable[[Batch], Batch]  # takes note of the failures


@dataclass
class Sample:
    features: np.ndarray  # (n_signals, 6373)
    speakers: np.ndarray  # of the recordings behind them

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.features[rows], self.speakers[rows])


def natural_features(table: pd.DataFrame) -> Batch[np.ndarray]:
    return map_utterances(_natural, table, label="Natural speech")


def as_sample(batch: Batch[np.ndarray]) -> Sample:
    return Sample(np.stack(batch.values), batch.table["speaker"].to_numpy(str))


def reference_samples(
    table: pd.DataFrame, method: Method, kinds: Sequence[str], keep: Keep, by_method: bool = True
) -> dict[tuple[str, str], Sample]:
    """A sample for each `(kind, TTS method)`, where a kind is `synthetic` or `aligned`.

    Each sample holds every sentence once, and the method's voices take turns to say them.
    """
    groups = {ALL_VOICES: method.voices}
    for name in dict.fromkeys(voice.method for voice in method.voices if by_method):
        groups[name] = tuple(voice for voice in method.voices if voice.method == name)
    casts = [
        [voices[turn % len(voices)] for voices in groups.values()] for turn in range(len(table))
    ]
    for voice in method.voices:
        rows = table[[voice in cast for cast in casts]]
        speak_ahead([voice], map(sentence_of, utterances(rows)))
    batch = keep(
        map_utterances(_references, table, method.warp, kinds, each=casts, label="References")
    )
    features, speakers = np.stack(batch.values), batch.table["speaker"].to_numpy(str)
    return {
        (kind, group): Sample(features[:, g, k], speakers)
        for k, kind in enumerate(kinds)
        for g, group in enumerate(groups)
    }


def _of_words(contours: np.ndarray, spans: np.ndarray) -> np.ndarray:
    return smile.functionals(contours[spoken_part(spans, len(contours))])


def _natural(utterance: Utterance) -> np.ndarray:
    return cache.cached_array(
        "trimmed",
        contrast_key(utterance, (), "natural"),
        lambda: _of_words(recording_contours(utterance), spans_of(timed_words(utterance))),
    )


def _references(
    utterance: Utterance, cast: list[Voice], warp: str, kinds: Sequence[str]
) -> np.ndarray:
    def measure(voice: Voice, kind: str) -> np.ndarray:
        if kind == "synthetic":
            speech = speak(voice, sentence_of(utterance))
            return _of_words(speech_contours(speech), speech.spans)
        n_frames = len(recording_contours(utterance))
        arrays = reference_arrays(build_family(utterance, [voice]), warp, n_frames)
        return _of_words(arrays["references"][0], arrays["spans"])

    def cached(voice: Voice, kind: str) -> np.ndarray:
        key = contrast_key(utterance, [voice], warp), kind
        return cache.cached_array("trimmed", key, lambda: measure(voice, kind))

    return np.array([[cached(voice, kind) for kind in kinds] for voice in cast])
