"""The formant synthesiser eSpeak, which is built into Praat."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from rapidfuzz.distance import Indel

from synref_core.cache import versions
from synref_core.corpus.languages import espeak_name, espeak_spelling, known_language
from synref_core.defaults import LANGUAGE
from synref_core.errors import SynrefError
from synref_core.references.voices.engine import Sentence, Spoken, Voice, share_time

_VARIANTS = [f"Male{n}" for n in range(1, 8)] + [f"Female{n}" for n in range(1, 6)]
_VARIANTS += ["Annie", "Iven", "Linda", "Max", "Michel", "Quincy", "Steph"]
_PROGRAM = Path(__file__).with_name("espeak_program.py")


class ESpeak(Voice):
    """Its name is a variant, such as `Male1`, or a language and a variant: `pl+Male1`."""

    engine = "espeak"

    @property
    def language(self) -> str:
        return known_language(self.name.rpartition("+")[0] or LANGUAGE)

    @property
    def variant(self) -> str:
        return self.name.rpartition("+")[2]

    def speaking(self, language: str) -> "ESpeak":
        return ESpeak(self.variant if language == LANGUAGE else f"{language}+{self.variant}")

    @property
    def method(self) -> str:
        return "formant"

    @property
    def version(self) -> str:
        if self.variant not in _VARIANTS:
            raise SynrefError(f"eSpeak has no voice {self.variant}; it has {', '.join(_VARIANTS)}.")
        return versions("praat-parselmouth")[0]

    def say(self, sentences: Sequence[Sentence]) -> list[Spoken]:
        sentences = [tuple(espeak_spelling(words, self.language)) for words in sentences]
        with tempfile.TemporaryDirectory() as folder:
            texts = [" ".join(sentence) for sentence in sentences]
            who = espeak_name(self.language), self.variant
            self.run([sys.executable, "-P", str(_PROGRAM), *who, *texts], folder, sentences)
            spoken = []
            for number, sentence in enumerate(sentences):
                samples, rate = soundfile.read(Path(folder, f"{number}.wav"), dtype="float32")
                groups = json.loads(Path(folder, f"{number}.json").read_bytes())
                spoken.append(Spoken(samples, rate, self._word_times(sentence, groups)))
        return spoken

    def _word_times(self, sentence: Sentence, groups: list[tuple[str, float, float]]) -> np.ndarray:
        """eSpeak joins some words ("in the") and splits others, so match them letter by letter."""
        owners = [(n, sign) for n, word in enumerate(sentence) for sign in word if sign.isalnum()]
        groups = [group for group in groups if any(map(str.isalnum, group[0]))]
        labels = [[sign for sign in label if sign.isalnum()] for label, *_ in groups]
        if len(labels) > 1 and sum(map(len, labels)) == len(owners) + 1:
            labels[-2].pop()  # Praat also gives a last lone letter to the word before: "do i", "i"
        letters = [
            letter
            for label, (_, start, end) in zip(labels, groups, strict=True)
            for letter in share_time(label, start, end)
        ]
        # Praat can also lose a word's label. Its letters then share the time up to the next ones.
        pairs = Indel.opcodes([sign for _, sign in owners], [one.text for one in letters])
        known = {a + i: letters[b + i] for a, b, n in pairs.as_matching_blocks() for i in range(n)}
        if 2 * len(known) < len(owners):
            raise self.failure("lost track of the words")
        places = [0, *(place + side for place in known for side in (1e-9, 1 - 1e-9)), len(owners)]
        times = [0, *(time for one in known.values() for time in one[1:]), letters[-1].end]
        edges = np.interp(np.arange(len(owners) + 1), places, times)
        parts: list[tuple] = [
            (n, *(known[i][1:] if i in known else (edges[i], edges[i + 1])))
            for i, (n, _) in enumerate(owners)
        ]
        return self.token_times(sentence, parts)


def template_voice(language: str) -> ESpeak:
    """The voice whose rendering times the words of recordings, and of voices that cannot."""
    return ESpeak("Male1").speaking(language)
