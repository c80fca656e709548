"""Neutral synthetic voices behind one interface, and their named families."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from synref_core.errors import SynrefError
from synref_core.paths import PARAMS
from synref_core.references.voices.engine import Sentence, Spoken, Voice
from synref_core.references.voices.espeak import ESpeak
from synref_core.references.voices.festival import Festival
from synref_core.references.voices.flite import Flite
from synref_core.references.voices.piper import Piper
from synref_core.settings import read_yaml

__all__ = ["Sentence", "Spoken", "Voice", "family", "in_language", "named_voices"]

ENGINES = {engine.engine: engine for engine in (Festival, Flite, Piper, ESpeak)}


def family(names: str | Sequence[str], languages: Iterable[str] = ()) -> tuple[Voice, ...]:
    """Return the voices of a family, or of a list. One that is not installed is an error."""
    voices = named_voices(names, languages)
    for voice in voices:
        _ = voice.version
    return voices


def named_voices(names: str | Sequence[str], languages: Iterable[str] = ()) -> tuple[Voice, ...]:
    """Look up a family in `voices.yaml`, or read voices given as `engine:name`.

    With `languages`, return those who speak each. A family that has none for a language takes the
    voices of `any-language`. In a list, eSpeak's voices speak whatever language is asked for.
    """
    is_family = isinstance(names, str) and ":" not in names
    listed = _read(names)
    chosen: list[Voice] = []
    for language in dict.fromkeys(languages):
        own = [voice for voice in listed if voice.language == language]
        if not any(isinstance(voice, ESpeak) for voice in own) and not (own and is_family):
            spare = _read("any-language") if is_family else listed
            own += [
                v.speaking(language) for v in spare if isinstance(v, ESpeak) and "+" not in v.name
            ]
        chosen += in_language(own or listed, language)
    return tuple(chosen) or listed


def in_language(voices: Sequence[Voice], language: str) -> tuple[Voice, ...]:
    if own := tuple(voice for voice in voices if voice.language == language):
        return own
    raise SynrefError(
        f"None of the voices {', '.join(voice.id for voice in voices)} speaks `{language}`. "
        "Leave the voices to their default, or name one of eSpeak's, such as espeak:Male1."
    )


def _read(names: str | Sequence[str]) -> tuple[Voice, ...]:
    if isinstance(names, str):
        names = names.split(",") if ":" in names else _listed_family(names)
    voices = []
    for text in names:
        engine, _, name = text.strip().partition(":")
        if engine not in ENGINES:
            raise SynrefError(f"A voice is engine:name, with one of {', '.join(ENGINES)}: {text}.")
        voices.append(ENGINES[engine](name))
    if not voices or len(set(voices)) < len(voices):
        raise SynrefError("A family needs at least one voice, and none twice.")
    return tuple(voices)


def _listed_family(name: str) -> list[str]:
    families = {}
    for path in (PARAMS / "voices.yaml", Path("params/voices.yaml")):
        if path.is_file():
            families.update(read_yaml(path))
    if name not in families:
        raise SynrefError(f"No family of voices {name}; there are {', '.join(families)}.")
    return families[name]
