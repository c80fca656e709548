# ruff: noqa: RUF001
"""Codes, words and numbers in languages other than English, and text in the wrong one."""

import unicodedata

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from parselmouth.praat import call

from synref_core.corpus.crema_d import SENTENCES
from synref_core.corpus.languages import ESPEAK_NAMES, espeak_name, espeak_spelling, known_language
from synref_core.corpus.text import normalise
from synref_core.corpus.utterance import Word
from synref_core.corpus.word_times import name_unknown_words, read_textgrid, write_textgrid
from synref_core.corpus.wrong_language import wrong_languages
from synref_core.errors import SynrefError, UtteranceError

POLISH = [
    "Jutro rano pojedziemy pociągiem do Krakowa.",
    "Nie mogę znaleźć swoich kluczy.",
    "Dzieci bawiły się w ogrodzie przez cały dzień.",
    "Nie wiem.",
    "To jest kot.",
]
GERMAN = ["Morgen früh fahren wir mit dem Zug nach Köln.", "Ich kann meine Schlüssel nicht finden."]
ENGLISH = list(SENTENCES.values())


@pytest.mark.parametrize(
    ("code", "spellings"),
    [
        ("pl", ["PL", " pl-PL", "pl_PL", "pl_PL.UTF-8", "pol", "Polish"]),
        ("en", ["en-GB", "EN_us", "eng", "english", "English (America)", "en-029"]),
        ("de", ["ger", "deu", "de-AT", "German"]),
        ("zh", ["cmn", "zh-Hant-TW", "Mandarin", "Chinese"]),
        ("pt", ["pt-PT", "Portuguese"]),
        ("pt-BR", ["pt_br", "Brazilian Portuguese"]),
        ("es-419", ["es-MX"]),
        ("nb", ["no", "Norwegian"]),
    ],
)
def test_a_language_is_known_as_people_type_it(code, spellings):
    assert {known_language(one) for one in spellings} == {code}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("th", "does not speak Thai"), ("zh-HK", "Cantonese"), ("xx", "is none of"), ("", "none of")],
)
def test_a_language_without_a_voice_is_refused_with_the_cause(typed, cause):
    with pytest.raises(SynrefError, match=cause):
        known_language(typed)


def test_praat_knows_every_language_by_its_name():
    assert len({espeak_name(code) for code in ESPEAK_NAMES}) == len(ESPEAK_NAMES)
    for code in ESPEAK_NAMES:
        assert call("Create SpeechSynthesizer", espeak_name(code), "Male1")


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        ("pl", "ZAŻÓŁĆ gęślą (śmiech) jaźń! [hałas]", "zażółć gęślą jaźń"),
        ("pl", "ANNA: Uwaga: To 2,5 %", "uwaga to dwa przecinek pięć procent"),
        ("pl", "1 200,50 zł", "tysiąc dwieście złotych pięćdziesiąt"),
        ("pl", "Mam 20. Ty? 3. rok", "mam dwadzieścia ty trzeci rok"),
        ("de", "Am 3. Mai 1984", "am dritten mai neunzehnhundertvierundachtzig"),
        ("de", "Straße, 1.200 € um 14:00", "straße eintausendzweihundert euro um vierzehn"),
        ("de", "-3,5", "minus drei komma fünf"),
        ("es", "¿El 1.º, 50 %?", "el primero cincuenta por ciento"),
        ("ru", "Ещё 5% и 21 $, кто-то", "ещё пять процентов и двадцать один доллар кто-то"),
        ("tr", "IŞIK İzmir'de %5", "ışık izmir'de yüzde beş"),
        ("fr", "L’ homme a-t-il 21 € ?", "l'homme a-t-il vingt-et-un euros"),
        ("nl", "'t Is 'mooi'", "'t is mooi"),
        ("hi", "मैं खुश हूँ। १२", "मैं खुश हूँ बारह"),
        ("fa", "\u200fمی\u200cخواهم", "می\u200cخواهم"),
        ("ur", "۱۲ سال", "12 سال"),
        ("zh", "我2024年有25%。", "我 二 零 二 四 年 有 百 分 之 二 十 五"),
        ("ja", "きょうはがっこうへいく", "きょ う は がっ こ う へ い く"),
        ("ja", "コーヒー を 3", "コーヒー を さん"),
        ("en-GB", "Café 2", "cafe two"),
    ],
)
def test_words_keep_their_letters_and_numbers_are_said(language, text, words):
    assert normalise(text, language) == words.split()
    assert normalise(unicodedata.normalize("NFD", text), language) == words.split()


@pytest.mark.parametrize(
    ("language", "text", "cure"),
    [
        ("ja", "今日は", "write it in kana"),
        ("pl", "привет", "--language"),
        ("en", "สวัสดี", "--language"),
        ("mi", "12", "use words"),
    ],
)
def test_what_espeak_cannot_read_is_refused(language, text, cure):
    with pytest.raises(UtteranceError, match=cure):
        normalise(text, language)


@given(st.sampled_from(list(ESPEAK_NAMES)), st.text("0123456789 .,:-%€$°'ae٣", max_size=24))
def test_any_figures_give_words_or_a_reason(language, text):
    try:
        words = normalise(text, language)
    except UtteranceError:
        return
    assert all(any(map(str.isalnum, word)) and word.split() == [word] for word in words)
    assert len(espeak_spelling(words, language)) == len(words)


def test_chinese_is_read_in_its_context():
    read = espeak_spelling(normalise("银行 ok 行走", "zh"), "zh")
    assert read == ["yin2", "hang2", "ok", "xing2", "zou3"]


def test_a_textgrid_keeps_any_script_and_its_unknown_words_are_named(tmp_path):
    words = [Word("ещё", 0.1, 0.4), Word("<unk>", 0.4, 0.8)]
    write_textgrid(tmp_path / "a.TextGrid", 1, {"words": words})
    named = name_unknown_words(tuple(read_textgrid(tmp_path / "a.TextGrid")), "Ещё раз!", "ru")
    assert named == (words[0], Word("раз", 0.4, 0.8))


def faults(texts, language=""):
    return wrong_languages(pd.DataFrame({"text": texts, "language": language})).tolist()


@pytest.mark.parametrize(
    ("texts", "declared", "code"), [(POLISH, "", "pl"), (ENGLISH, "pl", "en"), (GERMAN, "pl", "de")]
)
def test_no_row_of_a_corpus_in_the_wrong_language_slips_through(texts, declared, code):
    assert all(fault.endswith(f"--language {code}") for fault in faults(texts, declared))
    assert faults(texts[:1], declared)[0]
    assert not any(faults(texts, code))


def test_in_a_mixed_corpus_only_the_undeclared_rows_are_at_fault():
    texts = [*ENGLISH, *POLISH[:4], "", *GERMAN]
    found = faults(texts, [""] * 17 + ["de"] * 2)
    assert [text for text, fault in zip(texts, found, strict=True) if fault] == POLISH[:4]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("ha ha ha ha ha ha ha ha ha", "en"),
        ("Jean Valjean and Monsieur Madeleine", "en"),
        ("Tak [background noise, someone is laughing and coughing]", "pl"),
        ("Sutra ujutro idemo vlakom u Zagreb", "bs"),
        ("12", "pl"),
    ],
)
def test_weak_evidence_accuses_nobody(text, language):
    assert faults([text], language) == [""]
