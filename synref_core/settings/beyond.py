"""Parameters of the experiments that go beyond the papers."""

from pydantic import Field

from synref_core.settings.section import Section


class Beyond(Section):
    speaker_folds: int = Field(5, ge=2)
    transcript_clips: int = Field(240, ge=1)  # tested again with faulty transcripts
    # Both need the `neural` extra, and their experiments run only if they are named.
    encoder: str | None = None
    recogniser: str | None = None
