"""A panel of raters: their traces corrected turn by turn, and where the speech then lies.

Turns have `id`, `speaker`, `condition`, `stimulus`, `start`, `end`, the recording's `level` and,
where the corpus has them apart from these traces, its `arousal` and `valence`. Intervals are over
speakers, and hold the raters fixed. Notebook 03 works through each step.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from synref_core.corpus.traces import DIMENSIONS
from synref_core.errors import SynrefError
from synref_core.evaluation.intervals import (
    PER_CENT,
    Estimate,
    combine,
    covariance,
    jackknife,
    mean_over_speakers,
)
from synref_core.perception.design import CONDITIONS
from synref_core.perception.listening import read_test
from synref_core.perception.raters import (
    LagCurve,
    calibrate,
    choose_lags,
    fit_calibration,
    krippendorff_alpha,
    lag_curve,
    rate_turns,
    resample_all,
)
from synref_core.perception.regions import NEUTRAL_REGION, assign_regions
from synref_core.perception.stimuli import measure_turns
from synref_core.settings import Regions

STAGES = ("as traced", "lag removed", "calibrated")


@dataclass
class Panel:
    turns: pd.DataFrame
    traces: pd.DataFrame
    curves: dict[str, dict[str, LagCurve]]  # by dimension and rater
    raters: pd.DataFrame  # `lag`, `clear`, `bias` and `gain`, by dimension and rater
    ratings: dict[str, dict[str, pd.DataFrame]]  # by dimension and stage: (n_turns, n_raters)

    def scores(self, stage: str = "calibrated") -> pd.DataFrame:
        """The mean over raters, for the turns that were rated on both dimensions."""
        means = {name: stages[stage].mean(axis=1) for name, stages in self.ratings.items()}
        return scored_rows(self.turns[["id", "speaker", "condition"]].assign(**means))

    def agreement(self) -> pd.DataFrame:
        """Krippendorff's alpha over the natural turns, for each dimension after each stage."""
        natural = self.turns["condition"] == "natural"

        def alpha(ratings: pd.DataFrame) -> Estimate:
            values = ratings[natural].to_numpy()
            found = jackknife(
                lambda group, weights: krippendorff_alpha(values, weights[:, group]),
                self.turns.loc[natural, ["speaker"]],
            )
            return replace(found, n=int((ratings[natural].count(axis=1) > 1).sum()))

        rows = [list(map(alpha, stages.values())) for stages in self.ratings.values()]
        return pd.DataFrame(rows, pd.Index(self.ratings, name="dimension"), STAGES)


def analyse(turns: pd.DataFrame, traces: pd.DataFrame, max_lag: float, default_lag: float) -> Panel:
    """Time and calibrate each rater on natural speech alone, and correct all their ratings.

    Turns without scores time the raters by their level, and calibrate them on their consensus.
    """
    natural = turns[turns["condition"] == "natural"]
    anchored = len(scored_rows(natural)) == len(natural)
    curves, raters, ratings = {}, {}, {}
    for dimension, own in traces[traces["dimension"].isin(DIMENSIONS)].groupby("dimension"):
        behaviour = natural[dimension if anchored else "level"]
        curves[dimension] = {
            rater: lag_curve(rated, natural, behaviour, max_lag)
            for rater, rated in resample_all(own).items()
        }
        lags = choose_lags(curves[dimension], default_lag)
        traced = rate_turns(own, turns, dimension, dict.fromkeys(lags, 0))
        timed = rate_turns(own, turns, dimension, lags)
        scale = fit_calibration(timed.loc[natural.index], behaviour if anchored else None)
        ratings[dimension] = dict(
            zip(STAGES, (traced, timed, calibrate(timed, scale)), strict=True)
        )
        clear = {rater: curve.clear for rater, curve in curves[dimension].items()}
        raters[dimension] = pd.DataFrame({"lag": lags, "clear": clear}).join(scale)
    if not raters:
        raise SynrefError("None of the traces is of arousal or valence.")
    return Panel(turns, traces, curves, pd.concat(raters, names=["dimension", "rater"]), ratings)


def listeners_traces(table: pd.DataFrame, folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The turns and traces of a listening test that was built from the corpus in `table`."""
    turns, traces = read_test(folder)
    recordings = measure_turns(table[table["id"].isin(turns["id"])]).table
    if strangers := set(turns["id"]) - set(recordings["id"]):
        raise SynrefError(
            f"{folder} plays turns that are not in this study's corpus, such as "
            f"{min(strangers)}. Use it with the study that it was built from."
        )
    return turns.merge(recordings.filter(["id", "speaker", "level", *DIMENSIONS])), traces


def corpus_traces(table: pd.DataFrame, traces: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The turns and traces of a corpus's own raters, without the scores that were made of them."""
    rated = measure_turns(table[table["path"].isin(traces["path"])]).table
    start = rated["start"].fillna(0)
    turns = rated[["id", "speaker", "level"]].assign(
        condition="natural", stimulus=rated["path"], start=start, end=start + rated["seconds"]
    )
    return turns, traces.rename(columns={"path": "stimulus"})


def scored_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have both an arousal and a valence; none if a column is absent."""
    absent = {name: np.nan for name in DIMENSIONS if name not in table}
    return table.assign(**absent).dropna(subset=list(DIMENSIONS))


def summarise(scores: pd.DataFrame, borders: Regions) -> pd.DataFrame:
    """Each `condition`'s per cent of turns in region 5, and its mean and SD on each dimension.

    The cells are `Estimate`s, whose differences are paired by speaker.
    """
    speakers = scores["speaker"].astype("category")
    inside = assign_regions(scores, borders) == NEUTRAL_REGION
    rows = {}
    for condition in dict.fromkeys([*CONDITIONS, *scores["condition"]]):
        if (chosen := (scores["condition"] == condition).to_numpy()).any():
            values, own = [scores[name][chosen] for name in DIMENSIONS], speakers[chosen]
            rows[condition] = [
                mean_over_speakers(100 * inside[chosen], own, PER_CENT),
                *(mean_over_speakers(one, own) for one in values),
                *(combine(np.sqrt, covariance(one, one, own)) for one in values),
            ]
    columns = ["region_5_share", "mean_arousal", "mean_valence", "sd_arousal", "sd_valence"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("speech")
