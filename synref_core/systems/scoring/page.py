"""The folder of `synref evaluate --out`: a page, and its tables as CSV and LaTeX."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.ticker import MaxNLocator

from synref_core import __version__
from synref_core.corpus.audio import SAMPLE_RATE
from synref_core.corpus.tables import csv_bytes
from synref_core.corpus.utterance import utterances
from synref_core.pages import mp3_uri, templates
from synref_core.report.tables import as_numbers, table_cells, table_html, table_latex
from synref_core.systems.outputs import require_free, save_results
from synref_core.systems.scoring.results import Comparison, Evaluation, for_people

_TABLES = ("scores", "differences", "groups", "confusion")
FILES = [f"{name}.{kind}" for name in _TABLES for kind in ("csv", "tex")] + ["predictions.csv"]
_ERRORS = 10  # of each system
_LONGEST = 20  # seconds of each
_DOTS = 2000
_LISTED = 200  # rows that were left out


def require_folder(folder: str | Path) -> None:
    require_free(folder, "evaluate", FILES)


def save_report(result: Evaluation | Comparison, folder: str | Path) -> Path:
    """Write the page and the tables, and return the page."""
    compared = result if isinstance(result, Comparison) else Comparison({result.system: result})
    first = compared.first
    files, shown = {"predictions.csv": csv_bytes(result.predictions)}, {}
    for name, tables in _tables(compared).items():
        cells = [table_cells(title, for_people(one, first.digits)) for title, one in tables.items()]
        shown[name] = [_unbroken(table_html(**one)) for one in cells]
        if tables:
            files[f"{name}.csv"] = csv_bytes(_for_programs(name, compared, tables))
            files[f"{name}.tex"] = "\n".join(table_latex(**one) for one in cells).encode()
    template = templates(Path(__file__).parent).get_template("page.html")
    page = template.render(
        label=first.label,
        numeric=first.numeric,
        summary=f"{first.size}. {first.protocol}.",
        warnings=compared.warnings,
        tables=shown,
        systems=[_closer_look(one) for one in compared.systems.values()],
        excluded=first.excluded.head(_LISTED).to_dict("records"),
        n_excluded=len(first.excluded),
        files=sorted(files),
        longest=_LONGEST,
        version=__version__,
    )
    return save_results(folder, "evaluate", page, files)


def _unbroken(table: Markup) -> Markup:
    """On a narrow screen a cell may break before its interval, but not within it."""
    return Markup(re.sub(r"(?<=\d,) (?=[-\d.]+\])", "\N{NO-BREAK SPACE}", table))


def _tables(compared: Comparison) -> dict[str, dict[str, pd.DataFrame]]:
    """For each file, its tables by their captions."""
    first = compared.first
    measure = "Concordance correlation" if first.numeric else "Unweighted average recall (%)"
    chance = "" if first.numeric else f" Chance is {first.chance:.1f}."
    title = f"{measure} of {first.label}, with 95 % intervals.{chance} {first.protocol}."
    paired = "Each system less the other, on the same utterances, with paired 95 % intervals."
    return {
        "scores": {title: compared.scores},
        "differences": {paired: compared.differences} if len(compared.systems) > 1 else {},
        "groups": {f"{measure} by {name}.": table for name, table in compared.groups.items()},
        "confusion": {
            f"{name}: counts of true classes (rows) and predicted ones (columns).": one.confusion
            for name, one in compared.systems.items()
            if not first.numeric
        },
    }


def _for_programs(name: str, compared: Comparison, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A file's tables as one, with the ends of each interval in columns of their own."""
    if name == "groups":
        table = pd.concat(compared.groups, names=["column", "group"])
    elif name == "confusion":
        table = pd.concat(tables.values(), keys=compared.systems, names=["system"])
    else:
        (table,) = tables.values()
    return as_numbers(table)


def _closer_look(result: Evaluation) -> dict[str, Any]:
    worst = result.worst_errors.head(_ERRORS)
    clips = utterances(result.table.loc[worst.index])
    errors = []
    for row, clip in zip(worst.to_dict("records"), clips, strict=True):
        if result.numeric:
            row |= {name: f"{row[name]:z.3g}" for name in ("truth", "predicted")}
        else:
            row["sureness"] = f" (probability {row['p:' + row['predicted']]:.2f})"
        samples = clip.audio()
        heard = samples[: _LONGEST * SAMPLE_RATE]
        uri = mp3_uri(0.9 * heard, SAMPLE_RATE)  # the codec overshoots
        errors.append(row | {"text": clip.text, "uri": uri, "cut": len(heard) < len(samples)})
    picture = _scatter(result.predictions) if result.numeric else {"counts": result.confusion}
    return {"name": result.system, "errors": errors, **picture}


def _scatter(predictions: pd.DataFrame) -> dict[str, Any]:
    """Places on two equal axes, from 0 to 300."""
    pairs = predictions[["truth", "predicted"]]
    ticks = np.asarray(MaxNLocator(6).tick_values(pairs.min(axis=None), pairs.max(axis=None)))

    def place(values: Any) -> list:
        return np.interp(values, ticks[[0, -1]], [0, 300]).round().astype(int).tolist()

    return {
        "ticks": list(zip(map("{:z.4g}".format, ticks.round(9)), place(ticks), strict=True)),
        "points": place(pairs.sample(min(len(pairs), _DOTS), random_state=0)),
        "sampled": len(pairs) > _DOTS,
    }
