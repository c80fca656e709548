"""The command for long recordings."""

COMMANDS: dict = {}
