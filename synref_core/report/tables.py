"""Result tables as text, HTML and Markdown."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from synref_core.evaluation.intervals import Estimate

_NUMBER = re.compile(r"[-+\d., \[\]]+")
_VERDICTS = ("supported", "contradicted")


def beside(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Join tables column by column, on the first one's rows, with each key after its names."""
    first = next(iter(tables.values()))
    return pd.DataFrame(
        {
            f"{column} {suffix}".strip(): table[column].reindex(first.index)
            for column in first
            for suffix, table in tables.items()
            if column in table
        }
    )


def as_text(table: pd.DataFrame, digits: int = 1) -> pd.DataFrame:
    """Format every cell. A named index becomes the first columns."""
    flat = table.reset_index(drop=not any(table.index.names))
    flat.columns = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        for name in flat.columns
    ]
    return flat.astype(object).map(_cell, digits=digits)


def table_cells(caption: str, text: pd.DataFrame) -> dict[str, Any]:
    """A table of text as a `Record` keeps it, and as `table_html` and `table_latex` take it."""
    return {"caption": caption, "columns": list(text), "rows": text.to_numpy().tolist()}


def table_html(caption: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Markup:
    def cell(text: str) -> Markup:
        kind = "number" if _NUMBER.fullmatch(text) else text if text in _VERDICTS else "text"
        return Markup('<td class="{}">{}</td>').format(kind, text)

    head = Markup().join(map(Markup("<th>{}</th>").format, columns))
    body = Markup().join(
        Markup("<tr>{}</tr>").format(Markup().join(map(cell, row))) for row in rows
    )
    table = Markup(
        "<table><caption>{}</caption><thead><tr>{}</tr></thead><tbody>{}</tbody></table>"
    )
    return table.format(caption, head, body)


def table_markdown(text: pd.DataFrame) -> str:
    lines = [list(text.columns), ["---"] * text.shape[1], *text.to_numpy()]
    return "".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |\n" for line in lines)


def _cell(value: Any, digits: int) -> str:
    if pd.isna(value):
        return "–"
    return f"{value:.{digits}f}" if isinstance(value, float | Estimate) else str(value)


def with_p_values(table: pd.DataFrame, p_values: pd.DataFrame) -> pd.DataFrame:
    return beside({"": table, "p": p_values.map("{:.3f}".format, na_action="ignore")})
