import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.corpus.text import normalise, spoken_words
from synref_core.errors import UtteranceError


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("I AM Here, now!", "i am here now"),
        ("Don’t ‘quote’ me", "don't quote me"),
        ("naïve café Straße", "naive cafe strasse"),
        (unicodedata.normalize("NFD", "naïve"), "naive"),
        ("well-known—yes/no", "well known yes no"),
        ("21 in 1999", "twenty one in nineteen ninety nine"),
        ("1,250 and 3.14", "one thousand two hundred fifty and three point one four"),
        ("007", "zero zero seven"),
        ("the 3rd at 7:05 or 11:00", "the third at seven oh five or eleven o'clock"),
        ("the 1990s", "the nineteen nineties"),
        ("$3.50, £1 and 7 €", "three dollars fifty cents one pound and seven euros"),
        ("$0.01 or $2.5 million", "one cent or two point five million dollars"),
        ("5% at -4°", "five percent at minus four degrees"),
        ("Mr. & Dr. Lee", "mister and doctor lee"),
        ("[noise] yes <LAUGH> (coughs) ++BREATH++ (really)", "yes really"),
        ('") (system "rm x") ;', "system rm x"),
    ],
)
def test_spelling(written, spoken):
    assert " ".join(normalise(written)) == spoken


@pytest.mark.parametrize(
    ("text", "cause"), [("...", "no words"), ("你好", "not English"), ("a" * 99, "letters")]
)
def test_unusable_text_names_its_cause(text, cause):
    with pytest.raises(UtteranceError, match=cause):
        spoken_words(text)


@given(st.text() | st.text("abcé ’'$£.,:-%0123456789[]()"))
def test_any_text_gives_plain_words_that_are_then_left_alone(text):
    try:
        words = normalise(text)
    except UtteranceError:
        return
    assert all(re.fullmatch(r"[a-z]+('[a-z]+)*", word) for word in words)
    assert normalise(" ".join(words)) == words
