import pytest

from synref_core.corpus.utterance import Word
from synref_core.corpus.word_times import name_unknown_words, spoken_times


def test_words_are_timed_from_the_segment_without_pauses_or_noises():
    labels = [("a", 0, 1), ("sp", 1, 2), ("b", 1.9, 2.5), ("<laugh>", 2.5, 3), ("c", 3, 4.2)]
    assert spoken_times(map(Word._make, labels), 2, 4) == (("b", 0, 0.5), ("c", 1, 2))


@pytest.mark.parametrize("mark", ["<unk>", "<UNK>", "[unk]", "<oov>", "[bracketed]"])
def test_an_unknown_word_is_a_word_which_the_transcript_can_name(mark):
    words = spoken_times([Word("a", 0, 1), Word(mark, 1, 2)])
    assert name_unknown_words(words, "") == (("a", 0, 1), (mark, 1, 2))
    assert name_unknown_words(words, "A parka!") == (("a", 0, 1), ("parka", 1, 2))
    assert name_unknown_words(words, "A warm parka") is None


@pytest.mark.parametrize(
    "labels", [[], [("a", 1, 1)], [("a", 1, 2), ("b", 0, 1)], [("a whole phrase", 0, 2)]]
)
def test_unusable_times_are_left_to_the_aligner(labels):
    assert spoken_times(map(Word._make, labels)) is None
