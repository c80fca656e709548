"""Numbers, per cent and money as they are said, in the languages other than English."""

from contextlib import suppress
from decimal import Decimal
from functools import cache

import babel
import regex
from babel.numbers import get_currency_name, get_decimal_symbol
from babel.units import format_unit
from num2words import num2words
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import NoRuleForNumberError

from synref_core.corpus.languages import base_language, language_name
from synref_core.errors import UtteranceError

_NO_NUMBERS = ("bpy", "gn", "grc", "mi", "nci")  # eSpeak reads digits singly or in another language
_BETTER_BY_ESPEAK = ("am", "hy", "mk", "ta")
_RULES = {"nb": "no", "pt": "pt_PT", "pt-BR": "pt", "es-419": "es"}  # the rule sets' own names
_DOTTED_ORDINALS = ("da", "de", "fi", "hu", "nb", "pl", "sl", "tr")
_ORDINAL_ENDINGS = {
    "es": r"\.?°|\.?er\b",
    "fr": r"(?:ers?|[èe]res?|res?|i?[èe]mes?|es?)\b",
    "it": "°",
    "nl": r"(?:ste|de|e)\b",
    "pt": r"\.?°",
    "ru": r"-(?:[ыои]?й|[ое]?го|[ое]?му?|а?я|[оы]?е)\b",  # noqa: RUF001
}
# Each sign's currency, and a namesake: the words that their names share are what people say.
_CURRENCIES = {
    "$": ("USD", "AUD"),
    "£": ("GBP", "EGP"),
    "€": ("EUR", "EUR"),
    "¥": ("JPY", "JPY"),
    "₹": ("INR", "PKR"),
    "₽": ("RUB", "BYN"),
    "₺": ("TRY", "ITL"),
    "₩": ("KRW", "KPW"),
    "zł": ("PLN", "PLN"),
    "R$": ("BRL", "BRL"),
}
_OWN_UNITS = {
    ("zh", "%"): "百分之{}",
    ("zh", "¥"): "{}元",
    ("ja", "¥"): "{}えん",
    ("ja", "$"): "{}ドル",
    ("ko", "%"): "{} 퍼센트",
    ("vi", "%"): "{} phần trăm",
    ("ar", "%"): "{} بالمئة",
}
_SIGN = "|".join(map(regex.escape, [*_CURRENCIES, "%"]))
_NUMBER = (
    r"(?P<whole>[1-9]\d{0,2}(?P<gap>[ .,'])\d{3}(?:(?P=gap)\d{3})*(?!\d)"
    r"|[1-9]\d?(?:,\d\d)+,\d{3}(?!\d)|\d+)(?:[.,](?P<fraction>\d+)(?![.,]?\d))?"
)
_AMOUNT = regex.compile(
    rf"(?P<minus>(?<!\S)[-−])?(?:(?P<sign>{_SIGN}) ?)?{_NUMBER}"
    rf"(?: ?(?P<sign>{_SIGN})(?![\d\p{{Latin}}]))?"
)
_LONGEST, _DECIMALS = 12, 6  # digits; more are read one by one


def plain_ordinals(text: str) -> str:
    """Keep the mark of 1º and 1ª, which Unicode's compatibility form would make a letter."""
    return regex.sub(r"(?<=\d\.?)[ºª]", "°", text)


def spell_numbers(text: str, language: str) -> str:
    """Write numbers out, uninflected. Those of a language without rules are left to eSpeak."""
    if not regex.search(r"\d", text):
        return text
    if language in _NO_NUMBERS:
        raise _unreadable("digits", language)
    text = text.replace("\N{ARABIC PERCENT SIGN}", "%")
    text = regex.sub(r"(?<=\b\d\d?):(?:00|0?(\d\d?))\b", r" \1", text)
    return _AMOUNT.sub(lambda match: _amount(match, language), _ordinals(text, language))


def _ordinals(text: str, language: str) -> str:
    base = base_language(language)
    if base in _DOTTED_ORDINALS:  # not the full stop after a number that ends a sentence
        months = "|".join(_locale(language).months["format"]["wide"].values())
        ending = rf"\.(?= +(?:\p{{Ll}}|(?i:{months})\b))"
    elif not (ending := _ORDINAL_ENDINGS.get(base, "")):
        return text

    def ordinal(match: regex.Match[str]) -> str:
        return num2words(int(match["number"]), lang="no" if base == "nb" else base, to="ordinal")

    number = r"(?<![\w.,])(?P<number>[1-9]\d{0,2})"
    if base == "de":  # nouns have capitals, so the article must tell
        oblique = rf"(?i)(?<=\b(?:am|im|vom|zum|beim|de[mns]) ){number}\.(?= +\w)"
        text = regex.sub(oblique, lambda match: ordinal(match) + "n", text)
        text = regex.sub(rf"(?i)(?<=\b(?:der|die|das) ){number}\.(?= +\w)", ordinal, text)
    return regex.sub(rf"{number}(?:{ending})(?! ?[CF]\b)", ordinal, text)


def _amount(match: regex.Match[str], language: str) -> str:
    whole, fraction, sign = match["whole"], match["fraction"] or "", match["sign"]
    if match["gap"] == get_decimal_symbol(_locale(language)) and len(whole) <= 7 and not fraction:
        whole, fraction = whole.split(match["gap"])
    whole, cents = regex.sub(r"\D", "", whole), ""
    if sign in _CURRENCIES and len(fraction) == 2:
        cents, fraction = _said(Decimal(fraction), language) if int(fraction) else "", ""
    value = Decimal(f"{'-' if match['minus'] else ''}{whole[-_LONGEST:]}.{fraction[:_DECIMALS]}")
    chinese_year = language == "zh" and len(whole) == 4 and match.string[match.end() :][:1] == "年"
    if (
        len(whole) > _LONGEST
        or len(fraction) > _DECIMALS
        or regex.match(r"0\d", whole)
        or chinese_year
    ):
        spoken = " ".join(_said(Decimal(digit), language) for digit in whole + fraction)
    elif language == "de" and regex.fullmatch(r"1[1-9]\d\d", match[0]):
        spoken = num2words(int(whole), lang=language, to="year")
    else:
        spoken = _said(value, language)
    return f" {_unit(sign, abs(value), language).format(spoken)} {cents} "


def _said(value: Decimal, language: str) -> str:
    if language == "ja":  # in kana, since eSpeak reads no kanji
        whole, _, fraction = f"{abs(value):f}".partition(".")
        parts = [num2words(int(part), lang="ja", reading=True) for part in (whole, *fraction)]
        return " ".join(
            [*["マイナス"] * (value < 0), parts[0], *["てん"] * bool(fraction), *parts[1:]]
        )
    if not (rules := _rules(language)):
        return f"{value:f}".replace(".", get_decimal_symbol(_locale(language)))
    try:
        said = rules.format_number(int(value) if value == int(value) else value)
    except NoRuleForNumberError:
        raise _unreadable(f"the number {value}", language) from None
    forms = said.text_by_ruleset
    return forms.get("spellout-numbering") or forms.get("spellout-cardinal-masculine", said.text)


def _unreadable(what: str, language: str) -> UtteranceError:
    return UtteranceError("text", f"{what} cannot be read in {language_name(language)}; use words")


def _unit(sign: str | None, value: Decimal, language: str) -> str:
    """A template such as `{} procent`, in the plural that the value takes."""
    if not sign:
        return "{}"
    if own := _OWN_UNITS.get((language, sign)):
        return own
    locale = _locale(language)
    if sign == "%":
        written = format_unit(value, "concentr-percent", locale=locale, format="0")
        return regex.sub(r"\d+", " {} ", written, count=1)
    name, namesake = (
        regex.split("[ -]", get_currency_name(code, value, locale)) for code in _CURRENCIES[sign]
    )
    said = name[:1] if sign == "zł" else [word for word in name if word in namesake] or name
    return "{} " + " ".join(said)


@cache
def _rules(language: str) -> RbnfEngine | None:
    name = _RULES.get(language, language.replace("-", "_"))
    known = name in RbnfEngine.get_supported_languages() and language not in _BETTER_BY_ESPEAK
    return RbnfEngine.for_language(name) if known else None


def _locale(language: str) -> babel.Locale:
    with suppress(babel.UnknownLocaleError):
        return babel.Locale.parse(language, sep="-")
    return babel.Locale("en")
