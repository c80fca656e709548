"""One spelling of a transcript, for the aligner and for every voice."""

import re
import unicodedata

from anyascii import anyascii
from num2words import num2words

from synref_core.corpus.languages import known_language
from synref_core.corpus.numbers import plain_ordinals
from synref_core.corpus.orthography import NAME_THE_LANGUAGE, own_words
from synref_core.defaults import LANGUAGE
from synref_core.errors import UtteranceError

MAX_WORD_LETTERS = 50
MAX_COMPOUND_LETTERS = 100  # in other languages, which may write a whole number as one word
# How aligners and recognisers write a word that was spoken but is not in their dictionary.
UNKNOWN_WORD = re.compile(r"[<\[{](unk|unknown|oov|bracketed)[>\]}]", re.I)

_NON_SPEECH = re.compile(r"\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}|\+\+\w+\+\+|\(\([^()]*\)\)")
_CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
}
_SYMBOLS = {"%": " percent ", "&": " and ", "+": " plus ", "@": " at ", "°": " degrees "}
_TITLES = {"mr": "mister", "mrs": "missus", "dr": "doctor", "vs": "versus", "etc": "et cetera"}
_NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
_SCALE = r"thousand|million|billion|trillion"
_SIGN = f"[{''.join(_CURRENCIES)}]"
_SHORT_SCALES = {
    **dict.fromkeys(["k"], "thousand"),
    **dict.fromkeys(["m", "mm", "mn", "mil", "mln", "mio"], "million"),
    **dict.fromkeys(["b", "bn", "bil", "bln"], "billion"),
    **dict.fromkeys(["t", "tn", "tr", "trn"], "trillion"),
}
_SHORT = rf"(?i:{'|'.join(_SHORT_SCALES)})(?!['&]?\w)(?!(?<= .)-)"  # not `$5 T-shirts`


def normalise(text: str, language: str = LANGUAGE) -> list[str]:
    """Return the spoken words, in lower case and with numbers written out.

    English becomes a-z with inner apostrophes; other languages keep their own letters. Non-speech
    marks, such as `[noise]`, `<laugh>` and `(coughs)`, are dropped, as are speaker tags. `<unk>`
    is a word, and becomes `unk`.

    >>> normalise("Café’s $3.50 [noise], 2nd time!")
    ["cafe's", 'three', 'dollars', 'fifty', 'cents', 'second', 'time']
    >>> normalise("Wzrost o 2,5 %.", "pl")
    ['wzrost', 'o', 'dwa', 'przecinek', 'pięć', 'procent']
    """
    language = known_language(language)
    text = re.sub("[‘’ʼ`´]", "'", text)  # noqa: RUF001
    if language != "en":
        text = plain_ordinals(text)
    text = _NON_SPEECH.sub(" ", UNKNOWN_WORD.sub(" unk ", unicodedata.normalize("NFKC", text)))
    if language == "en":
        return _english_words(_drop_remarks(text))
    return _short_enough(own_words(_drop_plain_remarks(text), language), MAX_COMPOUND_LETTERS)


def spoken_words(text: str, language: str = LANGUAGE) -> list[str]:
    """Like `normalise`, but text without words is an error."""
    words = normalise(text, language)
    if not words:
        raise UtteranceError("text", f"the transcript {text[:40]!r} holds no words")
    return words


def without_marks(text: str) -> str:
    """The text less its remarks and speaker tags, which are often English whatever is spoken."""
    return _drop_plain_remarks(_NON_SPEECH.sub(" ", text))


def _short_enough(words: list[str], letters: int) -> list[str]:
    if any(len(word) > letters for word in words):
        raise UtteranceError("text", f"a word has more than {letters} letters")
    return words


def _english_words(text: str) -> list[str]:
    text = "".join(map(_to_ascii, _spell_scales(text).lower()))
    text = re.sub(
        rf"({_SIGN}) ?({_NUMBER})(?:-| to )\1?({_NUMBER}) +({_SCALE})\b", r"\2 to \1\3 \4", text
    )
    text = re.sub(
        rf"({_SIGN}) ?({_NUMBER})(?:[ -]*({_SCALE})\b(?:[ -]+(?:dollar|pound|euro)s?\b)?)?",
        lambda m: _money(*m.groups()),
        text,
    )
    text = re.sub(
        rf"({_NUMBER})(?: ({_SCALE}))? *({_SIGN})", lambda m: _money(m[3], m[1], m[2]), text
    )
    text = re.sub(r"\b(\d{1,2}):([0-5]\d)\b", _clock_time, text)
    text = re.sub(r"\b(\d{1,9})(?:st|nd|rd|th)\b", lambda m: num2words(m[1], to="ordinal"), text)
    text = re.sub(r"\b(\d{1,3}0)'?s\b", lambda m: _plural(_number(m[1])), text)
    text = re.sub(r"(?<!\S)-(?=\d)", " minus ", text)
    text = re.sub(_NUMBER, lambda m: f" {_number(m[0])} ", text)
    words = re.findall(r"[a-z]+(?:'[a-z]+)*", text.translate(str.maketrans(_SYMBOLS)))
    words = _short_enough(words, MAX_WORD_LETTERS)
    return " ".join(_TITLES.get(word, word) for word in words).split()


def _spell_scales(text: str) -> str:
    """Without a currency, `5m` may be metres, `5B` a flat, `4K` a screen and `401k` a pension."""
    for pattern in (
        rf"({_SIGN} ?(?:{_NUMBER})(?:[-\u2013](?:{_NUMBER}))?) ?({_SHORT})",
        rf"(\d) ?({_SHORT})(?= ?(?:{_SIGN}(?! ?\d)|(?:dollars|pounds|euros)\b))",
        rf"(?<![\w.])(?![48]K|401[kK])({_NUMBER})([kKM]|(?i: ?(?:bn|mn|tn|mln|bln)))(?!'?\w)",
    ):
        text = re.sub(pattern, lambda m: f"{m[1]} {_SHORT_SCALES[m[2].strip().lower()]} ", text)
    return re.sub(r"(?<=\d)\u2013(?=\d)", "-", text)


def _to_ascii(character: str) -> str:
    if character.isascii() or character in _CURRENCIES or character in _SYMBOLS:
        return character
    category = unicodedata.category(character)
    if character.isalpha() and not unicodedata.name(character, "").startswith("LATIN"):
        raise UtteranceError(
            "text", f"the transcript is not English: it holds {character!r}; {NAME_THE_LANGUAGE}"
        )
    if category in ("Mn", "Cf"):  # a loose accent or a soft hyphen does not end the word
        return ""
    return anyascii(character).lower() if category[0] in "LN" else " "


def _number(digits: str, may_be_year: bool = True) -> str:
    whole, _, fraction = digits.replace(",", "").partition(".")
    if len(whole) > 15 or (len(whole) > 1 and whole.startswith("0")):
        spoken = _digit_by_digit(whole)
    elif may_be_year and re.fullmatch(r"1[1-9]\d\d|20\d\d", digits):
        spoken = num2words(int(whole), to="year")
    else:
        spoken = num2words(int(whole))
    spoken = spoken.replace(" and ", " ")  # the voices and the aligner are American
    return f"{spoken} point {_digit_by_digit(fraction)}" if fraction else spoken


def _digit_by_digit(digits: str) -> str:
    return " ".join(num2words(int(digit)) for digit in digits)


def _plural(spoken: str) -> str:
    return re.sub("y$", "ie", spoken) + "s"


def _money(sign: str, amount: str, scale: str | None = None) -> str:
    unit, units, cent, cents = _CURRENCIES[sign]
    whole, _, fraction = amount.partition(".")
    if scale or len(fraction) not in (0, 2):
        return f" {_number(amount, may_be_year=False)} {scale or ''} {units} "
    major = f" {_number(whole, may_be_year=False)} {unit if whole == '1' else units} "
    if not int(fraction or 0):
        return major
    minor = f" {num2words(int(fraction))} {cent if fraction == '01' else cents} "
    return minor if whole == "0" else major + minor


def _clock_time(match: re.Match[str]) -> str:
    hours, minutes = int(match[1]), int(match[2])
    if minutes == 0:
        return f" {num2words(hours)} o'clock "
    return f" {num2words(hours)} {'oh ' if minutes < 10 else ''}{num2words(minutes)} "


# What a transcriber adds to the spoken words: stage directions and speaker tags.
_ASIDE = re.compile(r"\(([^()]*)\)|\*+([^*]+)\*+")
_EVENT = re.compile(
    r"""\b((laugh|cough|sigh|breath|sniff|noise|inaudible|unintelligible|pause|music
      |applause)\w*
    | (chuckl|giggl|gasp|groan|grunt|moan|sob+|whisper|shout|yell|scream|mumbl|mutter|murmur|sneez
      |snort|scoff|yawn|inhal|exhal|stutter|stammer|hesitat|smil|grin+|nod+|shrug+|wink|frown|gulp
      |swallow|hum+|whistl|whimper|weep|wail|growl|snicker|hiccup|clap+|cheer|slam+|knock|beep|buzz
      |rustl|paus|overlap+|interrupt|clear(?=\w*\ (\w+\ )?throat))(e|es|s|ed|ing)?
    | cries|crying|sings|singing|rings|ringing|barks|barking|speaking|speaks|continues|trails
    | silence|crosstalk|indistinct|static|footsteps|chatter|smacks?|tears
    | voice\ (break|crack|trembl|shak)\w+)\b""",
    re.X,
)
_MANNER = re.compile(
    r"""(very\ )?((soft|quiet|loud|sad|calm|cold|slow|quick|nervous|sarcastic(al)?|excited|bitter
      |firm|warm|shy|tearful|cheerful|anxious|furious|hesitant|sharp|stern|playful|flat)ly
      |gently|angrily|happily|wearily|dryly)
    | angry|sarcastic|excited|annoyed|beat|aside|off[ ]?screen|v[ ]o|o[ ]s|cont'd|sotto[ ]voce
    | (rolls|shakes|raises|lowers|blows|closes)\ (\w+\ )?(eyes|head|voice|nose)
    | door\ (opens|closes)""",
    re.X,
)
# A remark has none of these, where a spoken aside mostly does: "(I laughed)", "(not the music)".
_SPOKEN = re.compile(
    r"^(the|and|or|but|no|just|that|what|if|stop|keep)\b|\b(i|we|you|me|my|our|your|it|is|was|not|\w+n't)\b"
)

_NAME = r"[^\W\d_][\w'-]*"
_TAG = re.compile(
    rf"(?:^|(?<=[.?!]\s)|(?<=>>))[ \t>-]*"
    rf"(?P<tag>(?:(?i:dr|mrs?|ms|prof)\.? )?{_NAME}(?: (?:{_NAME}|#?\d+)){{0,2}})"
    r"(?: *\([^()]*\))? *:(?!\d\d\b|//)(?=\s*(?P<next>\S))",
    re.M,
)
_ROLE = re.compile(
    r"(speaker|spk|spkr|participant|subject|person|voice|actor|[sp](?=\d))"
    r"[ _#-]*(\d+|[a-z]|one|two)?"
    r"|interviewe[re]|narrator|operator|moderator|caller|agent|customer|therapist",
    re.I,
)
# Words that people do say before a colon, which would otherwise pass for a name.
_OPENER = re.compile(
    r"""\b(listen|look|see|remember|note|notice|warning|caution|attention|danger|important|please
    |wait|stop|help|dear|hey|hi|hello|well|so|now|then|yes|yeah|no|okay|ok|oh|right|sorry|thanks|again
    |also|plus|but|and|however|anyway|besides|meanwhile|first|second|third|next|last|one|two|three
    |question|answer|problem|solution|result|reason|fact|rule|step|tip|hint|example|reminder|update
    |news|breaking|alert|error|conclusion|summary|verdict|lesson|chapter|part|plan|option|number
    |today|tomorrow|tonight|yesterday|\w+day|imagine|think|consider|beware|careful|behold|simple
    |easy|true|false|good|bad|correction|translation|quote|spoiler|moral|goal|idea|advice|truth
    |the|this|that|here|there|it|my|you|we|he|she|they|is|was|said|says|asked|\w+'s|\w{3,}ing
    |\w+(al|est|ous|ful|ent|ant|ate|ure|ere|ank|ort|ad|ct|st|nd|rd|mp|ck)ly)\b|^i\ """,
    re.X | re.I,
)


def _drop_remarks(text: str) -> str:
    """Remove `ANNA:` and `(laughs softly)`, but not `Listen:` or `(the red one)`."""
    text = _ASIDE.sub(lambda m: " " if _is_direction(m[1] or m[2] or "") else m[0], text)
    return _TAG.sub(lambda m: " " if _is_speaker(m) else m[0], text)


def _drop_plain_remarks(text: str) -> str:
    """Remove what is a remark by its form alone: `ANNA:`, and one word in brackets."""

    def untagged(match: re.Match[str]) -> str:
        shouted = match["tag"].isupper() and not match.string.isupper()
        return " " if shouted or _ROLE.fullmatch(match["tag"]) else match[0]

    text = re.sub(r"(?<!\w)\( *[^\s\d()]{1,15} *\)(?!\w)", " ", text)
    text = _ASIDE.sub(lambda m: " " if _is_direction(m[1] or m[2] or "") else m[0], text)
    return _TAG.sub(untagged, text)


def _is_direction(aside: str) -> bool:
    words = re.findall(r"[a-z']+", aside.lower())
    phrase = " ".join(words)
    if len(words) > 6 or _SPOKEN.search(phrase):
        return False
    return bool(_MANNER.fullmatch(phrase) or _EVENT.search(phrase))


def _is_speaker(match: re.Match[str]) -> bool:
    tag = match["tag"]
    if _ROLE.fullmatch(tag):
        return True
    if _OPENER.search(tag) or any(word[0].islower() for word in tag.split()):
        return False
    if tag.isupper():  # capitals mark a tag, unless all of the text is in them
        return not match.string.isupper() or tag.count(" ") < 2
    return not match["next"].islower() and not match["next"].isdigit()
