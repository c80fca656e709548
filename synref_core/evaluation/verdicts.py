"""The papers' claims, listed in `params/claims/`, and the rule that gives each a verdict.

| Column of a list | Holds |
|---|---|
| `test` | `above_zero`, `no_difference`, or, with no verdict, `side_by_side` or `control` |
| `primary` | `true` for the few claims that each paper stands on |
| `size` | The published effect, if the paper gives one number for it |
| `control` | The id of a control that must agree, such as the same gain on new sentences |
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from synref_core.evaluation.intervals import FEWEST_SPEAKERS, Estimate, with_interval
from synref_core.paths import project_file

MARGIN = 2.0  # points either way that count as no difference
LEVEL = 0.05
_LISTED = ["claim", "published", "test", "primary", "size", "control"]


def listed_claims(notebook: str) -> pd.DataFrame:
    path = project_file(f"params/claims/{notebook}.csv")
    listed = pd.read_csv(path, index_col="id", dtype=str) if path.exists() else pd.DataFrame()
    return listed.reindex(columns=_LISTED).astype(object).fillna("")


def evidence(estimate: Estimate, test: str) -> dict[str, float]:
    """The interval, and two-sided p-values for and against the claim."""
    low, high = estimate.interval
    found = {"ours": estimate.value, "ci_low": low, "ci_high": high}
    if test == "side_by_side" or not estimate.error > 0 or len(estimate.speakers) < FEWEST_SPEAKERS:
        return found
    above, below = estimate.p_above, (estimate * -1).p_above
    if test == "no_difference":
        sides = max(above(-MARGIN), below(-MARGIN)), min(above(MARGIN), below(MARGIN))
    else:
        sides = above(0), below(0)
    p_for, p_against = (min(2 * side, 1) for side in sides)
    return found | {"p_for": p_for, "p_against": p_against, "detectable": estimate.detectable}


def claims_table(records: Mapping[str, Any], simulated: bool) -> pd.DataFrame:
    """Judge every listed claim on the evidence in its notebook's record.

    Holm's correction runs over each paper's primary claims, and apart from them over its others.
    """
    rows = []
    for notebook, record in records.items():
        for name, listed in listed_claims(notebook).iterrows():
            found = record.claims.get(name, {})
            row = {"id": name, **listed, **found, **_test(listed, found, record.claims)}
            if not found or simulated:
                why = "the speech is simulated." if found else _why_untested(str(name), record)
                row |= {"verdict": "not tested", "reason": why, "against_published": ""}
            rows.append(row)
    columns = ["claim", "published", "ours", "ci_low", "ci_high", "verdict", "p", "p_holm"]
    columns += ["detectable", "id", "reason", "primary", "against_published"]
    table = pd.DataFrame(rows, columns=columns).astype({"p": float, "p_holm": float})
    table["primary"] = table["primary"].str.lower() == "true"
    families = [table["claim"].str.extract(r"([A-Z]{2}\d\d)")[0].fillna(""), "primary"]
    table["p_holm"] = table.dropna(subset="p").groupby(families)["p"].transform(holm)
    unproven = (table["p_holm"] >= LEVEL) & (table["verdict"] != "not tested")
    table.loc[unproven, "verdict"] = "inconclusive"
    table.loc[table["verdict"] == "not tested", ["p", "p_holm"]] = np.nan
    return table.fillna({"verdict": "", "reason": "", "against_published": ""})


def holm(p_values: Any) -> np.ndarray:
    """Holm's step-down adjustment for testing several claims at once."""
    p_values = np.asarray(p_values, float)
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def _test(listed: pd.Series, found: Mapping[str, float], others: Mapping[str, Any]) -> dict:
    """The verdict that the evidence leans to, and its p-value: 1 if evidence is lacking."""
    result: dict[str, Any] = {}
    if listed["size"] and found:
        sides = [found["ci_high"] < float(listed["size"]), found["ci_low"] > float(listed["size"])]
        names = ["smaller than published", "larger than published"]
        result["against_published"] = np.select(sides, names, "").item()
    if listed["test"] in ("side_by_side", "control"):
        return result
    needed = [found, others.get(listed["control"], {})] if listed["control"] else [found]
    p_for, p_against = (max(one.get(side, 1) for one in needed) for side in ("p_for", "p_against"))
    lean = "supported" if p_for < p_against else "contradicted"
    return result | {"verdict": lean, "p": min(p_for, p_against)}


def _why_untested(claim: str, record: Any) -> str:
    """The notes whose subject is in the claim's id, or else all of them."""
    notes = {subject: f"{subject}: {reason}" for subject, reason in record.untested.items()}
    own = [note for subject, note in notes.items() if subject.replace(" ", "_") in claim]
    return record.skipped or " ".join(own or notes.values()) or "the study gave no estimate of it."


def claims_text(claims: pd.DataFrame) -> pd.DataFrame:
    """`claims_table` as a reader sees it."""
    estimates = claims[["ours", "ci_low", "ci_high"]].to_numpy(float)
    verdicts = claims["verdict"].mask(claims["ours"].isna(), "not tested: " + claims["reason"])
    sizes = ("; " + claims["against_published"]).replace("; ", "")
    text = {
        "claim": claims["claim"].mask(claims["primary"], "Primary. " + claims["claim"]),
        "published": claims["published"],
        "ours": [with_interval(value, low, high, ".2f") for value, low, high in estimates],
        "verdict": verdicts.replace("", "no verdict") + sizes,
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
