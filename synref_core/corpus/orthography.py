"""The words of a text that is not English, in its own letters."""

import unicodedata

import regex

from synref_core.corpus.languages import base_language, language_name, scripts_of
from synref_core.corpus.numbers import spell_numbers
from synref_core.errors import UtteranceError

NAME_THE_LANGUAGE = "name its language with --language or a `language` column"

_JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in India's scripts
_LETTERS = r"[\p{L}--\p{Han}][[\p{L}--\p{Han}]\p{M}]*"
_WORD = regex.compile(
    rf"\p{{Han}}|{_LETTERS}(?:['·{_JOINERS}-]{_LETTERS})*|\d+(?:[.,]\d+)?", regex.V1
)
_DUTCH_CLITIC = r"(?<!\w)'[kmnst]\b(?!')"  # without its apostrophe, 't is read as the letter
_ELISION = regex.compile(r"\b(\w*qu|[cdjlmnst]|\w*ll|un|quest)' +(?=[aeiouhyàâéèêîòôœ])")
_KANA_SYLLABLE = regex.compile(r"[a-z]+|.[ぁぃぅぇぉゃゅょっんァィゥェォャュョッンー]*")
_KANA_WORD = 8  # letters; a longer run was written without spaces
_NO_READING = {"ja": "write it in kana", "ko": "write it in Hangul"}


def own_words(text: str, language: str) -> list[str]:
    """A Chinese character is a word, and so is a syllable of kana written without spaces."""
    base = base_language(language)
    if base in ("tr", "az"):
        text = text.replace("I", "\N{LATIN SMALL LETTER DOTLESS I}")
    text = regex.sub(rf"[[\p{{Cf}}\N{{ARABIC TATWEEL}}]--[{_JOINERS}]]", "", text, flags=regex.V1)
    text = regex.sub(r"\d", lambda digit: str(unicodedata.digit(digit[0], 0)), text)
    text = spell_numbers(text.replace("İ", "i").replace("\N{HYPHEN}", "-"), language)
    text = unicodedata.normalize("NFKC", text.lower().replace("\N{SOFT HYPHEN}", ""))
    _require_script(text, language)
    if base in ("fr", "it", "ca"):
        text = _ELISION.sub(r"\1'", text)
    if base in ("nl", "af"):
        return regex.findall(f"{_DUTCH_CLITIC}|{_WORD.pattern}", text, flags=regex.V1)
    words = _WORD.findall(text.replace("\N{IDEOGRAPHIC NUMBER ZERO}", "零"))
    if base == "ja" and any(len(word) > _KANA_WORD for word in words):
        return [syllable for word in words for syllable in _KANA_SYLLABLE.findall(word)]
    return words


def script_class(language: str) -> str:
    """The inside of a character class that matches the language's own letters."""
    return "".join(rf"\p{{scx={script}}}" for script in scripts_of(language))


def _require_script(text: str, language: str) -> None:
    """eSpeak reads Latin letters in any language, but only names those of another script."""
    readable = rf"\p{{Latin}}\p{{Common}}{script_class(language)}"
    if found := regex.search(rf"[\p{{L}}--[{readable}]]", text, flags=regex.V1):
        is_han = regex.match(r"\p{Han}", found[0])
        cure = _NO_READING.get(language) if is_han else None
        raise UtteranceError(
            "text",
            f"the transcript holds {found[0]!r}, which eSpeak cannot read in "
            f"{language_name(language)}; {cure or NAME_THE_LANGUAGE}",
        )
