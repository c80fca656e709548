import pytest
from hypothesis import given
from hypothesis import strategies as st

from synref_core.corpus.utterance import Word
from synref_core.corpus.word_times import read_textgrid, write_textgrid
from synref_core.errors import UtteranceError

SHORT_FORM = '''File type = "ooTextFile"
Object class = "TextGrid"

0 2 <exists> 2
"IntervalTier" "phones" 0 2 1
0 2 "k"
"IntervalTier" "Words" 0 2 3
0 0.5 ""
0.5 1.25 "café"
1.25 2 "say ""no"""
'''


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_word_tier_is_found(tmp_path, encoding):
    (tmp_path / "é.TextGrid").write_text(SHORT_FORM, encoding, newline="\r\n")
    assert read_textgrid(tmp_path / "é.TextGrid") == [("café", 0.5, 1.25), ('say "no"', 1.25, 2)]
    assert read_textgrid(tmp_path / "é.TextGrid", "phones") == [("k", 0, 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [(SHORT_FORM.replace("Words", "Anna"), "has: phones, Anna"), (SHORT_FORM[:120], "cannot read")],
)
def test_faults(tmp_path, text, message):
    (tmp_path / "a.TextGrid").write_text(text, "utf-8")
    with pytest.raises(UtteranceError, match=message):
        read_textgrid(tmp_path / "a.TextGrid")


@pytest.mark.parametrize(
    ("tiers", "chosen"),
    [
        (["ben - words", "anna - phones", "anna - words"], 2),
        (["Anna - phone", "Anna - word", "Ben - word"], 1),
        (["ORT", "KAN-MAU", "ORT-MAU", "MAU"], 2),
        (["MAU", "ORT"], 1),
        (["speaker - phones", "speaker - words"], 1),
        (["words@ben", "words@anna"], 1),
        (["Ben", "Anna"], 1),
        (["ben - words", "ben - phones"], None),
        (["x - words", "y - words"], None),
    ],
)
def test_the_speakers_tier_is_found_as_aligners_name_it(tmp_path, tiers, chosen):
    path = tmp_path / "a.TextGrid"
    write_textgrid(path, 1, {name: [Word(name, 0, 1)] for name in tiers})
    if chosen is None:
        with pytest.raises(UtteranceError, match="`anna - words`"):
            read_textgrid(path, None, "ANNA", {"anna", "ben"})
    else:
        assert read_textgrid(path, None, "ANNA", {"anna", "ben"}) == [(tiers[chosen], 0, 1)]


@given(
    edges=st.lists(st.integers(0, 300), unique=True, min_size=2).map(sorted),
    text=st.text("aé\"'!<", min_size=1),
    step=st.integers(1, 2),
)
def test_what_is_written_is_read_back(tmp_path_factory, edges, text, step):
    path = tmp_path_factory.getbasetemp() / "words.TextGrid"
    words = [Word(text, edges[i] / 100, edges[i + 1] / 100) for i in range(0, len(edges) - 1, step)]
    write_textgrid(path, 3, {"how far": words[:1], "words": words})
    assert read_textgrid(path) == words
    assert read_textgrid(path, "how far") == words[:1]
