"""CSV files in which text stays text."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from synref_core.paths import replacing

_FORMULA = re.compile(r"\s*[=@]|[\t\r]|\s*[+-](?![\d.,\s\[\]+%-]*$)")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(csv_bytes(table))


def csv_bytes(table: pd.DataFrame) -> bytes:
    """`table` without its index. Text that a spreadsheet would run gets an apostrophe."""
    safe = table.rename(columns=_as_text)
    for position, dtype in enumerate(safe.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].map(_as_text))
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    return text.encode(errors="backslashreplace")  # a file's name need not be valid text


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
