"""Parameters of the listening test (LB19 IV-B)."""

from typing import Self

from pydantic import Field, model_validator

from synref_core.settings.corpus import Location
from synref_core.settings.section import Section


class Perception(Section):
    listening_test: Location | None = None  # a folder from `synref listen`, with its traces
    listeners: int = Field(default=10, ge=2, le=99)
    sessions: int = Field(default=8, ge=2, le=100)
    natural_sessions: int = Field(default=2, ge=1)  # each listener's; calibration may need more
    session_seconds: float = Field(default=180, ge=5, le=900)
    pause_seconds: float = Field(default=1.5, ge=0.1, le=10)  # between turns
    max_lag: float = Field(default=6, ge=0.5, le=15)  # seconds
    default_lag: float = Field(default=2, ge=0)  # seconds, where no rater's traces show a lag
    model_turns: int = Field(default=328, ge=10)  # that the model listener rates

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.natural_sessions > self.sessions:
            raise ValueError("natural_sessions cannot exceed sessions")
        if self.default_lag > self.max_lag:
            raise ValueError("default_lag cannot exceed max_lag")
        return self
