"""The real speech that the benchmarks run on."""

import pandas as pd

from synref_core.corpus.load import load_corpus
from synref_core.paths import data_folder
from synref_core.settings import CremaD, LibriSpeech


def crema_d(actors: int) -> pd.DataFrame:
    return load_corpus(CremaD(name="crema-d", actors=actors), data_folder()).table


def librispeech() -> pd.DataFrame:
    return load_corpus(LibriSpeech(name="librispeech"), data_folder()).table
