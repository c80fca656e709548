"""Whether the simulated study recovered what was planted in it."""

import pandas as pd

from synref_core.evaluation.intervals import with_interval

# What was planted, the row of scores.csv that should show it, and the bound that it must keep.
_CONTROLS = {
    **{
        f"{task.capitalize()}, from {system} features (F-score)": (
            ("feature_sets", task, system, "f_score"),
            "above",
            50,
        )
        for system in ("baseline", "aligned")
        for task in ("arousal", "valence")
    },
    **{
        f"Raters' {what} on {task} (error{unit})": (
            ("perception", task, "simulated raters", f"{what}_error"),
            "below",
            bound,
        )
        for what, unit, bound in (("lag", " in s", 0.25), ("bias", "", 0.05))
        for task in ("arousal", "valence")
    },
    "Emotion, from prosody (EER)": (
        ("eer_independent", "average of all", "fusion", "eer"),
        "below",
        50,
    ),
    "The salient word (ranked first)": (
        ("locating", "planted word", "contrast", "ranked_first"),
        "above",
        50,
    ),
}


def positive_controls(scores: pd.DataFrame) -> pd.DataFrame:
    """A control is `recovered` if its value and all its interval keep the bound, else `missed`.

    `scores` is indexed by experiment, task, system and metric.
    """
    rows = []
    for planted, (key, side, bound) in _CONTROLS.items():
        if key in scores.index:
            found = scores.loc[key, ["value", "ci_low", "ci_high"]].astype(float)
            kept = found.min() > bound if side == "above" else found.max() < bound
            outcome = "recovered" if kept else "missed"
            value, low, high = found
            text = with_interval(value, low, high, ".2f")
            rows.append((planted, f"{side} {bound}", text, outcome))
        else:
            rows.append((planted, f"{side} {bound}", "–", "not run"))
    return pd.DataFrame(rows, columns=["planted", "must be", "found", "outcome"])
