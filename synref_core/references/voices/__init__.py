"""Neutral synthetic voices behind one interface, and their named families."""

from collections.abc import Sequence
from pathlib import Path

from synref_core.errors import SynrefError
from synref_core.paths import PARAMS
from synref_core.references.voices.engine import Sentence, Spoken, Voice
from synref_core.references.voices.espeak import ESpeak
from synref_core.references.voices.festival import Festival
from synref_core.references.voices.flite import Flite
from synref_core.references.voices.piper import Piper
from synref_core.settings import read_yaml

__all__ = ["Sentence", "Spoken", "Voice", "family", "named_voices"]

ENGINES = {engine.engine: engine for engine in (Festival, Flite, Piper, ESpeak)}


def family(names: str | Sequence[str]) -> tuple[Voice, ...]:
    """Return the voices of a family, or of a list. One that is not installed is an error."""
    voices = named_voices(names)
    for voice in voices:
        _ = voice.version
    return voices


def named_voices(names: str | Sequence[str]) -> tuple[Voice, ...]:
    """Look up a family in `voices.yaml`, or read voices given as `engine:name`."""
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
