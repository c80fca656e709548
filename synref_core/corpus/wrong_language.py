"""Catch transcripts that are not in the language that they are said to be in."""

import numpy as np
import pandas as pd
import regex

from synref_core.cache import cached_array, versions
from synref_core.corpus.languages import ESPEAK_NAMES, base_language, language_name
from synref_core.corpus.text import without_marks
from synref_core.defaults import LANGUAGE

# How far another language must lead, in the identifier's log odds: for a text that stands alone,
# and for one beside others that are surely in that language.
_SURE, _LIKELY = 25, 8
_SEVERAL = 3  # texts
_MOST = 2 / 3
_IDENTIFIER_CODES = {"nb": "no", "gn": "gug"}
# The identifier confuses these, and one's voice reads the other's text passably.
_KIN = (
    {"bs", "hr", "sr"},
    {"id", "ms"},
    {"da", "no"},
    {"an", "es"},
    {"el", "grc"},
)


def wrong_languages(table: pd.DataFrame) -> pd.Series:
    """Why each row's transcript cannot be in the row's language, or "" if it can.

    The rows of one language are judged together, so that a short text goes with its corpus.
    """
    declared = table.get("language", pd.Series("", table.index)).fillna("").replace("", LANGUAGE)
    reasons = pd.Series("", table.index, dtype=str)
    for language, texts in table["text"].groupby(declared):
        distinct = sorted(set(texts))
        found = cached_array(
            "language",
            (distinct, language, versions("py3langid")),
            lambda: _other_languages(distinct, language),  # noqa: B023
        )
        mixed = any(text.strip() and not other for text, other in zip(distinct, found, strict=True))
        said = [other and _reason(other, language, mixed) for other in found]
        reasons[texts.index] = texts.map(dict(zip(distinct, map(str, said), strict=True)))
    return reasons


def _reason(found: str, declared: str, mixed: bool) -> str:
    code = {theirs: ours for ours, theirs in _IDENTIFIER_CODES.items()}.get(found, found)
    cure = f"give --language {code}"
    if mixed:  # where the option would only make the other rows wrong
        cure = f"write {code} in a column `language`, or if that is for every row, {cure}"
    if code not in ESPEAK_NAMES:
        cure = "--language has no voices for that, but --system acoustic needs none"
    return f"the transcript looks like {language_name(code)}, not {language_name(declared)}; {cure}"


def _are_kin(one: str, other: str) -> bool:
    pair = {_identifier_code(one), _identifier_code(other)}
    return len(pair) == 1 or any(pair <= kin for kin in _KIN)


def _identifier_code(language: str) -> str:
    return _IDENTIFIER_CODES.get(language, base_language(language))


def _other_languages(texts: list[str], language: str) -> np.ndarray:
    """For each text, the language that it is in instead, or ""."""
    worded = {text: words for text in texts if (words := _distinct_words(text))}
    scores = _scores(sorted(set(worded.values())))
    if _identifier_code(language) not in scores:
        return np.array([""] * len(texts))
    leads = scores.sub(scores[_identifier_code(language)], axis=0)
    # A language without voices cannot accuse: its users may well have chosen the nearest one.
    rivals = {_identifier_code(code) for code in ESPEAK_NAMES if not _are_kin(code, language)}
    against = leads[[code for code in leads if code in rivals]]
    found = leads.idxmax(axis=1).where(against.max(axis=1) > _SURE, "")
    rival = against.sum().idxmax()
    if against[rival].sum() > 2 * _SURE and (against[rival] > 0).mean() >= _MOST:
        found[against[rival] > -_LIKELY] = leads.sum().idxmax()
    else:
        counts = found[found.isin(rivals)].value_counts()
        for other in counts.index[counts >= _SEVERAL]:
            found[(against[other] > _LIKELY) & (found == "")] = other
    return np.array([found.get(worded.get(text), "") for text in texts])


def _distinct_words(text: str) -> str:
    """Each word once, since `ha ha ha ha` is no more evidence than `ha`."""
    words = regex.findall(r"[\p{L}\p{M}']+", without_marks(text).lower())
    return " ".join(dict.fromkeys(words))


def _scores(texts: list[str]) -> pd.DataFrame:
    import py3langid

    return pd.DataFrame([dict(py3langid.rank(text)) for text in texts], texts).sort_index(axis=1)
