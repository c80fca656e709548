"""The languages that transcripts may be in: those that the eSpeak inside Praat can speak."""

import re
from collections.abc import Sequence
from functools import cache

import babel
from babel.core import get_global, parse_locale

from synref_core.errors import SynrefError

ESPEAK_NAMES = {
    "af": "Afrikaans",
    "am": "Amharic",
    "an": "Aragonese",
    "ar": "Arabic",
    "az": "Azerbaijani",
    "bg": "Bulgarian",
    "bn": "Bengali",
    "bpy": "Bishnupriya Manipuri",
    "bs": "Bosnian",
    "ca": "Catalan",
    "cs": "Czech",
    "cy": "Welsh",
    "da": "Danish",
    "de": "German",
    "el": "Greek",
    "en": "English (America)",
    "eo": "Esperanto",
    "es": "Spanish (Spain)",
    "es-419": "Spanish (Latin America)",
    "et": "Estonian",
    "eu": "Basque",
    "fa": "Persian",
    "fi": "Finnish",
    "fr": "French (France)",
    "fr-BE": "French (Belgium)",
    "fr-CH": "French (Switzerland)",
    "ga": "Gaelic (Irish)",
    "gd": "Gaelic (Scottish)",
    "gn": "Guarani",
    "grc": "Greek (Ancient)",
    "gu": "Gujarati",
    "hi": "Hindi",
    "hr": "Croatian",
    "hu": "Hungarian",
    "hy": "Armenian (East Armenia)",
    "ia": "Interlingua",
    "id": "Indonesian",
    "is": "Icelandic",
    "it": "Italian",
    "ja": "Japanese",
    "jbo": "Lojban",
    "ka": "Georgian",
    "kl": "Greenlandic",
    "kn": "Kannada",
    "ko": "Korean",
    "ku": "Kurdish",
    "ky": "Kyrgyz",
    "la": "Latin",
    "lfn": "Lingua Franca Nova",
    "lt": "Lithuanian",
    "lv": "Latvian",
    "mi": "Māori",
    "mk": "Macedonian",
    "ms": "Malay",
    "mt": "Maltese",
    "nb": "Norwegian Bokmål",
    "nci": "Nahuatl (Classical)",
    "ne": "Nepali",
    "nl": "Dutch",
    "om": "Oromo",
    "or": "Oriya",
    "pa": "Punjabi",
    "pap": "Papiamento",
    "pl": "Polish",
    "pt": "Portuguese (Portugal)",
    "pt-BR": "Portuguese (Brazil)",
    "ro": "Romanian",
    "ru": "Russian",
    "sd": "Sindhi",
    "si": "Sinhala",
    "sk": "Slovak",
    "sl": "Slovenian",
    "sq": "Albanian",
    "sr": "Serbian",
    "sv": "Swedish",
    "sw": "Swahili",
    "ta": "Tamil",
    "te": "Telugu",
    "tn": "Setswana",
    "tr": "Turkish",
    "tt": "Tatar",
    "ur": "Urdu",
    "vi": "Vietnamese (Northern)",
    "zh": "Chinese (Mandarin)",
}
# Praat offers these too.
_NOT_SPOKEN = {
    "yue": 'says "letter" for every character of Cantonese',
    "hak": "does not read the characters of Hakka",
    "as": "spells many Assamese words out, by the names of their letters",
    "kok": "spells Konkani out, by the names of its letters",
    "ml": "hangs on some words of Malayalam",
    "mr": "hangs on some words of Marathi",
    "my": "leaves out the vowels of Burmese",
}
_SAME_AS = {"no": "nb", "nn": "nb", "zh-HK": "yue", "zh-MO": "yue", "gom": "kok"}
_OTHER_NAMES = {
    "mandarin": "zh",
    "farsi": "fa",
    "castilian": "es",
    "slovene": "sl",
    "hakka": "hak",
}
# Where the locale data give one script of several, or none that Unicode knows by that name.
_SCRIPTS = {
    "bpy": ("Beng",),
    "bs": ("Latn", "Cyrl"),
    "grc": ("Grek",),
    "ja": ("Hira", "Kana"),
    "ko": ("Hang",),
    "sr": ("Latn", "Cyrl"),
    "zh": ("Hani",),
}


@cache
def known_language(text: str) -> str:
    """The canonical code of a language, given as an ISO 639 code, a locale or its English name.

    >>> [known_language(one) for one in ("PL", "pl_PL", "pol", "Polish", "en-GB", "pt-br")]
    ['pl', 'pl', 'pl', 'pl', 'en', 'pt-BR']
    """
    typed = str(text).strip()
    if typed in ESPEAK_NAMES:
        return typed
    code = _coded(_codes_by_name().get(typed.lower(), typed))
    if code in ESPEAK_NAMES:
        return code
    if code not in _NOT_SPOKEN and code not in babel.Locale("en").languages:
        raise SynrefError(f"The language {typed!r} is none of {', '.join(ESPEAK_NAMES)}.")
    cause = _NOT_SPOKEN.get(code, f"does not speak {language_name(code)}")
    raise SynrefError(
        f"There are no references for the language {typed!r}, since eSpeak {cause}. "
        "`--system acoustic` needs neither references nor a language."
    )


def espeak_name(code: str) -> str:
    """The name by which Praat knows a language."""
    return ESPEAK_NAMES[known_language(code)]


def language_name(code: str) -> str:
    """In English, and without the region."""
    return babel.Locale("en").languages.get(base_language(code)) or ESPEAK_NAMES.get(code, code)


def base_language(code: str) -> str:
    return code.partition("-")[0]


def scripts_of(code: str) -> tuple[str, ...]:
    """The ISO 15924 names of the scripts in which eSpeak reads a language."""
    likely = get_global("likely_subtags").get(base_language(code), "und_Latn")
    return _SCRIPTS.get(code) or (likely.split("_")[1],)


def espeak_spelling(words: Sequence[str], code: str) -> list[str]:
    """Normalised words, one for one, as eSpeak must be given them."""
    if code == "zh":  # it has no sound for a quarter of the common characters, but reads pinyin
        from pypinyin import Style, lazy_pinyin

        # Characters are read together, since a neighbour may decide the reading.
        characters = "".join(word if len(word) == 1 else "?" for word in words)
        read = lazy_pinyin(characters, Style.TONE3, errors=list, neutral_tone_with_five=True)  # type: ignore[arg-type]
        return [
            word if word.isascii() or len(word) > 1 else sound
            for word, sound in zip(words, read, strict=True)
        ]
    if base_language(code) == "fr":  # a word tier's lone l' would be read as the letter's name
        return [re.sub("^([cdjlmnst]|qu)$", r"\1e", word) for word in words]
    if code == "or":  # it spells out any word with the newer of the two letters for w
        return [word.replace("\N{ORIYA LETTER WA}", "\N{ORIYA LETTER BA}") for word in words]
    return list(words)


def _codes_by_name() -> dict[str, str]:
    names = [
        *((name.split(" (")[0], code) for code, name in reversed(ESPEAK_NAMES.items())),
        *((name, code) for code, name in babel.Locale("en").languages.items() if len(name) > 3),
        *((name, code) for code, name in ESPEAK_NAMES.items()),
    ]
    return {name.lower(): code for name, code in names} | _OTHER_NAMES


def _coded(typed: str) -> str:
    if re.match("(?i)en[-_]", typed):
        return "en"
    try:
        language, region = parse_locale(typed.replace("-", "_"))[:2]
    except ValueError:
        return typed
    if language not in ESPEAK_NAMES:
        language = get_global("language_aliases").get(language, language).partition("_")[0]
    if language == "es" and region not in (None, "ES", "GQ"):
        return "es-419"
    regional = f"{language}-{region}"
    code = regional if regional in ESPEAK_NAMES or regional in _SAME_AS else language
    return _SAME_AS.get(code, code)
