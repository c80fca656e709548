"""Which speech a study reads."""

from typing import Annotated, Literal

from pydantic import Field

from synref_core.settings.section import Section


class Simulated(Section):
    name: Literal["simulated"]
    speakers: int = Field(12, ge=2, le=200)
    utterances_per_speaker: int = Field(50, ge=1, le=1000)


class CremaD(Section):
    name: Literal["crema-d"]
    actors: int = Field(30, ge=1, le=91)


class LibriSpeech(Section):
    name: Literal["librispeech"]


Source = Annotated[Simulated | CremaD | LibriSpeech, Field(discriminator="name")]
