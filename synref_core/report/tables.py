"""Result tables as text, HTML and LaTeX."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from synref_core.evaluation.intervals import Estimate


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Format every cell. A named index becomes the first columns."""
    flat = table.reset_index(drop=not any(table.index.names))
    flat.columns = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        for name in flat.columns
    ]
    return flat.astype(object).map(_cell)


def table_html(caption: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Markup:
    def line(tag: str, cells: Sequence[str]) -> Markup:
        cell = Markup(f"<{tag}>{{}}</{tag}>")
        return Markup("<tr>{}</tr>").format(Markup().join(map(cell.format, cells)))

    return Markup("<table><caption>{}</caption><thead>{}</thead><tbody>{}</tbody></table>").format(
        caption, line("th", columns), Markup().join(line("td", row) for row in rows)
    )


def table_latex(caption: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A booktabs table."""
    styler = pd.DataFrame(rows, columns=columns).style.hide(axis="index")
    styler.format(escape="latex").format_index(escape="latex", axis="columns")
    return styler.to_latex(hrules=True, caption=caption.translate(_LATEX_ESCAPES))


_LATEX_ESCAPES = str.maketrans(
    {
        **{sign: rf"\{sign}" for sign in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
)


def _cell(value: Any) -> str:
    if isinstance(value, Estimate):
        return format(value)
    if pd.isna(value):
        return "–"
    return f"{value:.1f}" if isinstance(value, float) else str(value)
