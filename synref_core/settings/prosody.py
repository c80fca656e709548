"""Parameters of the prosodic supervector study (LM09)."""

from synref_core.settings.section import Section


class Prosody(Section):
    pass
