"""The corpus that a study names, ready to use."""

from dataclasses import replace
from pathlib import Path

from synref_core import settings as sources
from synref_core.corpus.crema_d import read_crema_d
from synref_core.corpus.librispeech import read_librispeech
from synref_core.corpus.licensed import read_iemocap, read_semaine, read_susas, read_wsj
from synref_core.corpus.manifest import read_manifest
from synref_core.corpus.nemo import read_nemo
from synref_core.corpus.screening import Screened, screen
from synref_core.corpus.tables import to_numbers
from synref_core.corpus.traces import DIMENSIONS
from synref_core.corpus.transcribe import transcribe
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError

_LABELS = ["emotion", *DIMENSIONS]  # that a study uses


def load_corpus(source: sources.Source, data: Path) -> Corpus:
    """Read the corpus, from the folder `data` unless it has a place of its own, and `screen` it."""
    match source:
        case sources.Manifest():
            return _study_manifest(source)
        case sources.CremaD():
            corpus = read_crema_d(data / "crema-d", source.actors)
        case sources.Nemo():
            corpus = read_nemo(data / "nEMO")
        case sources.LibriSpeech():
            corpus = read_librispeech(data / "LibriSpeech", source.per_speaker)
        case sources.Semaine():
            corpus = read_semaine(_folder(source, data), source.speakers, source.lag, source.scale)
        case sources.Wsj():
            corpus = read_wsj(_folder(source, data))
        case sources.Susas():
            corpus = read_susas(_folder(source, data), source.part, source.styles)
        case sources.Iemocap():
            corpus = read_iemocap(_folder(source, data), source.scale, source.emotions)
        case _:
            raise SynrefError(f"The corpus {source.name} is not read from files.")
    return screen(corpus, labels=_LABELS)


def _folder(
    source: sources.Semaine | sources.Wsj | sources.Susas | sources.Iemocap, data: Path
) -> Path:
    folder = source.folder or data / source.name
    if not folder.is_dir():
        raise SynrefError(
            f"{source.name.upper()} is licensed, so it cannot be downloaded. Put your copy at "
            f"{folder}, or name its `folder` in the study's YAML file."
        )
    return folder.absolute()


def _study_manifest(source: sources.Manifest) -> Corpus:
    """A study takes `arousal` and `valence` for numbers, so they cannot stay as labels."""
    options = {name: value for name, value in source if name not in ("name", "recogniser")}
    corpus = read_manifest(**options)
    if isinstance(corpus, Screened) and len(corpus.copies):
        corpus = screen(corpus.with_copies(), labels=_LABELS)
    labels = [name for name in DIMENSIONS if name in corpus.table.select_dtypes(exclude="number")]
    for name in labels:
        numbers, _ = to_numbers(corpus.table[name])
        if numbers.notna().any():
            raise SynrefError(
                f"`{name}` in {source.path} runs from {numbers.min():g} to {numbers.max():g}. "
                "State the ends of its scale under `corpus:`, such as `scale: [1, 7]`."
            )
    renamed = {name: f"manifest_{name}" for name in labels}
    table = corpus.table.rename(columns=renamed)
    if source.recogniser is None:
        return replace(corpus, table=table)
    return screen(replace(corpus, table=transcribe(table, source.recogniser)))  # renews `sentence`
