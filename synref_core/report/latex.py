"""Result tables as LaTeX floats that fit the page."""

import re
from collections.abc import Sequence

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
