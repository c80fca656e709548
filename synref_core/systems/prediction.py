"""What must hold of recordings before a model is applied to them, and what users should be told."""

import sys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from synref_core import defaults
from synref_core.corpus import inputs
from synref_core.corpus.audio import duration
from synref_core.corpus.utterance import Corpus, languages_of
from synref_core.errors import MissingVoiceError, SynrefError
from synref_core.references.voices import family, named_voices
from synref_core.systems.card import Card
from synref_core.systems.named import Setup
from synref_core.systems.normaliser import FEW_CLIPS, enrols, only_enrolled

SHORT = 15  # seconds: a clip of this length is one utterance, whatever a model has heard
LONGEST_UNKNOWN = 30  # seconds, taken for the training clips of a model that does not record them
_TIMELINE = "`synref timeline MODEL AUDIO --out DIR` follows a long recording over time."


def require_normalisation(card: Card, normalise: str | None) -> None:
    own = card.setup.normalise
    if normalise not in (None, own):
        how = f"with `--normalise {own}`" if own else "with no normalisation"
        raise SynrefError(
            f"The model was trained {how}, and predicts in the same way. Leave `--normalise` out, "
            f"or train a model with `--normalise {normalise}`."
        )


def longest_utterance(card: Card) -> float:
    """The seconds beyond which one answer for a recording says little."""
    return max(2 * (card.seconds[1] if card.seconds else LONGEST_UNKNOWN), SHORT)


def admit(card: Card, corpus: Corpus, recogniser: str) -> Corpus:
    """The rows that the model can take, with their language and, if it needs that, their text."""
    _note_long(card, corpus)
    corpus = _with_language(card, corpus)
    if card.needs_text:
        corpus = inputs.in_known_languages(corpus)
    if len(corpus.table):
        require_voices(card, languages_of(corpus.table))
        _note_new_languages(card, languages_of(corpus.table))
    if card.setup.normalise == "neutral" and len(corpus.table):
        if not enrols(corpus.table).any():
            raise SynrefError(
                "The model compares each speaker with their neutral speech. Give a manifest that "
                "also lists a few usable neutral clips of each `speaker`, with true in a column "
                "`enrol`."
            )
        corpus = only_enrolled(corpus)
    if card.setup.normalise == "speaker":
        _note_speakers(card, corpus.table)
    if card.needs_text:
        corpus = inputs.with_text(corpus, recogniser, "train with `--system acoustic`")
    return corpus


def setup_for(card: Card, languages: Sequence[str]) -> Setup:
    """The model's setup, with the default voices of any language that it was not trained on."""
    new = [language for language in languages if language not in card.languages]
    if not new or not card.needs_text:
        return card.setup
    voices = (*named_voices(card.setup.voices), *named_voices(defaults.VOICES, new))
    return card.setup.model_copy(update={"voices": tuple(voice.id for voice in voices)})


def require_voices(card: Card, languages: Sequence[str] = ()) -> None:
    """Stop if a voice for `languages` (or for any of its own) is missing; warn if it changed."""
    known = [language for language in languages if language in card.languages]
    if not card.needs_text or (languages and not known):
        return
    try:
        voices = family(card.setup.voices, known)
    except MissingVoiceError as error:
        message = f"The model needs the voices that it was trained with. {error}"
        raise MissingVoiceError(message, error.packages) from error
    if changed := [v.id for v in voices if v.version != card.voice_versions.get(v.id)]:
        note(
            f"The model was trained with another version of {', '.join(changed)}, "
            "so its scores may differ."
        )


def seconds_of(table: pd.DataFrame) -> np.ndarray:
    whole = table["end"].isna()
    ends = table["end"].astype(float).fillna(table["path"][whole].map(duration).astype(float))
    return (ends - table["start"].astype(float).fillna(0)).to_numpy()


def note(text: str) -> None:
    print(text, file=sys.stderr)


def _with_language(card: Card, corpus: Corpus) -> Corpus:
    given = corpus.table.get("language", pd.Series("", corpus.table.index)).fillna("")
    if defaults.LANGUAGE in card.languages and (given != "").any():
        given = given.replace("", defaults.LANGUAGE)  # as in training
    if len(card.languages) > 1 and card.needs_text and (given == "").any():
        raise SynrefError(
            f"The model was trained on several languages ({', '.join(card.languages)}). Say which "
            "is spoken, with `--language` or a column `language`."
        )
    table = corpus.table.assign(language=given.where(given != "", card.languages[0]))
    return replace(corpus, table=table)


def _note_new_languages(card: Card, languages: Sequence[str]) -> None:
    if new := [language for language in languages if language not in card.languages]:
        voices = ", with that language's default voices" if card.needs_text else ""
        note(
            f"The model was trained on {', '.join(card.languages)} and is applied to "
            f"{', '.join(new)}{voices}. Expect more errors{_too_sure(card)}."
        )


def _too_sure(card: Card) -> str:
    return "" if card.numeric else ", and probabilities that are too sure"


def _note_long(card: Card, corpus: Corpus) -> None:
    table, seconds = corpus.table, seconds_of(corpus.table)
    if (long := seconds > longest_utterance(card)).any():
        others = f" ({long.sum() - 1} more are long too)" if long.sum() > 1 else ""
        heard = f"at most {card.seconds[1]:.1f} s" if card.seconds else "single utterances"
        note(
            f"{table['id'].iloc[seconds.argmax()]} lasts {seconds.max():.0f} s{others}, and the "
            f"model was trained on clips of {heard}. One answer says little of it. {_TIMELINE}"
        )
    elif corpus.excluded["reason"].astype(str).str.startswith("too long").any():
        note(_TIMELINE)


def _note_speakers(card: Card, table: pd.DataFrame) -> None:
    counts = table["speaker"].value_counts()
    if counts.get("", 0) > 1:
        note(
            f"The model normalises by speaker, and takes the {counts['']} utterances that name "
            "none for one person's. For several people, give a table with a column `speaker`."
        )
    if few := int((counts < FEW_CLIPS).sum()):
        note(
            f"The model normalises by speaker, and {few} of {len(counts)} speakers have under "
            f"{FEW_CLIPS} recordings. On those, expect more errors{_too_sure(card)}."
        )
