"""Varied sentences with no emotional meaning."""

import numpy as np

from synref_core.reference.voices import Sentence

_SUBJECTS = "the driver, my sister, our teacher, a neighbour, the captain, his uncle, that student"
_VERBS = "moved, painted, counted, borrowed, opened, carried, measured, ordered, found"
_OBJECTS = "the boxes, a window, seven chairs, the ladder, some paper, two bottles, the garden gate"
_ENDINGS = "today, on monday, after lunch, by the river, at noon, last week, in the kitchen, again"


def draw_sentences(count: int, random: np.random.Generator) -> list[Sentence]:
    slots = [slot.split(", ") for slot in (_SUBJECTS, _VERBS, _OBJECTS, _ENDINGS)]
    return [tuple(" ".join(random.choice(slot) for slot in slots).split()) for _ in range(count)]
