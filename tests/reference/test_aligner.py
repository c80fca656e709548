from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synref_core import parallel
from synref_core.corpus.utterance import Utterance, Word, map_utterances, utterances
from synref_core.errors import UtteranceError
from synref_core.reference.aligner import align_words
from synref_core.reference.family import sentence_of, timed_words
from synref_core.reference.pronounce import pronounce


def test_librispeech_aligns_whole_and_as_another_aligner_found(librispeech, data):
    if not (data / "LibriSpeech/word-boundaries.csv").exists():
        pytest.skip("needs LibriSpeech/word-boundaries.csv")
    parallel.configure(jobs=2)
    batch = map_utterances(timed_words, librispeech, label="Aligning")
    assert batch.excluded.empty
    ours = {
        Path(path).stem: words
        for path, words in zip(batch.table["path"], batch.values, strict=True)
    }
    errors = []
    for row in pd.read_csv(data / "LibriSpeech/word-boundaries.csv").itertuples():
        word = max(ours[row.utterance], key=lambda w: min(w.end, row.end) - max(w.start, row.start))
        errors += [abs(word.start - row.start), abs(word.end - row.end)]
    assert np.mean(np.array(errors) <= 0.0501) >= 0.95


@pytest.mark.parametrize(
    ("word", "phones"),
    [("blick", "B L IH K"), ("snorple", "S N AO R P AH L"), ("choyth", "CH OY TH")],
)
def test_letter_to_sound(word, phones):
    assert pronounce(word) == phones


def test_an_alignment_does_not_depend_on_the_one_before(simulated):
    first, other = utterances(simulated)[:2]
    before = align_words(first.audio(), sentence_of(first))
    noise = np.random.default_rng(0).normal(0, 0.004, len(other.audio()))
    align_words(other.audio() + noise, sentence_of(other))
    assert align_words(first.audio(), sentence_of(first)) == before


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("please switch off your phones before we begin", "does not match"),
        ("gestern wurden sieben kisten geliefert", "not English"),
    ],
)
def test_another_transcript_is_refused(simulated, words, cause):
    with pytest.raises(UtteranceError, match=cause):
        align_words(utterances(simulated)[0].audio(), words.split())


def test_supplied_times_are_used_as_they_are(simulated):
    given = Word("HELLO,", 0.123, 0.4), Word("<LAUGH>", 0.4, 0.5), Word("21", 0.5, 1.4)
    words = timed_words(Utterance("a", simulated["path"][0], words=given))
    assert words == (Word("hello", 0.123, 0.4), Word("twenty", 0.5, 1.1), Word("one", 1.1, 1.4))
