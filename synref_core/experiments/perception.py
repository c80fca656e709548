"""Where natural, synthetic and aligned speech lie on the arousal-valence plane (LB19 IV-B).

`scores` has a row for each rated turn in each condition: `id`, `speaker`, `condition`, `arousal`
and `valence`. Intervals resample speakers, with the raters held fixed.
"""

import numpy as np
import pandas as pd

from synref_core.analysis.regions import NEUTRAL_REGION, assign_regions
from synref_core.corpus.traces import DIMENSIONS
from synref_core.evaluation.intervals import Estimate, resample_speakers
from synref_core.listening.design import CONDITIONS
from synref_core.settings import Study
from synref_core.settings.method import Regions

LISTENERS, SIMULATED, MODEL = "listeners", "simulated raters", "model-rated"
HEADINGS = {
    "region_5_share": "in region 5 (%)",
    "mean_arousal": "mean arousal",
    "mean_valence": "mean valence",
    "sd_arousal": "SD of arousal",
    "sd_valence": "SD of valence",
}


def who_rates(study: Study) -> str:
    if study.perception.listening_test:
        return LISTENERS
    return SIMULATED if study.simulated else MODEL


def scored_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have both an arousal and a valence; none if a column is absent."""
    absent = {name: np.nan for name in DIMENSIONS if name not in table}
    return table.assign(**absent).dropna(subset=list(DIMENSIONS))


def summarise(scores: pd.DataFrame, borders: Regions) -> pd.DataFrame:
    """A row of `Estimate`s for each condition. Their differences are paired by speaker."""
    speaker, counts = resample_speakers(scores["speaker"])
    values = scores[list(DIMENSIONS)].to_numpy(float)
    inside = assign_regions(scores, borders) == NEUTRAL_REGION
    rows = {}
    for condition in scores["condition"].unique():
        chosen = (scores["condition"] == condition).to_numpy()
        weights = counts[:, speaker[chosen]]
        with np.errstate(invalid="ignore"):  # a resample may lack the condition
            weights = weights / weights.sum(axis=1, keepdims=True)
        means = weights @ values[chosen]
        spreads = np.sqrt(np.maximum(weights @ values[chosen] ** 2 - means**2, 0))
        statistics = [100 * weights @ inside[chosen], *means.T, *spreads.T]
        rows[condition] = [Estimate(samples, int(chosen.sum())) for samples in statistics]
    table = pd.DataFrame.from_dict(rows, "index", columns=list(HEADINGS))
    return table.loc[sorted(rows, key=lambda name: (*CONDITIONS, name).index(name))]


def listener_claims(scores: pd.DataFrame, borders: Regions) -> dict[str, Estimate]:
    """The evidence on LB19's claims, from the turns that were rated in all three conditions."""
    complete = scores[scores.groupby("id")["condition"].transform("size") == len(CONDITIONS)]
    if complete["speaker"].nunique() < 2:  # one speaker gives an interval of no width
        return {}
    summary = summarise(complete, borders)
    share, spread = summary["region_5_share"], summary["sd_valence"]
    return {
        "heard_synthetic_neutral": share["synthetic"] - share["natural"],
        "heard_aligned_neutral": share["aligned"] - share["natural"],
        "heard_synthetic_mostly_neutral": share["synthetic"] - 50,
        "heard_aligned_mostly_neutral": share["aligned"] - 50,
        "heard_synthetic_calm": summary["mean_arousal"]["synthetic"] * -100,
        "heard_alignment_spreads_valence": (spread["aligned"] - spread["synthetic"]) * 100,
    }
