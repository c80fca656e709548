import numpy as np

from synref_core.references.voices.espeak import ESpeak


def test_a_text_may_end_in_a_one_letter_word():
    texts = ["so do i", "plan b", "the u s a", "x y", "a a", "i", "world war ii"]
    sentences = [tuple(text.split()) for text in texts]
    spoken = ESpeak("Male1").say(sentences)
    for sentence, one in zip(sentences, spoken, strict=True):
        assert one.times.shape == (len(sentence), 2)
        assert (np.diff(one.times) > 0.04).all()
