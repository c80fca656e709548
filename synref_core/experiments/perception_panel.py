"""From a panel's traces to scores for turns: lag, calibration, averaging and agreement."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from synref_core.analysis.lag import LagCurve, choose_lags, lag_curve
from synref_core.analysis.raters import calibrate, fit_calibration, krippendorff_alpha
from synref_core.analysis.traces import rate_turns, resample_all
from synref_core.corpus.traces import DIMENSIONS
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError
from synref_core.evaluation.intervals import Estimate, resample_speakers
from synref_core.experiments.perception import (
    LISTENERS,
    SIMULATED,
    scored_rows,
    summarise,
    who_rates,
)
from synref_core.listening.design import CONDITIONS, assign_listeners, lay_out
from synref_core.listening.folder import read_test
from synref_core.listening.stimuli import measure_turns, plan_sessions
from synref_core.settings import Study
from synref_core.settings.method import Regions
from synref_core.settings.perception import Perception
from synref_core.simulation.raters import plant_raters, planted_emotion, simulate_traces

STAGES = ("as traced", "lag removed", "calibrated")


@dataclass
class Panel:
    """Traces, and the turns that they rate.

    `turns` has `id`, `speaker`, `condition`, `stimulus`, `start`, `end`, the recording's `level`
    and, where the corpus has them apart from these traces, its `arousal` and `valence`.
    """

    turns: pd.DataFrame
    traces: pd.DataFrame
    planted: pd.DataFrame | None = None  # the lag, bias and gain of simulated raters


@dataclass
class Analysis:
    panel: Panel
    curves: dict[str, dict[str, LagCurve]]  # by dimension and rater
    raters: pd.DataFrame  # `lag`, `clear`, `bias` and `gain`, by dimension and rater
    ratings: dict[str, dict[str, pd.DataFrame]]  # by stage and dimension: (n_turns, n_raters)

    def scores(self, stage: str = "calibrated") -> pd.DataFrame:
        """The mean over raters, for the turns that were rated on both dimensions."""
        means = {name: ratings.mean(axis=1) for name, ratings in self.ratings[stage].items()}
        return scored_rows(self.panel.turns[["id", "speaker", "condition"]].assign(**means))


def simulated_panel(table: pd.DataFrame, settings: Perception, seed: int) -> Panel:
    """The design of the real test, rated by simulated raters. No audio is made for them."""
    plan = plan_sessions(table, settings, seed)
    turns = lay_out(plan.merge(pd.Series(CONDITIONS, name="condition"), "cross"), settings)
    passes = assign_listeners(turns, settings, seed)
    planted = plant_raters(passes, seed)
    return Panel(turns, simulate_traces(turns, passes, planted, seed), planted)


def listeners_panel(table: pd.DataFrame, settings: Perception) -> Panel:
    assert settings.listening_test
    turns, traces = read_test(settings.listening_test)
    recordings = measure_turns(table[table["id"].isin(turns["id"])]).table
    if strangers := set(turns["id"]) - set(recordings["id"]):
        raise SynrefError(
            f"{settings.listening_test} plays turns that are not in this study's corpus, such as "
            f"{min(strangers)}. Use it with the study that it was built from."
        )
    return Panel(turns.merge(recordings.filter(["id", "speaker", "level", *DIMENSIONS])), traces)


def corpus_panel(corpus: Corpus) -> Panel:
    """A corpus's own raters. Its scores come from these traces, so they cannot time them."""
    assert corpus.traces is not None
    rated = measure_turns(corpus.table[corpus.table["path"].isin(corpus.traces["path"])]).table
    start = rated["start"].fillna(0)
    turns = rated[["id", "speaker", "level"]].assign(
        condition="natural", stimulus=rated["path"], start=start, end=start + rated["seconds"]
    )
    return Panel(turns, corpus.traces.rename(columns={"path": "stimulus"}))


def analyse_study(table: pd.DataFrame, study: Study) -> Analysis | None:
    """`analyse` the study's listeners or its simulated raters; None if it has neither."""
    settings, who = study.perception, who_rates(study)
    if who == LISTENERS:
        return analyse(listeners_panel(table, settings), settings)
    if who == SIMULATED:
        return analyse(simulated_panel(table, settings, study.seed), settings)
    return None


def analyse(panel: Panel, settings: Perception) -> Analysis:
    """Time and calibrate each rater on natural speech alone, and correct all their ratings."""
    natural = panel.turns[panel.turns["condition"] == "natural"]
    anchored = len(scored_rows(natural)) == len(natural)
    curves, raters = {}, {}
    ratings: dict[str, dict[str, pd.DataFrame]] = {stage: {} for stage in STAGES}
    for dimension, traces in panel.traces.groupby("dimension"):
        if dimension not in DIMENSIONS:
            continue
        anchor = natural[dimension] if anchored else None
        behaviour = natural["level"] if anchor is None else anchor
        curves[dimension] = {
            rater: lag_curve(rated, natural, behaviour, settings.max_lag)
            for rater, rated in resample_all(traces).items()
        }
        lags = choose_lags(curves[dimension], settings.default_lag)
        timed = rate_turns(traces, panel.turns, dimension, lags)
        calibration = fit_calibration(timed.loc[natural.index], anchor)
        traced = rate_turns(traces, panel.turns, dimension, dict.fromkeys(lags, 0))
        for stage, table in zip(
            STAGES, (traced, timed, calibrate(timed, calibration)), strict=True
        ):
            ratings[stage][dimension] = table
        clear = {rater: curve.clear for rater, curve in curves[dimension].items()}
        raters[dimension] = pd.DataFrame({"lag": lags, "clear": clear}).join(calibration)
    if not raters:
        raise SynrefError("None of the traces is of arousal or valence.")
    return Analysis(panel, curves, pd.concat(raters, names=["dimension", "rater"]), ratings)


def agreement(analysis: Analysis) -> pd.DataFrame:
    """Krippendorff's alpha over the natural turns, for each dimension after each stage."""
    turns = analysis.panel.turns
    natural = (turns["condition"] == "natural").to_numpy()
    speaker, counts = resample_speakers(turns["speaker"][natural])

    def alpha(ratings: pd.DataFrame) -> Estimate:
        values = ratings.to_numpy()[natural]
        paired = np.isfinite(values).sum(axis=1) > 1
        return Estimate(krippendorff_alpha(values, counts[:, speaker]), int(paired.sum()))

    stages = {
        stage: {dimension: alpha(ratings) for dimension, ratings in by_dimension.items()}
        for stage, by_dimension in analysis.ratings.items()
    }
    return pd.DataFrame(stages).rename_axis("dimension")


def recovery_errors(analysis: Analysis) -> pd.DataFrame:
    """The mean absolute error of each correction of simulated raters, by dimension."""
    errors = (analysis.raters[["lag", "bias", "gain"]] - analysis.panel.planted).abs()
    by_dimension = errors.groupby("dimension")
    n = len(errors) // by_dimension.ngroups
    return by_dimension.mean().map(lambda error: Estimate.exact(error, n)).add_suffix("_error")


def shares_by_stage(analysis: Analysis, borders: Regions) -> pd.DataFrame:
    """The share in region 5 after each correction, beside that of any planted emotion."""
    scores = {stage: analysis.scores(stage) for stage in STAGES}
    if analysis.panel.planted is not None:
        scores["planted"] = planted_emotion(analysis.panel.turns)
    shares = {name: summarise(rows, borders)["region_5_share"] for name, rows in scores.items()}
    return pd.DataFrame(shares).rename_axis("speech")
