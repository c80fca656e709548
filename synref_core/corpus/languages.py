"""The languages that transcripts may be in: those of the eSpeak inside Praat."""

from functools import cache

import langcodes

from synref_core.errors import SynrefError

ESPEAK_NAMES = {
    "af": "Afrikaans",
    "am": "Amharic",
    "an": "Aragonese",
    "ar": "Arabic",
    "as": "Assamese",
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
    "hak": "Hakka Chinese",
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
    "kok": "Konkani",
    "ku": "Kurdish",
    "ky": "Kyrgyz",
    "la": "Latin",
    "lfn": "Lingua Franca Nova",
    "lt": "Lithuanian",
    "lv": "Latvian",
    "mi": "Māori",
    "mk": "Macedonian",
    "ml": "Malayalam",
    "mr": "Marathi",
    "ms": "Malay",
    "mt": "Maltese",
    "my": "Myanmar (Burmese)",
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
    "yue": "Chinese (Cantonese)",
    "zh": "Chinese (Mandarin)",
}
_SAME_AS = {"cmn": "zh", "no": "nb", "nn": "nb", "zh-HK": "yue", "zh-MO": "yue", "kmr": "ku"}
_OTHER_NAMES = {
    "english": "en",
    "mandarin": "zh",
    "chinese": "zh",
    "cantonese": "yue",
    "norwegian": "nb",
    "irish": "ga",
    "farsi": "fa",
    "burmese": "my",
    "bangla": "bn",
    "odia": "or",
}


@cache
def known_language(text: str) -> str:
    """The canonical code of a language, given as an ISO 639 code, a locale or its English name.

    >>> [known_language(one) for one in ("PL", "pl_PL", "pol", "Polish", "en-GB", "pt-br")]
    ['pl', 'pl', 'pl', 'pl', 'en', 'pt-BR']
    """
    typed = str(text).strip()
    code = _named(typed.lower()) or _coded(typed.partition(".")[0])
    if code not in ESPEAK_NAMES:
        raise SynrefError(
            f"There is no voice for the language {typed!r}. Give one of {', '.join(ESPEAK_NAMES)}."
        )
    return code


def espeak_name(code: str) -> str:
    """The name by which Praat knows a language."""
    return ESPEAK_NAMES[known_language(code)]


def _named(typed: str) -> str | None:
    short = {name.split(" (")[0].lower(): code for code, name in reversed(ESPEAK_NAMES.items())}
    full = {name.lower(): code for code, name in ESPEAK_NAMES.items()}
    return (short | full | _OTHER_NAMES).get(typed)


def _coded(typed: str) -> str | None:
    try:
        tag = langcodes.Language.get(typed)
    except ValueError:
        return None
    regional = f"{tag.language}-{tag.territory}"
    if tag.language == "es" and tag.territory not in (None, "ES", "GQ"):
        return "es-419"
    code = regional if regional in ESPEAK_NAMES or regional in _SAME_AS else str(tag.language)
    return _SAME_AS.get(code, code)
