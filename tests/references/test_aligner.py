from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from synref_core import parallel
from synref_core.corpus.audio import SAMPLE_RATE, resample
from synref_core.corpus.utterance import Utterance, Word, map_utterances, utterances
from synref_core.errors import UtteranceError
from synref_core.references.aligner import align_words, word_times
from synref_core.references.family import sentence_of, timed_words
from synref_core.references.speech import speak
from synref_core.references.spotting import pronounce
from synref_core.references.uncovered import uncovered_speech
from synref_core.references.voices.engine import add_floor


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


SENTENCE = ("maybe", "tomorrow", "the", "children", "will", "visit", "grandmother")
OTHER = ("please", "switch", "off", "your", "phones", "before", "lunch")


@pytest.fixture(scope="module")
def said(installed):
    """A sentence's samples, and the seconds at which its words start and end."""
    speech = speak(installed(["flite:rms"])[0], SENTENCE)
    return speech.audio, speech.spans / 100


def noisy(samples):
    return samples + np.random.default_rng(0).normal(0, samples.std() / 2, len(samples)), 1, 0


def shrill(samples):
    return resample(samples, 1.4 * SAMPLE_RATE), 1 / 1.4, 0


def amid_laughter(samples):
    time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    buzz = sum(np.sin(2 * np.pi * 330 * k * time) / (1 + abs(k - 3)) for k in range(1, 9))
    laugh = 2 * samples.std() * buzz * np.sin(2 * np.pi * 2.5 * time) ** 2
    return add_floor(np.concatenate([laugh, samples, laugh])), 1, 1


@pytest.mark.parametrize("change", [noisy, shrill, amid_laughter])
def test_difficult_speech_keeps_its_own_transcript_and_no_other(said, change):
    samples, scale, delay = change(said[0])
    times = np.array([word[1:] for word in align_words(samples, SENTENCE)])
    assert np.median(np.abs(times - (said[1] * scale + delay))) < 0.04
    with pytest.raises(UtteranceError, match="does not match"):
        align_words(samples, OTHER)


def test_plain_speech_needs_no_second_opinion(said, monkeypatch):
    monkeypatch.delattr("synref_core.references.aligner._second_opinion")
    times = [list(word[1:]) for word in align_words(said[0], SENTENCE)]
    assert times == word_times(said[0], SENTENCE).tolist()


def test_a_transcript_of_a_small_part_is_refused(said):
    with pytest.raises(UtteranceError, match="does not match"):
        align_words(np.tile(said[0], 5), SENTENCE)


@pytest.mark.parametrize("missing", [0, 3, 6])
def test_a_missing_word_is_found_under_its_stretched_neighbour(said, missing):
    samples, times = np.pad(said[0], SAMPLE_RATE), said[1] + 1
    words = [Word(text, *span) for text, span in zip(SENTENCE, times, strict=True)]
    assert uncovered_speech(samples, words) == []
    gone = words.pop(missing)
    near = max(missing - 1, 0)
    text, start, end = words[near]
    words[near] = Word(text, min(start, gone.start), max(end, gone.end))
    [(start, end)] = uncovered_speech(samples, words)
    assert gone.start - 0.1 < start < end < gone.end + 0.1


def test_a_breath_is_not_uncovered_speech(said):
    breath = np.random.default_rng(0).normal(0, said[0].std() / 2, 8000) * np.hanning(8000)
    samples = np.concatenate([breath, said[0], breath])
    assert uncovered_speech(samples, align_words(samples, SENTENCE)) == []
