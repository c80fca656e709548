"""Word times that a corpus supplies."""

import re
from collections.abc import Iterable

import numpy as np

from synref_core.corpus.text import UNKNOWN_WORD, normalise
from synref_core.corpus.utterance import Word

_NOT_A_WORD = re.compile(r"sil|spn?|\W*|<.*>|\[.*\]|\{.*\}|\+\+.*\+\+")  # as aligners mark them
_ROUNDING = 0.02  # seconds by which neighbours may overlap


def spoken_times(
    labels: Iterable[Word], start: float = 0, end: float = np.inf
) -> tuple[Word, ...] | None:
    """Return the words `within` a span, timed from its start.

    Returns None, which leaves the times to the aligner, if there are no words, if one has no
    length, if they overlap or are out of order, or if one label holds a whole phrase.
    """
    words = []
    previous_end = start
    for label in within(labels, start, end):
        first, last = max(label.start, previous_end), min(label.end, end)
        if first - max(label.start, start) > _ROUNDING or last <= first or " " in label.text:
            return None
        words.append(
            Word(label.text, round(float(first - start), 6), round(float(last - start), 6))
        )
        previous_end = last
    return tuple(words) or None


def within(labels: Iterable[Word], start: float = 0, end: float = np.inf) -> list[Word]:
    """Return the words, not pauses or noises, whose middles lie from `start` to `end` seconds."""
    return [
        label
        for label in labels
        if start <= (label.start + label.end) / 2 <= end
        and (UNKNOWN_WORD.fullmatch(label.text) or not _NOT_A_WORD.fullmatch(label.text))
    ]


def name_unknown_words(words: tuple[Word, ...] | None, text: str) -> tuple[Word, ...] | None:
    """Give each `<unk>` the transcript's word at its place. None if the two do not line up."""
    if not (words and text and any(UNKNOWN_WORD.fullmatch(word.text) for word in words)):
        return words
    said, named = normalise(text), []
    for word in words:
        own = normalise(word.text)
        found, said = said[: len(own)], said[len(own) :]
        if found and UNKNOWN_WORD.fullmatch(word.text):
            word = word._replace(text=found[0])
        elif found != own:
            return None
        named.append(word)
    return None if said else tuple(named)
