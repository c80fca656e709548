"""The papers' claims, listed in `params/claims/`, and the rule that gives each a verdict."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from synref_core.evaluation.intervals import Estimate, holm, with_interval
from synref_core.paths import project_file

MARGIN = 2.0  # points either way that count as no difference
_DISTINCT_DRAWS = 36  # four speakers can be resampled in only 35 ways, which bears no verdict


def listed_claims(notebook: str) -> pd.DataFrame:
    """Columns `claim`, `published` and `test` (above_zero, no_difference or side_by_side)."""
    path = project_file(f"params/claims/{notebook}.csv")
    if not path.exists():
        return pd.DataFrame(columns=["claim", "published", "test"])
    return pd.read_csv(path, index_col="id", dtype=str, keep_default_na=False)


def evidence(estimate: Estimate, test: str) -> dict[str, float]:
    low, high = estimate.interval
    if len(np.unique(estimate.draws.round(9))) < _DISTINCT_DRAWS:
        low = high = np.nan
    found = {"ours": estimate.value, "ci_low": low, "ci_high": high}
    if test == "side_by_side" or np.isnan(low):
        return found
    if test == "no_difference":
        p_value = max(estimate.share_at_most(-MARGIN), (estimate * -1).share_at_most(-MARGIN))
    else:
        p_value = estimate.share_at_most(0)
    return {**found, "p": p_value, "detectable": estimate.detectable}


def verdict(test: str, low: float, high: float) -> str:
    if test == "no_difference":
        supported, contradicted = low > -MARGIN and high < MARGIN, low > MARGIN or high < -MARGIN
    else:
        supported, contradicted = low > 0, high < 0
    return "supported" if supported else "contradicted" if contradicted else "inconclusive"


def claims_table(records: Mapping[str, Any], simulated: bool) -> pd.DataFrame:
    """Judge every listed claim on the evidence in its notebook's record."""
    rows = []
    for notebook, record in records.items():
        for name, listed in listed_claims(notebook).iterrows():
            row = {"id": name, **listed[["claim", "published"]], **record.claims.get(name, {})}
            if "ours" not in row:
                row |= {"verdict": "not tested", "reason": _why_untested(str(name), record)}
            elif simulated:
                row |= {"verdict": "not tested", "reason": "the speech is simulated."}
            elif listed["test"] != "side_by_side":
                row["verdict"] = verdict(listed["test"], row["ci_low"], row["ci_high"])
            rows.append(row)
    columns = ["claim", "published", "ours", "ci_low", "ci_high", "verdict", "p"]
    table = pd.DataFrame(rows, columns=[*columns, "p_holm", "detectable", "id", "reason"])
    tested = table["p"].notna()
    table.loc[tested, "p_holm"] = holm(table.loc[tested, "p"].to_numpy(float))
    return table.fillna({"verdict": "", "reason": ""})


def _why_untested(claim: str, record: Any) -> str:
    """The notes whose subject is in the claim's id, or else all of them."""
    notes = {subject: f"{subject}: {reason}" for subject, reason in record.untested.items()}
    own = [note for subject, note in notes.items() if subject.replace(" ", "_") in claim]
    return record.skipped or " ".join(own or notes.values()) or "the study gave no estimate of it."


def claims_text(claims: pd.DataFrame) -> pd.DataFrame:
    """`claims_table` as a reader sees it."""
    estimates = claims[["ours", "ci_low", "ci_high"]].to_numpy(float)
    verdicts = claims["verdict"].mask(claims["ours"].isna(), "not tested: " + claims["reason"])
    text = {
        "claim": claims["claim"],
        "published": claims["published"],
        "ours": [with_interval(value, low, high, ".2f") for value, low, high in estimates],
        "verdict": verdicts.replace("", "no verdict"),
        "Holm p": claims["p_holm"].map("{:.3f}".format, na_action="ignore"),
        "detectable": claims["detectable"].map("{:.2f}".format, na_action="ignore"),
    }
    return pd.DataFrame(text, dtype=object).fillna("–")


def positive_controls(scores: pd.DataFrame) -> pd.DataFrame:
    """Whether each effect in `params/controls.csv` keeps its bound, with all of its interval."""
    found = pd.read_csv(project_file("params/controls.csv")).merge(scores, how="left")
    ends = found[["value", "ci_low", "ci_high"]].astype(float)
    above, below = ends.min(axis=1) > found["bound"], ends.max(axis=1) < found["bound"]
    kept = above.where(found["side"] == "above", below)
    outcome = np.select([ends["value"].isna(), kept], ["not run", "recovered"], "missed")
    return found[["planted", "side", "bound"]].join(ends).assign(outcome=outcome)
