"""The two aligners: how exact and how quick they are, and which transcripts they refuse."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.corpora import crema_d, librispeech
from benchmarks.measure import row, time_call
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.load import load_corpus
from synref_core.corpus.utterance import Utterance, map_utterances, utterances
from synref_core.errors import UtteranceError
from synref_core.paths import data_folder
from synref_core.references.aligner import word_times
from synref_core.references.family import by_synthesis, place_words, sentence_of
from synref_core.references.speech import speak_ahead
from synref_core.references.voices.espeak import template_voice
from synref_core.settings import Nemo


def boundaries() -> Iterator[dict]:
    """Against `word-boundaries.csv` in LibriSpeech's folder, which is another aligner's output."""
    known = pd.read_csv(data_folder() / "LibriSpeech/word-boundaries.csv").groupby("utterance")
    known = {name: rows[["start", "end"]].to_numpy() for name, rows in known}
    takes = [one for one in utterances(librispeech()) if Path(one.path).stem in known]
    audio, words = [one.audio() for one in takes], list(map(sentence_of, takes))
    wanted = [known[Path(one.path).stem] for one in takes]
    joined = int(np.searchsorted(np.cumsum(list(map(len, audio))), 595 * SAMPLE_RATE))
    starts = np.cumsum([0, *map(len, audio[: joined - 1])]) / SAMPLE_RATE
    long = np.concatenate(audio[:joined]), sum(words[:joined], ())
    speak_ahead([template_voice("en")], [*words, long[1]])

    def ours(samples: np.ndarray, said: tuple[str, ...]) -> np.ndarray:
        return by_synthesis(samples, said, "en").times

    ours(audio[0], words[0])  # compiles
    cost, found = time_call(lambda: list(map(ours, audio, words)))
    theirs, other = time_call(lambda: list(map(word_times, audio, words)))
    check = f"within 50 ms: {_near(found, wanted):.1%}, and pocketsphinx {_near(other, wanted):.1%}"
    yield row(f"Alignment by synthesis, {len(takes)} utterances", cost, theirs, "85 %", check)

    tracemalloc.start()
    cost, found = time_call(lambda: ours(*long))
    cost = cost._replace(megabytes=tracemalloc.get_traced_memory()[1] / 1e6)
    tracemalloc.stop()
    share = _near([found], [np.vstack(list(map(np.add, wanted, starts)))])
    yield row("The same, ten minutes at once", cost, check=f"within 50 ms: {share:.1%}")


def refusals() -> Iterator[dict]:
    """Each clip with its own transcript, and with another of its corpus's, drawn at random."""
    nemo = load_corpus(Nemo(name="nemo"), data_folder()).table
    english = crema_d(30).sample(200, random_state=1)
    for name, table, align in (
        ("nEMO", nemo, place_words),
        ("CREMA-D, by synthesis alone", english, lambda *x: by_synthesis(*x).checked()),
        ("CREMA-D, both aligners", english, place_words),
    ):
        said, random = table["sentence"].unique(), np.random.default_rng(0)
        wrong = [tuple(random.choice(said[said != own]).split()) for own in table["sentence"]]
        work = partial(map_utterances, _accepts, table, align, label=name, each=wrong)
        cost, batch = time_call(work)
        right, other = np.sum(batch.values, axis=0)
        check = f"{len(table) - right} right ones refused, {other} wrong ones accepted"
        yield row(f"Transcripts of {name}, {len(table):,} clips", cost, check=check)


def _accepts(one: Utterance, wrong: tuple[str, ...], align: Callable) -> list[bool]:
    accepted, audio = [], one.audio()
    for words in (sentence_of(one), wrong):
        try:
            accepted.append(len(align(audio, words, one.language)) > 0)
        except UtteranceError:
            accepted.append(False)
    return accepted


def _near(found: list[np.ndarray], wanted: list[np.ndarray]) -> float:
    """The list leaves some words out, so each of its words is matched by time."""
    errors = []
    for ours, theirs in zip(found, wanted, strict=True):
        overlap = np.minimum(ours[:, 1], theirs[:, 1:]) - np.maximum(ours[:, 0], theirs[:, :1])
        errors += [*np.abs(ours[overlap.argmax(axis=1)] - theirs).ravel()]
    return float(np.mean(np.array(errors) <= 0.0501))
