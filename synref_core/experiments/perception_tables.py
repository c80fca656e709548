"""The perception experiments' results as tables for people, and as rows of `scores.csv`."""

import numpy as np
import pandas as pd

from synref_core.evaluation.intervals import Scores
from synref_core.experiments.perception import HEADINGS
from synref_core.experiments.perception_panel import Analysis, agreement, recovery_errors
from synref_core.report.published import published


def summary_table(summary: pd.DataFrame) -> pd.DataFrame:
    """The summary as text, beside LB19's shares."""
    shares = summary["region_5_share"]
    table = summary.map(lambda estimate: f"{estimate:z.2f}").assign(region_5_share=shares)
    table.insert(0, "turns", [share.n for share in shares])
    table.insert(
        2, "LB19, listeners (%)", published("lb19-perception")["region_5_share"].astype(str)
    )
    return table.rename(columns=HEADINGS).rename_axis("speech")


def score_rows(table: pd.DataFrame, system: str) -> Scores:
    """A table of `Estimate`s, tasks by metrics, as rows of `scores.csv`."""
    return {(task, system, metric): cell for (task, metric), cell in table.stack().items()}


def rater_scores(analysis: Analysis, system: str) -> Scores:
    """The raters' agreement and, if they are simulated, the errors of their corrections."""
    errors = {} if analysis.panel.planted is None else score_rows(recovery_errors(analysis), system)
    return errors | score_rows(agreement(analysis).add_prefix("alpha, "), system)


def agreement_table(analysis: Analysis) -> pd.DataFrame:
    alphas = agreement(analysis)
    return alphas.map(lambda alpha: f"{alpha:z.2f}" if np.isfinite(alpha.value) else np.nan)


def raters_table(analysis: Analysis) -> pd.DataFrame:
    """Each rater's corrections as text, beside any planted values."""
    raters, planted = analysis.raters, analysis.panel.planted
    columns = {}
    for name, heading in {"lag": "lag (s)", "bias": "bias", "gain": "gain"}.items():
        columns[heading] = raters[name]
        if planted is not None:
            columns[f"planted {heading}"] = planted[name]
    table = pd.DataFrame(columns).map("{:z.2f}".format, na_action="ignore")
    notes = np.select(
        [raters["gain"].isna(), ~raters["clear"]],
        ["left out: cannot be calibrated", "no clear peak: lag assumed"],
        "",
    )
    return table.assign(note=pd.Series(notes, raters.index)) if any(notes) else table


def accuracy_table(found: pd.DataFrame) -> pd.DataFrame:
    return found.map("{:z.2f}".format).rename(columns=lambda name: name.replace("_", " "))


def controls_table(found: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "clips": [share.n for share in found["region_5_share"]],
        "in region 5 (%)": found["region_5_share"],
        "without the stretch (%)": found["unstretched_share"],
        "mean arousal": found["mean_arousal"].map("{:z.2f}".format),
        "mean valence": found["mean_valence"].map("{:z.2f}".format),
        "unfamiliar features (%)": found["unfamiliar"],
    }
    return pd.DataFrame(columns).rename_axis("speech")
