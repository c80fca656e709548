"""Which features tell high from low arousal and valence (LB19 VI-A, VI-B and VI-D)."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from synref_core.analysis.regions import DIMENSION_TASKS
from synref_core.corpus.utterance import Utterance, utterances
from synref_core.defaults import SCHEMES
from synref_core.evaluation.intervals import Estimate, average, mean_over_speakers
from synref_core.evaluation.metrics import f_score, f_score_by_speaker, one_tailed_t_test
from synref_core.evaluation.protocol import draw
from synref_core.experiments.binary_tasks import Bench, Outcome, Trial

ALIGNED_SETS = ("aligned", "aligned + rate", "aligned + baseline", "aligned + rate + baseline")
FEATURE_SETS = ("baseline", *ALIGNED_SETS)
FULL = ALIGNED_SETS[-1]
REDUCED = "reduced"  # the block of whitened features with r3 above 1

Outcomes = Mapping[tuple[str, str], Outcome]  # by (task, feature set)
Tables = dict[str, pd.DataFrame]


def blocks_of(feature_set: str, aligned: str = "whitening") -> tuple[str, ...]:
    return tuple(aligned if part == "aligned" else part for part in feature_set.split(" + "))


def runnable_tasks(bench: Bench) -> list[str]:
    return [name for name, task in DIMENSION_TASKS.items() if bench.can_run(task)]


def run_sets(
    bench: Bench, sets: tuple[str, ...], aligned: str = "whitening", new_sentences: bool = False
) -> Outcomes:
    """Try each feature set on arousal and valence, with the block `aligned` as its contrast."""
    return bench.run(
        {
            (task, name): Trial(DIMENSION_TASKS[task], blocks_of(name, aligned), new_sentences)
            for task in runnable_tasks(bench)
            for name in sets
        }
    )


def run_schemes(bench: Bench) -> dict[str, Outcomes]:
    return {scheme: run_sets(bench, ALIGNED_SETS, scheme) for scheme in SCHEMES}


def f_scores(outcomes: Outcomes) -> pd.DataFrame:
    """Pooled F-scores, with a row for each feature set and a column for each task."""
    return _by_set_and_task({key: f_score(one.predictions) for key, one in outcomes.items()})


def gains(scores: pd.DataFrame, over: str = "baseline") -> pd.DataFrame:
    rows = {name: row - scores.loc[over] for name, row in scores.iterrows() if name != over}
    return pd.DataFrame(rows).T.rename_axis(scores.index.name)


def fold_means(outcomes: Outcomes) -> pd.DataFrame:
    """LB19's own summary: the mean F-score over the speakers who have both classes."""
    folds = {key: f_score_by_speaker(one.predictions) for key, one in outcomes.items()}
    return _by_set_and_task(
        {key: mean_over_speakers(one, one.index) for key, one in folds.items() if len(one)}
    )


def t_tests(better: Outcomes, worse: Outcomes, worse_set: str | None = None) -> pd.DataFrame:
    """LB19's one-tailed p-values, against the same feature set in `worse`, or `worse_set`."""
    return _by_set_and_task(
        {
            (task, name): one_tailed_t_test(
                one.predictions, worse[task, worse_set or name].predictions
            )
            for (task, name), one in better.items()
        }
    )


def selected_shares(outcomes: Outcomes) -> pd.DataFrame:
    """Per cent of the selected features that come from each block of a mixed set."""
    shares = {
        (name, part, task): 100 * float(np.mean(one.selected["block"] == block))
        for (task, name), one in outcomes.items()
        for part, block in zip(name.split(" + "), blocks_of(name), strict=True)
        if " + " in name
    }
    return pd.Series(shares).unstack(sort=False).rename_axis(["feature set", "block"])


def stability(outcomes: Outcomes) -> pd.DataFrame:
    """Per cent of features that two selections share, when each left out other sentences."""

    def overlap(selected: pd.DataFrame) -> float:
        sets = [set(zip(f["block"], f["column"], strict=True)) for _, f in selected.groupby("fold")]
        shared = [100 * len(a & b) / len(a) for a, b in combinations(sets, 2)]
        return float(np.mean(shared)) if shared else np.nan

    return _by_set_and_task({key: overlap(one.selected) for key, one in outcomes.items()})


def all_predictions(outcomes: Mapping[tuple[str, str], Outcome]) -> pd.DataFrame:
    tables = {key: one.predictions for key, one in outcomes.items()}
    if not tables:
        return pd.DataFrame()
    return pd.concat(tables, names=["task", "system", "row"]).reset_index(["task", "system"])


def set_evidence(seen: pd.DataFrame, unseen: pd.DataFrame, shares: pd.DataFrame) -> dict:
    """Evidence on VI-A, from the F-scores with sentences seen and unseen."""
    found: dict[str, Estimate] = {}
    for task, f in seen.items():
        alone = f["aligned"] - f["baseline"]
        found |= {
            f"full_{task}": f[FULL] - f["baseline"],
            f"adds_{task}": f["aligned + baseline"] - f["baseline"],
            f"rate_{task}": f["aligned + rate"] - f["aligned"],
            f"alone_{task}": alone if task == "arousal" else alone * -1,
            f"share_{task}": Estimate.exact(shares.at[(FULL, "aligned"), task], f[FULL].n),
        }
    for task, f in unseen.items():
        found[f"full_new_sentences_{task}"] = f[FULL] - f["baseline"]
    return found


def difference(scores: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """Paired differences for each aligned feature set, and for their mean."""
    table = scores.loc[list(ALIGNED_SETS)] - other.loc[list(ALIGNED_SETS)]
    table.loc["mean"] = [average(column.tolist()) for _, column in table.items()]
    return table


def whitening_leads(by_scheme: Mapping[str, Outcomes], scores: Tables) -> tuple[Tables, Tables]:
    """Whitening's lead over each other scheme in `scores`, and LB19's p-values for it."""
    ours, rivals = by_scheme["whitening"], ("scaling", "subtraction", "zca")
    leads = {rival: difference(scores["whitening"], scores[rival]) for rival in rivals}
    return leads, {rival: t_tests(ours, by_scheme[rival]) for rival in rivals}


def disagreements(outcomes: Outcomes, table: pd.DataFrame, count: int = 6) -> dict[str, Utterance]:
    """A few clips of each task on which the baseline and the full system differ, by description."""
    found = {}
    for task in dict.fromkeys(task for task, _ in outcomes):
        theirs, ours = (outcomes[task, name].predictions for name in ("baseline", FULL))
        rows = draw(ours[ours["predicted"] != theirs["predicted"]], count, seed=0)
        for row, clip in zip(rows.itertuples(), utterances(table.loc[rows.index]), strict=True):
            winner = "full system" if row.predicted == row.truth else "baseline"
            found[f"{task}, {winner} right: {clip.id}"] = clip
    return found


def mean_evidence(claim: str, differences: pd.DataFrame) -> dict[str, Estimate]:
    return {f"{claim}_{task}": one for task, one in differences.loc["mean"].items()}


def _by_set_and_task(values: Mapping[tuple[str, str], object]) -> pd.DataFrame:
    columns: dict[str, dict[str, object]] = {}
    for (task, name), value in values.items():
        columns.setdefault(task, {})[name] = value
    return pd.DataFrame(columns).rename_axis("feature set")
