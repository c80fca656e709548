"""The speech that a study names, whether read from disk or simulated."""

from pathlib import Path

from synref_core.corpus.load import load_corpus
from synref_core.corpus.utterance import Corpus
from synref_core.settings.corpus import Simulated, Source


def open_corpus(source: Source, data: Path, seed: int, neutral: bool = False) -> Corpus:
    if isinstance(source, Simulated):
        from synref_core.simulation.corpus import simulate_corpus

        return simulate_corpus(source, seed, neutral)
    return load_corpus(source, data)
