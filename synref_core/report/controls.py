"""Whether the simulated study recovered what was planted in it."""

import pandas as pd

# What was planted, the row of scores.csv that should show it, and that row's value by chance.
_CONTROLS = {
    "Arousal, from baseline features": (("feature_sets", "arousal", "baseline", "f_score"), 50),
    "Valence, from baseline features": (("feature_sets", "valence", "baseline", "f_score"), 50),
    "Arousal, from whitened features": (("feature_sets", "arousal", "aligned", "f_score"), 50),
    "Valence, from whitened features": (("feature_sets", "valence", "aligned", "f_score"), 50),
}


def positive_controls(scores: pd.DataFrame) -> pd.DataFrame:
    """A control is `recovered` if its whole interval lies above chance, and otherwise `missed`."""
    indexed = scores.set_index(["experiment", "task", "system", "metric"])
    rows = []
    for planted, (key, chance) in _CONTROLS.items():
        if key in indexed.index:
            value, low, high = indexed.loc[key, ["value", "ci_low", "ci_high"]]
            rows.append(
                (planted, chance, value, low, high, "recovered" if low > chance else "missed")
            )
    return pd.DataFrame(
        rows, columns=["planted", "chance", "value", "ci_low", "ci_high", "outcome"]
    )
