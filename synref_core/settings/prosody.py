"""Parameters of the prosodic supervector study (LM09)."""

from typing import Annotated

from pydantic import Field

from synref_core.settings.section import Section

Candidates = Annotated[tuple[Annotated[float, Field(gt=0)], ...], Field(min_length=1)]
Counts = Annotated[tuple[Annotated[int, Field(ge=1, le=512)], ...], Field(min_length=1)]


class Prosody(Section):
    """Each list holds candidates, of which the development data choose one."""

    energy_ranges: Candidates = (20, 30, 40)  # dB below a clip's loudest voiced frame
    mixtures: Counts = (4, 8, 16, 32, 64)
    relevances: Candidates = (1, 4, 16)
    svm_cs: Candidates = (0.001, 0.01, 0.1, 1, 10)
    ubm_scaling: bool = False  # scale supervectors by the UBM's weights and variances
    max_dependent_speakers: int = Field(default=100, ge=0)  # the cost grows as their square
