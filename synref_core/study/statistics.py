"""Refit what the package ships from LibriSpeech: `make statistics`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from synref_core.corpus.load import load_corpus
from synref_core.corpus.utterance import Utterance, map_utterances
from synref_core.defaults import VOICES
from synref_core.paths import data_folder
from synref_core.references.family import prepare, timed_words
from synref_core.references.voices import Voice, family
from synref_core.settings import LibriSpeech, Whitening
from synref_core.systems.contrast.cues import Measures, Track, measure, tracks
from synref_core.systems.contrast.deviation import SHIPPED, Neutral
from synref_core.systems.summaries import SHIPPED_BASIS, fit_basis
from synref_core.whitening.contours import contrast_contours, recording_contours
from synref_core.whitening.normalise import SHIPPED_PRIOR, global_covariance


def refit() -> None:
    table = load_corpus(LibriSpeech(name="librispeech"), data_folder()).table
    contours = map_utterances(recording_contours, table, label="Contours").values
    sizes = Whitening().window_frames, Whitening().global_windows
    np.save(SHIPPED_PRIOR, global_covariance(contours, *sizes, seed=0))
    np.savez_compressed(SHIPPED_BASIS, allow_pickle=False, **fit_basis(contours))
    fit_neutral(table, family(VOICES)).save(SHIPPED)


def fit_neutral(table: pd.DataFrame, voices: Sequence[Voice]) -> Neutral:
    """What `synref contrast` takes for neutral, from a table of neutral sentences."""
    prepare(table, voices)
    batch = map_utterances(_cues, table, voices, label="References")
    sentences, contours = zip(*batch.values, strict=True)
    return Neutral.fit(sentences, contours, batch.table["speaker"])


def _cues(utterance: Utterance, voices: Sequence[Voice]) -> tuple[Measures, dict[str, Track]]:
    contrast = contrast_contours(utterance, voices, "frames")
    return measure(contrast, timed_words(utterance)), tracks(contrast)
