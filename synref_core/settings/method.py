"""Parameters of the synthetic-reference method (LB19)."""

from typing import Literal, Self

from pydantic import Field, model_validator

from synref_core.defaults import Warp
from synref_core.settings.section import Section


class References(Section):
    voices: str | tuple[str, ...] = "portable"  # a family in voices.yaml, or a list of voices
    warp: Warp = "waveform"


class Whitening(Section):
    alpha: float = Field(0.9, ge=0, lt=1)
    window_frames: int = Field(10, ge=1, le=50)
    global_windows: int = Field(10_000, ge=100)


class Selection(Section):
    criterion: Literal["information_gain", "gain_ratio"] = "information_gain"
    shortlist: int = Field(1000, ge=1)
    features: int = Field(150, ge=1)


class Protocol(Section):
    development_speakers: int | tuple[str, ...] | None = None  # a third, if not given
    svm_c: float = Field(1.0, gt=0)
    min_class_size: int = Field(50, ge=2)
    sentence_folds: int = Field(3, ge=2)


class Regions(Section):
    """Borders of the nine regions, as (low below, high above) on a scale from -1 to 1."""

    arousal: tuple[float, float] = (-0.3, 0.3)
    valence: tuple[float, float] = (-0.3, 0.3)
    shifts: tuple[float, ...] = (-0.05, 0.05)  # widenings of region 5 that the study also tries

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        for name, (low, high) in {"arousal": self.arousal, "valence": self.valence}.items():
            if not -1 <= low <= high <= 1:
                raise ValueError(f"{name} needs -1 <= low <= high <= 1")
        return self


class Ratios(Section):
    bins: int = Field(10, ge=2, le=100)
    sentences: int = Field(160, ge=4)  # of each corpus, whose references are summarised
