"""The named systems side by side, and closer looks at their predictions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from synref_core.analysis.regions import DIMENSION_TASKS
from synref_core.cache import Arrays
from synref_core.defaults import BLOCK_NAMES, FULL_BLOCKS
from synref_core.evaluation.intervals import Estimate, average, mean_over_speakers
from synref_core.evaluation.metrics import f_score, uar
from synref_core.experiments import feature_sets
from synref_core.experiments.arena import NEW_SENTENCES, NEW_SPEAKERS, Arena
from synref_core.experiments.binary_tasks import Bench
from synref_core.features.enhanced import EXPECTED, as_records, without_references
from synref_core.systems.compare import SelectedSVM

Predictions = dict[str, dict[str, pd.DataFrame]]  # by system, then by protocol
PLAIN = "enhanced without references"
LAST_DESIGN_ACTOR = "1030"  # of CREMA-D; our systems were designed on the actors up to this one


def bench_features(bench: Bench, table: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """Some of LB19's blocks, side by side, for the rows of `table`."""
    rows = pd.Index(bench.table["id"]).get_indexer(table["id"])
    return np.hstack([bench.blocks[name][rows] for name in names])


def without_encoder(blocks: Arrays) -> Arrays:
    return {name: values for name, values in blocks.items() if "encoder" not in name}


def run_systems(arena: Arena, bench: Bench, blocks: Arrays) -> Predictions:
    """LB19's systems, with selection inside each fold, and ours."""
    theirs = {"baseline": ("baseline",), "whitening": FULL_BLOCKS}
    ours = {
        "baseline features, our classifier": {"compare": blocks["compare"]},
        PLAIN: without_references(without_encoder(blocks)),
        "enhanced": without_encoder(blocks),
    }
    if "encoder" in blocks:
        ours["encoder alone"] = {k: v for k, v in blocks.items() if k.startswith("encoder")}
        ours["neural without references"] = without_references(blocks)
        ours["neural"] = blocks
    study = arena.study
    svm = partial(SelectedSVM, study.selection, study.protocol.svm_c, study.seed)
    found: Predictions = {}
    for system, names in theirs.items():
        found[system] = {
            protocol: arena.predict(bench_features(bench, arena.table, names), protocol, svm)
            for protocol in arena.protocols
        }
    for system, chosen in ours.items():
        found[system] = {p: arena.predict_blocks(chosen, p) for p in arena.protocols}
    return found


def uar_table(predictions: Predictions, study_corpus: str) -> pd.DataFrame:
    """UAR by system and protocol; on all of CREMA-D, also on the actors who shaped no choice."""
    rows = {}
    for system, by_protocol in predictions.items():
        rows[system] = {protocol: uar(found) for protocol, found in by_protocol.items()}
        found = by_protocol[NEW_SPEAKERS]
        others = found[found["speaker"] > LAST_DESIGN_ACTOR]
        if study_corpus == "crema-d" and len(others):
            rows[system]["actors outside the design set"] = uar(others)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("system")


def leads(scores: pd.DataFrame) -> pd.DataFrame:
    pairs = [("whitening", "baseline"), ("enhanced", "baseline"), ("enhanced", PLAIN)]
    pairs += [("neural", "encoder alone"), ("neural", "neural without references")]
    rows = {f"{a} over {b}": scores.loc[a] - scores.loc[b] for a, b in pairs if a in scores.index}
    return pd.DataFrame(rows).T.rename_axis("comparison")


def all_predictions(predictions: Predictions) -> pd.DataFrame:
    tables = {(s, p): found for s, each in predictions.items() for p, found in each.items()}
    return pd.concat(tables, names=["system", "protocol", "row"]).reset_index(
        ["system", "protocol"]
    )


def by_sex(arena: Arena, predictions: Predictions) -> pd.DataFrame:
    sexes = arena.table.get("sex", pd.Series("", arena.table.index)).fillna("")
    rows = {
        system: {sex: uar(found[NEW_SPEAKERS][sexes == sex]) for sex in sorted(set(sexes) - {""})}
        for system, found in predictions.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("system")


def by_speaker(predictions: Predictions, systems: list[str]) -> pd.DataFrame:
    scores = {
        system: {
            who: uar(rows).value
            for who, rows in predictions[system][NEW_SPEAKERS].groupby("speaker")
        }
        for system in systems
    }
    return pd.DataFrame(scores).rename_axis("speaker")


def side_scores(arena: Arena, blocks: Arrays) -> pd.DataFrame:
    """UARs that are not comparable with the systems': each has more, or far less, to go on."""
    table, enhanced = arena.table, without_encoder(blocks)
    centred = dict(enhanced)
    for name in (name for name in enhanced if not name.startswith(EXPECTED)):
        values = pd.DataFrame(enhanced[name])
        own_median = values.groupby(table["speaker"]).transform("median")
        centred[name] = (values - own_median + values.median()).to_numpy()
    scores = {
        "speech rate alone": uar(arena.predict_blocks({"timing": blocks["timing"]}, NEW_SPEAKERS)),
        "enhanced, normalised on each test speaker's audio": uar(
            arena.predict_blocks(centred, NEW_SPEAKERS)
        ),
    }
    if "votes_for_acted" in table:
        recalls = [
            mean_over_speakers(
                100 * table["votes_for_acted"].fillna(0) * is_class, table["speaker"]
            )
            / mean_over_speakers(is_class & table["votes_for_acted"].notna(), table["speaker"])
            for is_class in (
                table["emotion"] == emotion for emotion in sorted(set(table["emotion"]))
            )
        ]
        scores["one listener, voice only"] = average(recalls)
        voted = table.assign(truth=table["emotion"], predicted=table["voted"].fillna(""))
        scores["listeners' majority, voice only"] = uar(voted)
    return pd.DataFrame({"UAR": scores}).rename_axis("judge")


def sentence_naming(arena: Arena, bench: Bench, blocks: Arrays) -> pd.DataFrame:
    """How well each set of features names the sentence of a new speaker; empty if few repeat."""
    repeats = arena.table.groupby("sentence")["speaker"].transform("nunique").to_numpy() >= 4
    table = arena.table[repeats].reset_index(drop=True)
    if table["sentence"].nunique() < 2:
        return pd.DataFrame()
    halves = arena.study.beyond.model_copy(update={"speaker_folds": 2})
    naming = Arena(table, arena.study.model_copy(update={"beyond": halves}), "sentence")

    def named(chosen: Arrays) -> Estimate:
        return uar(naming.predict_blocks(chosen, NEW_SPEAKERS))

    scores = {
        name: named({"compare": bench_features(bench, table, [name])}) for name in BLOCK_NAMES
    }
    enhanced = {name: values[repeats] for name, values in without_encoder(blocks).items()}
    scores |= {PLAIN: named(without_references(enhanced)), "enhanced": named(enhanced)}
    chance = {"chance": 100 / table["sentence"].nunique()}
    return pd.DataFrame({"sentence named": scores | chance}).rename_axis("features")


def dimension_gains(arena: Arena, bench: Bench, blocks: Arrays) -> pd.DataFrame:
    """F-scores of `enhanced` on LB19's two tasks, and its gains over LB19's baseline.

    Both are scored on the same clips of the evaluation speakers. The baseline chooses its features
    on the development speakers, and `enhanced` trains on them instead.
    """
    rows: dict[str, dict] = {}
    if not {"arousal", "valence"} <= set(bench.table):
        return pd.DataFrame()
    for protocol in arena.protocols:
        baseline = feature_sets.run_sets(
            bench, ("baseline",), new_sentences=protocol == NEW_SENTENCES
        )
        for (task, _), outcome in baseline.items():
            labels = pd.Series(bench.labels(DIMENSION_TASKS[task]), bench.table["id"])
            table = arena.table.assign(label=labels[arena.table["id"]].to_numpy())
            inside = (table["label"] != "").to_numpy()
            binary = replace(arena, table=table[inside].reset_index(drop=True), label="label")
            if protocol not in binary.protocols:
                continue
            lent = bench.is_development(binary.table)
            ours = binary.predict(as_records(without_encoder(blocks))[inside], protocol)[~lent]
            theirs = outcome.predictions[outcome.predictions["file"].isin(ours["file"])]
            ours = ours.astype({"speaker": theirs["speaker"].dtype})
            rows.setdefault(f"baseline, {protocol}", {})[task] = f_score(theirs)
            rows.setdefault(f"enhanced, {protocol}", {})[task] = f_score(ours)
            rows.setdefault(f"gain, {protocol}", {})[task] = f_score(ours) - f_score(theirs)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("system")
