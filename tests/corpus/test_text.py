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
        (
            "$5M, £3bn or €2.5 m",
            "five million dollars three billion pounds or two point five million euros",
        ),
        ("5k, 2M and 10k€", "five thousand two million and ten thousand euros"),
        ("$5-10M or $1 million dollars", "five to ten million dollars or one million dollars"),
        ("$5 more, 5m, 5km, 4K, flat 5B", "five dollars more five m five km four k flat five b"),
        ("$5 T-shirts", "five dollars t shirts"),
        ("a <unk> day", "a unk day"),
        ('") (system "rm x") ;', "system rm x"),
    ],
)
def test_spelling(written, spoken):
    assert " ".join(normalise(written)) == spoken


@pytest.mark.parametrize(
    "written",
    [
        "ANNA: go on",
        "ANNA: GO ON",
        "Anna: Go on",
        "Emily: Go on",
        "Dr. Lee: Go on",
        "MARY ANN (softly): Go on",
        "Speaker 1: go on",
        "[00:01] SPEAKER_00: go on",
        ">> Go >> BEN: on",
        "A: Go.\nB: On.",
        "ANNA: Go. BEN: On.",
        "Go (laughs softly) on (whispered)",
        "*sighs* Go on (clears her throat)",
        "(Angrily) Go (long pause) on *door slams*",
    ],
)
def test_speaker_tags_and_stage_directions_are_not_spoken(written):
    assert normalise(written) == ["go", "on"]


@pytest.mark.parametrize(
    "written",
    [
        "Listen: Go on",
        "WARNING: go on",
        "Honestly: I do",
        "I told Anna: Go on",
        "Apples: two of them",
        "Take it (the red one) and go",
        "It was fun (I laughed a lot)",
        "the words (not the music)",
        "I *really* do (humans do)",
    ],
)
def test_words_before_a_colon_or_in_parentheses_are_spoken(written):
    assert normalise(written) == re.findall("[a-z]+", written.lower())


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
