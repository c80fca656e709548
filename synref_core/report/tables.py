"""Result tables as text, HTML, Markdown and LaTeX, and the papers' own as printed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from synref_core.evaluation.intervals import Estimate
from synref_core.paths import project_file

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


def as_text(table: pd.DataFrame, digits: int | Mapping[str, int] = 1) -> pd.DataFrame:
    """Format every cell. `digits` may be given for the columns whose names end in certain ways."""
    flat = _flat(table).astype(object)
    by_ending = digits if isinstance(digits, Mapping) else {"": digits}
    for place, name in enumerate(flat):
        own = next((n for ending, n in by_ending.items() if name.endswith(ending)), 1)
        flat.isetitem(place, [_cell(value, own) for value in flat.iloc[:, place]])
    return flat


def as_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """Give a column of estimates two more, `<name> ci_low` and `<name> ci_high`."""
    columns = []
    for name, cells in _flat(table).items():
        columns.append(cells.map(lambda x: x.value if isinstance(x, Estimate) else x))
        if any(isinstance(cell, Estimate) for cell in cells):
            ends = [getattr(cell, "interval", (None, None)) for cell in cells]
            names = [f"{name} ci_low", f"{name} ci_high"]
            columns.append(pd.DataFrame(ends, columns=names, dtype=float))
    return pd.concat(columns, axis=1).infer_objects()


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes the first columns."""
    flat = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    flat.columns = [
        " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        for name in flat.columns
    ]
    return flat


def table_cells(caption: str, text: pd.DataFrame) -> dict[str, Any]:
    """A table of text as a `Record` keeps it, and as `table_html` and `table_latex` take it."""
    return {"caption": caption, "columns": list(text), "rows": text.to_numpy().tolist()}


def table_html(caption: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Markup:
    def cell(text: str) -> Markup:
        verdict = text.partition(";")[0]
        kind = "number" if _NUMBER.fullmatch(text) else verdict if verdict in _VERDICTS else "text"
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
    return f"{value:z.{digits}f}" if isinstance(value, float | Estimate) else str(value)


_ROWS = 28  # of one float; a longer table continues in another
_CHARACTERS = 40  # of one column; longer text wraps
_ESCAPES = str.maketrans(
    {
        **{sign: rf"\{sign}" for sign in "&%$#{}"},
        **{sign: f"${sign}$" for sign in "<>|"},
        **{sign: f"{{{sign}}}" for sign in "[*"},  # which would join the \\ that ends a row
        "_": r"\_\allowbreak{}",
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "–": "--",
        "Δ": r"$\Delta$",
        "≤": r"$\leq$",
    }
)
_MINUS = re.compile(r"(?<![\w)-])-(?=\d)")
_FLOAT = r"""\begin{table}
\centering\small
%(caption)s
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{%(layout)s}
\toprule
%(head)s\midrule
%(body)s\bottomrule
\end{tabular}}
\end{table}
"""


def table_latex(caption: str, columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Wrapped and scaled to fit: with pandas' `to_latex`, 20 of 25 tables ran off the page."""
    layout = "".join(_column(name, [row[i] for row in rows]) for i, name in enumerate(columns))
    text = "% Needs \\usepackage{array,booktabs,graphicx}\n"
    heading = rf"\caption{{{_escape(caption)}}}"
    for first in range(0, len(rows), _ROWS):
        body = "".join(map(_row, rows[first : first + _ROWS]))
        text += _FLOAT % {"caption": heading, "layout": layout, "head": _row(columns), "body": body}
        heading = r"\addtocounter{table}{-1}\caption[]{Continued.}"
    return text


def _column(name: str, cells: Sequence[str]) -> str:
    """As wide as its cells: a heading that is longer wraps."""
    width = max(map(len, [*cells, *name.split()]))
    if len(name) <= width <= _CHARACTERS:
        return "l"
    ems = 0.5 * min(width, _CHARACTERS) + 0.8  # with room for capitals
    return rf">{{\raggedright\arraybackslash}}p{{{ems:.1f}em}}"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_escape, cells)) + " \\\\\n"


def _escape(text: str) -> str:
    return _MINUS.sub("$-$", text.translate(_ESCAPES))


def published(name: str, index_columns: int = 1) -> pd.DataFrame:
    """Read `params/published/<name>.csv`, indexed by its first columns."""
    return pd.read_csv(
        project_file(f"params/published/{name}.csv"), index_col=list(range(index_columns))
    )
