"""Neutral speech against each other region of the arousal-valence plane (LB19 VI-C)."""

import pandas as pd

from synref_core.analysis.regions import DIMENSION_TASKS, REGION_TASKS, assign_regions, widen
from synref_core.corpus.utterance import Utterance, utterances
from synref_core.evaluation.intervals import Estimate, average
from synref_core.experiments.binary_tasks import Bench, Trial
from synref_core.experiments.feature_sets import FULL, Outcomes, blocks_of, f_scores

SYSTEMS = ("baseline", "aligned", "aligned + baseline", FULL)
TASKS = DIMENSION_TASKS | REGION_TASKS
_AROUSAL_ONLY, _VALENCE_ONLY = ["5 vs 2", "5 vs 8"], ["5 vs 4", "5 vs 6"]


def run_regions(
    bench: Bench, systems: tuple[str, ...] = SYSTEMS, shift: float = 0, new_sentences: bool = False
) -> Outcomes:
    """Run every task whose classes are large enough, with region 5 widened by `shift`."""
    borders = widen(bench.study.regions, shift)
    return bench.run(
        {
            (name, system): Trial(task, blocks_of(system), new_sentences, borders)
            for name, task in TASKS.items()
            if bench.can_run(task, borders)
            for system in systems
        }
    )


def task_scores(outcomes: Outcomes) -> pd.DataFrame:
    """F-scores, with a row for each task and a column for each system."""
    return f_scores(outcomes).T.rename_axis(index="task", columns=None)


def class_sizes(bench: Bench) -> pd.Series:
    sizes = {name: "/".join(map(str, bench.class_sizes(task))) for name, task in TASKS.items()}
    return pd.Series(sizes, name="class sizes").rename_axis("task")


def typical_clips(bench: Bench) -> dict[str, Utterance]:
    """For each region that has any, the clip nearest to its mean."""
    table = bench.table.assign(region=assign_regions(bench.table, bench.study.regions))
    points = table[table["region"] > 0].set_index("region", append=True)[["arousal", "valence"]]
    distances = ((points - points.groupby("region").transform("mean")) ** 2).sum(axis=1)
    rows = table.loc[[row for row, _ in distances.groupby("region").idxmin()]]
    return dict(zip(rows["region"].map("region {}".format), utterances(rows), strict=True))


def mean_gain(scores: pd.DataFrame, system: str = FULL) -> Estimate | None:
    """The gain over the baseline, averaged over the tasks of region 5 against another."""
    rows = scores[scores.index.isin(list(REGION_TASKS))]
    return average((rows[system] - rows["baseline"]).tolist()) if len(rows) else None


def gains(scores: pd.DataFrame) -> pd.Series:
    """The full system's gain over the baseline on each task."""
    return scores[FULL] - scores["baseline"] if len(scores) else pd.Series()


def evidence(scores: pd.DataFrame, unseen: pd.DataFrame) -> dict[str, Estimate]:
    found = {
        "adds": mean_gain(scores, "aligned + baseline"),
        "full": mean_gain(scores),
        "full_new_sentences": mean_gain(unseen),
    }
    arousal, valence = (
        scores[scores.index.isin(tasks)] for tasks in (_AROUSAL_ONLY, _VALENCE_ONLY)
    )
    if len(arousal) and len(valence):
        found["arousal_easier"] = average(arousal[FULL].tolist()) - average(valence[FULL].tolist())
    if set(DIMENSION_TASKS) <= set(scores.index):
        gain = scores[FULL] - scores["baseline"]
        found["arousal_gains_more"] = gain["arousal"] - gain["valence"]
    return {claim: estimate for claim, estimate in found.items() if estimate is not None}


def border_sensitivity(bench: Bench, unseen: pd.DataFrame) -> pd.DataFrame:
    """The gains for each task (rows) and shift of the borders, and those in `unseen`.

    The mean is over the region tasks that ran in every column, so that columns can be compared.
    """
    columns = {
        f"borders {shift:+g}": gains(task_scores(run_regions(bench, ("baseline", FULL), shift)))
        for shift in sorted({0.0, *bench.study.regions.shifts})
    }
    table = pd.DataFrame(columns | {"new sentences": gains(unseen)}, list(TASKS), dtype=object)
    table = table.dropna(how="all").dropna(how="all", axis=1)
    common = table[table.index.isin(list(REGION_TASKS))].dropna()
    if len(common):
        table.loc["mean of common region tasks"] = [average(list(x)) for _, x in common.items()]
    return table.rename_axis("task")
