"""Which speech a study reads."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo

from synref_core.settings.section import Section


def _beside_the_study(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), path.expanduser()).absolute()


def _two_ends(scale: tuple[float, float]) -> tuple[float, float]:
    if scale[0] == scale[1]:
        raise ValueError("the ends of a scale must differ")
    return scale


Location = Annotated[Path, AfterValidator(_beside_the_study)]
Scale = Annotated[tuple[float, float], AfterValidator(_two_ends)]  # the lowest and highest rating
Seconds = Annotated[float, Field(ge=0, le=30)]


class Lags(Section):
    arousal: Seconds
    valence: Seconds


class Simulated(Section):
    name: Literal["simulated"]
    speakers: int = Field(12, ge=2, le=200)
    utterances_per_speaker: int = Field(50, ge=1, le=1000)


class CremaD(Section):
    name: Literal["crema-d"]
    actors: int = Field(30, ge=1, le=91)


class LibriSpeech(Section):
    name: Literal["librispeech"]


class Traces(Section):
    path: Location  # a file, or a folder of them
    scale: Scale = (-1, 1)
    time_unit: Literal["s", "ms"] = "s"
    lag: Seconds | Lags = 2.0


class Manifest(Section):
    name: Literal["manifest"]
    path: Location
    audio_folder: Location | None = None  # where `file` starts from, if not the manifest's folder
    emotion: str | None = None  # the column of categories, if not `emotion`
    scale: Scale | None = None  # of the columns `arousal` and `valence`
    tier: str | None = None  # of the TextGrids, if not `words`
    traces: Traces | None = None
    recogniser: str | None = None  # a Whisper model, for the rows that have no transcript


class Licensed(Section):
    """A corpus that users bring themselves."""

    folder: Location | None = None  # DATA/<name>, if not given


class Semaine(Licensed):
    name: Literal["semaine"]
    speakers: Location | None = None  # `session,speaker`; speakers.csv in the folder, if not given
    scale: Scale = (-1, 1)
    lag: Seconds | Lags = 2.0


class Wsj(Licensed):
    name: Literal["wsj"]


class Susas(Licensed):
    name: Literal["susas"]
    part: Literal["simulated", "actual"] = "simulated"
    styles: tuple[str, ...] | None = None  # folder names; LM09's, if not given


class Iemocap(Licensed):
    name: Literal["iemocap"]
    scale: Scale = (1, 5)
    emotions: dict[str, str] | None = None  # the class codes to keep, and what to call each


Source = Annotated[
    Simulated | CremaD | LibriSpeech | Manifest | Semaine | Wsj | Susas | Iemocap,
    Field(discriminator="name"),
]
