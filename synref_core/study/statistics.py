"""Refit what the package ships, and try the contrast on other speech: `make statistics`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from synref_core.corpus.audio import SAMPLE_RATE, read_audio, write_audio
from synref_core.corpus.load import load_corpus
from synref_core.corpus.utterance import Utterance, languages_of, make_table, map_utterances
from synref_core.defaults import VOICES
from synref_core.parallel import parallel_map
from synref_core.paths import data_folder
from synref_core.references.family import prepare, timed_words
from synref_core.references.voices import Voice, family
from synref_core.settings import CremaD, LibriSpeech, Nemo, Whitening
from synref_core.systems.contrast.cues import Measures, Track, measure, tracks
from synref_core.systems.contrast.deviation import (
    SHIPPED,
    Neutral,
    judge_whole,
    judge_words,
    speaker_folds,
    unusual_shares,
)
from synref_core.systems.splices import measure_splice, plan_splices
from synref_core.systems.summaries import SHIPPED_BASIS, fit_basis
from synref_core.whitening.contours import contrast_contours, recording_contours
from synref_core.whitening.normalise import SHIPPED_PRIOR, global_covariance

_DRAWN = 100  # emotional takes, and splices, of each acted corpus
_MOST_NEUTRAL = 360  # takes of each
_CHAPTER_SECONDS = 60
_PLANTED = np.array([5, 7, -np.log(1.4)])  # semitones, dB and log rate


def refit() -> None:
    table = load_corpus(LibriSpeech(name="librispeech"), data_folder()).table
    contours = map_utterances(recording_contours, table, label="Contours").values
    sizes = Whitening().window_frames, Whitening().global_windows
    np.save(SHIPPED_PRIOR, global_covariance(contours, *sizes, seed=0))
    np.savez_compressed(SHIPPED_BASIS, allow_pickle=False, **fit_basis(contours))
    english = load_corpus(CremaD(name="crema-d"), data_folder()).table
    polish = load_corpus(Nemo(name="nemo"), data_folder()).table
    refit_contrast(table, english, polish)


def refit_contrast(books: pd.DataFrame, english: pd.DataFrame, polish: pd.DataFrame) -> None:
    """Fit on audiobooks and the English actors' neutral takes, and print what is then flagged."""
    read, contours, readers = measure_all(books)
    acted, _, actors = measure_all(english[english["emotion"] == "neutral"])
    neutral = Neutral.fit(read, contours, readers, [(acted, actors)])
    neutral.save(SHIPPED)
    held_out = unusual_shares([(read, readers), (acted, actors)])
    print(f"LibriSpeech, readers held out: {neutral.false_alarms['words']:.1f} % of words")
    print("Unusual as a whole, speakers held out:", np.round(held_out, 1), "%")

    fitted = speaker_folds(readers) > 0
    without = Neutral.fit(
        list(compress(read, fitted)), contours, readers[fitted], [(acted, actors)]
    )
    with TemporaryDirectory() as folder:
        chapters = make_table(_chapters(books[~books["speaker"].isin(readers[fitted])], folder))
        _report("LibriSpeech, long", measure_all(chapters)[0], without)
    _report("LibriSpeech", read, neutral)
    for name, table in ("CREMA-D", english), ("nEMO", polish):
        is_neutral = table["emotion"] == "neutral"
        plain = table[is_neutral].sample(frac=1, random_state=0)[:_MOST_NEUTRAL].sort_index()
        _report(f"{name}, neutral", measure_all(plain)[0], neutral)
        emotional = table[~is_neutral].sample(_DRAWN, random_state=0)
        _report(f"{name}, emotional", measure_all(emotional)[0], neutral)
        _report_splices(name, table, neutral)


def measure_all(table: pd.DataFrame) -> tuple[tuple[Measures, ...], tuple, pd.Series]:
    """The measures, tracks and speakers of the rows that can be aligned."""
    voices = family(VOICES, languages_of(table))
    prepare(table, voices)
    batch = map_utterances(_cues, table, voices, label="References")
    sentences, contours = zip(*batch.values, strict=True)
    return sentences, contours, batch.table["speaker"]


def _cues(utterance: Utterance, voices: Sequence[Voice]) -> tuple[Measures, dict[str, Track]]:
    contrast = contrast_contours(utterance, voices, "frames")
    return measure(contrast, timed_words(utterance)), tracks(contrast)


def _chapters(books: pd.DataFrame, folder: str) -> Iterator[dict[str, str]]:
    """The start of a chapter by each reader, joined up again."""
    for speaker, path in books.groupby("speaker")["path"].first().items():
        chapter, sounds, texts = Path(path).parent, [], []
        for line in next(chapter.glob("*.trans.txt")).read_text("utf-8").splitlines():
            name, _, text = line.partition(" ")
            sounds.append(read_audio(chapter / f"{name}.flac"))
            texts.append(text)
            if sum(map(len, sounds)) > _CHAPTER_SECONDS * SAMPLE_RATE:
                break
        write_audio(joined := Path(folder, f"{speaker}.wav"), np.concatenate(sounds))
        yield {"id": joined.name, "path": str(joined), "speaker": speaker, "text": " ".join(texts)}


def _report(name: str, recordings: Sequence[Measures], neutral: Neutral) -> None:
    random, planted = np.random.default_rng(0), []
    for one in recordings:
        word, own = random.integers(len(one.own)), one.own.copy()
        own[word] += _PLANTED
        planted.append(judge_words(replace(one, own=own), neutral)["flagged"][word])
    flags = np.concatenate([judge_words(one, neutral)["flagged"] for one in recordings])
    whole = [(judge_whole(one, neutral)["how"] != "").any() for one in recordings]
    print(
        f"{name}: {flags.mean():.1%} of {len(flags)} words, {np.mean(whole):.1%} of {len(whole)} "
        f"recordings as a whole, {np.mean(planted):.0%} of simulated planted words"
    )


def _report_splices(name: str, table: pd.DataFrame, neutral: Neutral) -> None:
    voices = family(VOICES, languages_of(table))
    for kind, splices in plan_splices(table, _DRAWN, seed=0).groupby("kind")["splice"]:
        measured = parallel_map(measure_splice, list(splices), voices, label="Splices")
        flags = [
            judge_words(one, neutral)["flagged"][splice.word]
            for splice, one in zip(splices, measured, strict=True)
            if one
        ]
        print(f"{name}, {kind} spliced in: {np.mean(flags):.0%} of {len(flags)}")
