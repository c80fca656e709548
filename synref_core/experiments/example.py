"""The recording that the first notebook follows, and how well references keep to its words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from synref_core.corpus.utterance import Utterance, utterances
from synref_core.errors import UtteranceError
from synref_core.reference.aligner import word_times
from synref_core.reference.family import Family, timed_words


def examples(table: pd.DataFrame, count: int = 8) -> dict[str, Utterance]:
    """A few alignable utterances of readable length, from the most aroused to the least."""
    table = table[table["sentence"] != ""]
    readable = table[table["sentence"].str.count(" ").between(4, 11)]
    table = readable if len(readable) else table
    if "arousal" in table:
        table = table.sort_values("arousal", ascending=False, kind="stable")
    found = {}
    for rows in np.array_split(np.arange(len(table)), count):
        if utterance := _first_alignable(utterances(table.iloc[rows[:5]])):
            found[utterance.id] = utterance
    return found


def voice_table(family: Family) -> pd.DataFrame:
    """Each voice's pace, and how far its warped words, aligned afresh, lie from their targets."""
    rows = {}
    target = np.array([word[1:] for word in family.words])
    for index, speech in enumerate(family.speech):
        try:
            errors = np.abs(word_times(family.aligned_audio(index), speech.words) - target)
        except UtteranceError:
            errors = np.array(np.nan)
        rows[speech.voice.id] = {
            "method": speech.voice.method,
            "duration (% of the recording's)": 100
            * np.diff(speech.spans).sum()
            / np.diff(family.spans).sum(),
            "median boundary error (ms)": 1000 * np.median(errors),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("voice")


def _first_alignable(candidates: Sequence[Utterance]) -> Utterance | None:
    for utterance in candidates:
        try:
            timed_words(utterance)
        except UtteranceError:
            continue
        return utterance
    return None
