"""What a model is, and how it was made: the `model.json` of its file."""

from typing import Literal

from synref_core import __version__, defaults
from synref_core.settings import Section
from synref_core.systems.named import SYSTEMS, Setup

FORMAT, FORMAT_VERSION = "synref-model", 2


class Card(Section):
    format: Literal["synref-model"] = "synref-model"
    format_version: int = FORMAT_VERSION
    synref_version: str = __version__
    system: str
    setup: Setup  # with each voice named, since a family may change
    voice_versions: dict[str, str]
    label: str
    classes: dict[str, int]  # the training utterances of each; empty for ratings
    scale: tuple[float, float] | None = None  # the lowest and the highest training rating
    speakers: int
    recognised: int  # training utterances whose text came from a recogniser
    seconds: tuple[float, float] | None = None  # of the median and the longest training utterance
    margins: tuple[float, float] | None = None  # their usual seconds of quiet, before and after

    @property
    def numeric(self) -> bool:
        return self.scale is not None

    @property
    def needs_text(self) -> bool:
        return SYSTEMS[self.system].uses_references

    @property
    def languages(self) -> tuple[str, ...]:
        return self.setup.languages or (defaults.LANGUAGE,)
