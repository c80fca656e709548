"""Parameters of the listening test (LB19 IV-B)."""

from synref_core.settings.section import Section


class Perception(Section):
    pass
