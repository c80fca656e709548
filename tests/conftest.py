import os

import matplotlib
import pytest
from hypothesis import settings

from synref_core import parallel
from synref_core.corpus.load import load_corpus
from synref_core.corpus.nemo import read_nemo
from synref_core.corpus.screening import screen
from synref_core.corpus.utterance import Corpus
from synref_core.errors import MissingVoiceError
from synref_core.paths import data_folder
from synref_core.references.voices import family
from synref_core.settings import LibriSpeech, Simulated
from synref_core.simulation.speech import simulate_corpus

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def empty_cache(tmp_path_factory):
    os.environ["SYNREF_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def one_worker():
    parallel.configure(jobs=1)


@pytest.fixture(scope="session")
def data():
    """The folder of real speech; tests that need it are skipped without it."""
    folder = data_folder()
    if not all((folder / name).is_dir() for name in ("crema-d", "LibriSpeech")):
        pytest.skip("set SYNREF_DATA to a folder that holds crema-d/ and LibriSpeech/")
    return folder


@pytest.fixture(scope="session")
def installed():
    """Return the named voices, skipping the test if one of them is not installed."""

    def voices(names):
        try:
            return family(names)
        except MissingVoiceError as error:
            pytest.skip(str(error))

    return voices


@pytest.fixture(scope="session")
def simulated():
    """Twenty simulated utterances by four speakers."""
    return simulate_corpus(
        Simulated(name="simulated", speakers=4, utterances_per_speaker=5), 0
    ).table


@pytest.fixture(scope="session")
def nemo(data):
    """Five sentences by four of nEMO's actors, in every emotion."""
    if not (data / "nEMO").is_dir():
        pytest.skip("set SYNREF_DATA to a folder that holds nEMO/")
    table = read_nemo(data / "nEMO").table
    for column, count in (("speaker", 4), ("text", 5)):
        table = table[table[column].isin(sorted(set(table[column]))[:count])]
    return screen(Corpus(table)).table


@pytest.fixture(scope="session")
def librispeech(data):
    return load_corpus(LibriSpeech(name="librispeech"), data).table
