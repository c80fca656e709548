"""CSV files in which text stays text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from synref_core.paths import replacing

_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[+-](?![\d.,\s\[\]+%-]*$)")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` without its index; text that a spreadsheet would run gets an apostrophe."""
    safe = table.rename(columns=_as_text)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_as_text))
    with replacing(path) as scratch:
        safe.to_csv(scratch, index=False, float_format="%.6g", lineterminator="\n")


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
