"""Word times that a corpus supplies, in the spelling that the voices are given."""

from collections.abc import Iterable

import numpy as np

from synref_core.corpus.text import normalise
from synref_core.corpus.utterance import Word

_PAUSES = ("sil", "sp", "spn")  # as forced aligners label them


def spoken_times(
    marked: Iterable[Word], start: float = 0, end: float = np.inf
) -> tuple[Word, ...] | None:
    """Return the words centred between `start` and `end` seconds, timed from `start`.

    Pauses and non-speech marks are dropped. Returns None, which leaves the times to the aligner,
    if there are no words, if one has no length, if they overlap by more than rounding explains,
    or if one label holds a whole phrase. A label such as "21" shares its span among its words.
    """
    words: list[Word] = []
    previous_end = 0.0
    for label in within(marked, start, end):
        if spoken := normalise(label.text):
            first, last = max(label.start, start) - start, min(label.end, end) - start
            if first < previous_end - 0.02 or last <= max(first, previous_end) or " " in label.text:
                return None
            letters = np.cumsum([0, *map(len, spoken)])
            edges = np.interp(letters, letters[[0, -1]], [max(first, previous_end), last]).round(6)
            words += map(Word, spoken, edges[:-1].tolist(), edges[1:].tolist())
            previous_end = last
    return tuple(words) or None


def within(marked: Iterable[Word], start: float = 0, end: float = np.inf) -> list[Word]:
    """Return the labels, other than pauses, whose middles lie from `start` to `end` seconds."""
    return [
        label
        for label in marked
        if start <= (label.start + label.end) / 2 <= end and label.text not in _PAUSES
    ]
