"""Speech that no word of a transcript covers, which tells that the transcript lacks words."""

from collections.abc import Sequence

import numpy as np

from synref_core import cache
from synref_core.corpus.utterance import Utterance, Word
from synref_core.references.aligner import uncovered_speech


def uncovered(utterance: Utterance, words: Sequence[Word]) -> list[tuple[float, float]]:
    """The start and end of each such stretch, in seconds. Only English is searched."""
    if utterance.language != "en":
        return []
    stretches = cache.cached_array(
        "uncovered",
        (utterance.audio_key(), [word.text for word in words], cache.versions("pocketsphinx")),
        lambda: np.array(uncovered_speech(utterance.audio(), words)),
    )
    return [(start, end) for start, end in stretches.tolist()]
