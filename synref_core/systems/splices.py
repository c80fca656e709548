"""Neutral takes in which one word comes from another take by the same speaker (notebook 07c)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.utterance import Utterance, utterances
from synref_core.errors import UtteranceError
from synref_core.references.family import align_family, place_words, sentence_of, timed_words
from synref_core.references.speech import speak
from synref_core.references.voices import Voice, in_language
from synref_core.systems.contrast.cues import Measures, measure
from synref_core.whitening import smile
from synref_core.whitening.contours import Contrast, contrast_key, reference_arrays

EMOTIONAL, CONTROL = "emotional word", "neutral word"
_FADE = np.linspace(0, 1, SAMPLE_RATE // 100, dtype=np.float32)


@dataclass(frozen=True)
class Splice:
    """`host` with its word number `word` replaced by `donor`'s word number `donor_word`."""

    host: Utterance
    word: int
    donor: Utterance
    donor_word: int

    def audio(self) -> np.ndarray:
        """The donor keeps its level and length. Each join is a 10 ms crossfade."""
        host, donor = (np.pad(take.audio(), len(_FADE)) for take in (self.host, self.donor))
        first, end = _edges(self.host, self.word)
        donor_first, donor_end = _edges(self.donor, self.donor_word)
        word = donor[donor_first : donor_end + len(_FADE)]
        return _crossfade(_crossfade(host[: first + len(_FADE)], word), host[end:])


def plan_splices(table: pd.DataFrame, count: int, seed: int) -> pd.DataFrame:
    """Draw up to `count` emotional splices, and half as many neutral ones as the control.

    An emotional splice takes a word, drawn evenly, from an emotional take of the host's sentence.
    A control takes the same word from any other neutral take by the speaker.
    The columns are `kind`, `speaker`, `emotion` (the donor's) and `splice`.
    """
    table = table.sort_values("id")
    table = table.assign(take=utterances(table), said=table["sentence"].str.split())
    table = table[table["said"].str.len() > 1]
    hosts = table[table["emotion"].str.casefold() == "neutral"]
    donors = table.dropna(subset="emotion").drop(hosts.index)
    words = hosts.explode("said").assign(word=lambda rows: rows.groupby("id").cumcount())
    random = np.random.default_rng(seed)

    def draw(pairs: pd.DataFrame, most: int) -> pd.DataFrame:
        return pairs.sample(min(most, len(pairs)), random_state=random)

    names: Any = ("", "_donor")
    emotional = draw(hosts.merge(donors, on=["speaker", "sentence"], suffixes=names), count)
    emotional["word"] = emotional["word_donor"] = random.integers(
        emotional["said"].map(len).to_numpy(int)
    )
    control = words.merge(words, on=["speaker", "said"], suffixes=names)
    control = draw(control[control["id"] != control["id_donor"]], count // 2)
    return pd.DataFrame(
        [
            (kind, row.speaker, row.emotion_donor, _splice(row))
            for kind, pairs in ((EMOTIONAL, emotional), (CONTROL, control))
            for row in pairs.itertuples()
        ],
        columns=["kind", "speaker", "emotion", "splice"],
    )


def measure_splice(splice: Splice, voices: Sequence[Voice]) -> Measures | None:
    """Each word's cues, after aligning afresh as for a user's recording; None if that fails."""

    def compute() -> cache.Arrays:
        audio, sentence = splice.audio(), sentence_of(splice.host)
        words = place_words(audio, sentence, splice.host.language)
        speakers = in_language(voices, splice.host.language)
        family = align_family(audio, words, [speak(voice, sentence) for voice in speakers])
        recording = smile.contours(audio)
        contrast = Contrast(recording, **reference_arrays(family, "frames", len(recording)))
        return vars(measure(contrast, words))

    takes = [contrast_key(take, voices, "frames") for take in (splice.host, splice.donor)]
    try:
        return Measures(**cache.cached("splices", (takes, splice.word, splice.donor_word), compute))
    except UtteranceError:
        return None


def _splice(row: Any) -> Splice:
    return Splice(row.take, int(row.word), row.take_donor, int(row.word_donor))


def _edges(take: Utterance, number: int) -> list[int]:
    """Where the crossfades centred on a word's edges start, in the padded audio."""
    return [round(time * SAMPLE_RATE) + len(_FADE) // 2 for time in timed_words(take)[number][1:]]


def _crossfade(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    n = len(_FADE)
    return np.concatenate([before[:-n], before[-n:] * _FADE[::-1] + after[:n] * _FADE, after[n:]])
