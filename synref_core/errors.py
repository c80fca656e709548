"""The errors that users see. Each message names the cause and, where there is one, the cure."""


class SynrefError(Exception):
    """Input, settings or an installation that the work cannot go on with."""


class UtteranceError(SynrefError):
    """One utterance cannot be used; a run over a corpus lists it and goes on."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(stage, reason)
        self.stage = stage
        self.reason = reason

    def __str__(self) -> str:
        return self.reason


class MissingVoiceError(SynrefError):
    """A voice is not installed; `packages` are the Debian packages that provide it, if known."""

    def __init__(self, message: str, packages: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.packages = packages
