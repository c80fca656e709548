"""The corpus that a study names, ready to use."""

from dataclasses import replace
from pathlib import Path

from synref_core.corpus.crema_d import read_crema_d
from synref_core.corpus.librispeech import read_librispeech
from synref_core.corpus.screening import screen
from synref_core.corpus.text import normalise
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError, UtteranceError
from synref_core.settings import corpus as sources


def load_corpus(source: sources.Source, data: Path) -> Corpus:
    """Read the corpus from the folder `data`, and `prepare` it."""
    return prepare(_read(source, data))


def prepare(corpus: Corpus) -> Corpus:
    """Move unusable and duplicate audio to `excluded`, and add the column `sentence`."""
    corpus = screen(corpus)
    sentences = {text: _sentence(text) for text in corpus.table["text"].unique()}
    return replace(corpus, table=corpus.table.assign(sentence=corpus.table["text"].map(sentences)))


def _read(source: sources.Source, data: Path) -> Corpus:
    match source:
        case sources.CremaD():
            return read_crema_d(data / "crema-d", source.actors)
        case sources.LibriSpeech():
            return read_librispeech(data / "LibriSpeech")
    raise SynrefError(f"The corpus {source.name} is not read from files.")


def _sentence(text: str) -> str:
    try:
        return " ".join(normalise(text))
    except UtteranceError:
        return ""
