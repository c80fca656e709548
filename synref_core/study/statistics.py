"""Refit what the package ships from LibriSpeech: `python -m synref_core.study.statistics`."""

import numpy as np

from synref_core.corpus.load import load_corpus
from synref_core.corpus.utterance import map_utterances
from synref_core.features.contours import recording_contours
from synref_core.features.neutral import SHIPPED_PRIOR
from synref_core.features.normalise import global_covariance
from synref_core.paths import data_folder
from synref_core.settings.corpus import LibriSpeech
from synref_core.settings.method import Whitening


def refit() -> None:
    table = load_corpus(LibriSpeech(name="librispeech"), data_folder()).table
    contours = map_utterances(recording_contours, table, label="Contours").values
    sizes = Whitening().window_frames, Whitening().global_windows
    np.save(SHIPPED_PRIOR, global_covariance(contours, *sizes, seed=0))


if __name__ == "__main__":
    refit()
