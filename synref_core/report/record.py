"""What one notebook contributes to the paper, kept in `parts/<notebook>.json`."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")

    study: dict[str, Any]  # the parameters that the notebook ran with
    corpus: str = ""  # a digest of the table of utterances
    skipped: str = ""
    seconds: float = 0
    scores: dict[str, dict[str, Any]] = {}
    claims: dict[str, dict[str, float]] = {}
    facts: dict[str, Any] = {}
    tables: dict[str, dict[str, Any]] = {}
    figures: dict[str, str] = {}  # captions by name
    excluded: list[dict[str, str]] = []
