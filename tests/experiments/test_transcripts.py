import numpy as np
import pytest

from synref_core.experiments.transcripts import corrupt, word_errors


@pytest.mark.parametrize(
    ("heard", "errors"), [("a b c d", 0), ("a x c d", 1), ("b c d e", 2), ("", 4), ("a a b c d", 1)]
)
def test_word_errors(heard, errors):
    assert word_errors(list("abcd"), heard.split()) == errors


def test_corruption_replaces_its_share_of_the_words_on_average():
    words = list("abcde")
    changed = [
        np.mean(np.array(corrupt(" ".join(words), 0.25, words, seed).split()) != words)
        for seed in range(300)
    ]
    assert np.mean(changed) == pytest.approx(0.25, abs=0.02)
