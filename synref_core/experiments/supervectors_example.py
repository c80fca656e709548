"""The clips that the supervector notebook plays and draws. No result depends on them."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from synref_core.corpus.utterance import utterances
from synref_core.features.prosody import supervector_frames
from synref_core.features.supervector import train_ubm

ENERGY_RANGE = 30  # dB


class Examples:
    """A clip of each emotion, by the first clip's speaker and with its words where possible.

    `audio` and `frames` are keyed by emotion. `ubm(mixtures)` is fitted to the whole corpus, once
    for each size.
    """

    def __init__(self, table: pd.DataFrame, clips: Sequence[np.ndarray]) -> None:
        frames = supervector_frames(clips, ENERGY_RANGE)
        unlike = table[["speaker", "sentence"]] != table[["speaker", "sentence"]].iloc[0]
        chosen = table.loc[unlike.sort_values(["speaker", "sentence"]).index]
        chosen = chosen.drop_duplicates("emotion")
        self.emotions = list(chosen["emotion"])
        self.audio = {
            emotion: utterance.audio()
            for emotion, utterance in zip(self.emotions, utterances(chosen), strict=True)
        }
        self.frames = {emotion: frames[row] for row, emotion in chosen["emotion"].items()}
        self.ubm = cache(partial(train_ubm, np.vstack(frames)))
