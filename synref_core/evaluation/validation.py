"""Cross-validation: from systems, features, labels and a splitter to a table of predictions.

A system is a scikit-learn pipeline whose first step takes `Blocks`. Notebook 04 writes out by hand
what `cross_validate` does.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_regressor
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from synref_core import cache
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks, block_names
from synref_core.evaluation.calibration import fit_sharpness, leads, to_probabilities
from synref_core.evaluation.splitters import Split, Splitter
from synref_core.fingerprint import digest, fingerprint
from synref_core.parallel import parallel_map

AXES = ("system", "protocol", "task")
ENOUGH_TO_CALIBRATE = 500  # held-out rows in one split, after which no more are scored


class Classifier(ClassifierMixin, BaseEstimator):
    """Gives a score to every class, even when there are two. The highest wins."""

    classes_: np.ndarray

    def class_scores(self, X: Any) -> np.ndarray:
        """`(n_utterances, n_classes)`"""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]


def training_limits(features: np.ndarray) -> np.ndarray:
    """Each column's range, `(2, n_features)`, widened by a quarter since new speech strays."""
    low, high = features.min(axis=0), features.max(axis=0)
    return np.array([low - (high - low) / 4, high + (high - low) / 4])


def cross_validate(
    systems: Any,
    blocks: Blocks,
    labels: Any,
    splitter: Any,
    draws: int = 1,
    probabilities: bool = False,
) -> pd.DataFrame:
    """Return `file, speaker, truth, predicted, fold` and `score:<class>` for each tested row.

    `labels` names a column of `blocks.table`, or gives each row's class; "" leaves a row out.
    `systems`, `labels` and `splitter` may each be a dictionary of several. Every combination is
    then run, and named in the columns `system`, `task` and `protocol`.

    `probabilities` adds `p:<class>`, calibrated on held-out training speakers. A pipeline that ends
    in a regressor takes numbers as labels, where NaN leaves a row out, and has no scores.

    With several `draws`, the splitter is seeded anew for each, which the column `draw` numbers.
    Where it holds sentences out, `sentence` is a column too. Intervals allow for both.

    If a split has development rows, they fit all steps but the last, and its training rows fit the
    last. A last step whose `fit` takes `development` gets both, with a mask. Any step whose `fit`
    takes `speakers` gets those. A classifier with a method `details(X)` adds its columns.
    A split that leaves one class to learn from predicts the first class, and has no scores.

    A first step that `uses_context` is given every row, but the labels of those that fit it alone.
    """
    tables = []
    for job, found in _run(systems, blocks, labels, splitter, draws, probabilities):
        rows = found["row"]
        known = {
            "file": blocks.table["id"].to_numpy()[rows],
            "speaker": pd.Categorical(blocks.table["speaker"].to_numpy(str)[rows], job.tested),
            "truth": job.labels[rows],
        }
        if job.new_sentences:
            known["sentence"] = blocks.table["sentence"].to_numpy()[rows]
        made = {name: values for name, values in found.items() if name not in ("row", "chosen")}
        table = pd.DataFrame(job.names | known | made, rows)
        tables.append(table.assign(_run=job.run))
    if not tables:
        raise SynrefError("There is nothing to test: no system, task or labelled test utterance.")
    joined = pd.concat(tables).rename_axis("row").sort_values(["_run", "row"], kind="stable")
    if not isinstance(joined["speaker"].dtype, pd.CategoricalDtype):
        joined["speaker"] = joined["speaker"].astype("category")
    return joined.drop(columns="_run").reset_index(drop=True)


def chosen_features(systems: Any, blocks: Blocks, labels: Any, splitter: Any) -> pd.DataFrame:
    """What the selectors kept in `cross_validate`: `block` and `column`, for each `selection`."""
    tables = [
        pd.DataFrame(
            [name.rsplit(":", 1) for name in found["chosen"]], columns=["block", "column"]
        ).assign(**job.names, selection=min(job.splits))
        for job, found in _run(systems, blocks, labels, splitter)
    ]
    return pd.concat(tables, ignore_index=True).astype({"column": int})


def has_label(labels: Any) -> np.ndarray:
    return np.asarray(pd.notna(labels) & (np.asarray(labels, object) != ""))


def fit_system(system: Pipeline, blocks: Blocks, labels: Any) -> Pipeline:
    """Fit a copy of `system` on every row that has a label."""
    system, labels = clone(system), _as_targets(labels, system)
    speakers, seen = blocks.table["speaker"].to_numpy(str), has_label(labels)
    features, _ = _fit_front(system, blocks, labels, seen, np.zeros_like(seen))
    _fit(system[-1], features, labels[seen], speakers=speakers[seen])
    return system


def transform(system: Pipeline, blocks: Any) -> np.ndarray:
    """What a fitted system's last step is given."""
    features = blocks
    for _, step in system.steps[:-1]:
        features = step.transform(features)
    return np.asarray(features)


def class_scores(classifier: Any, features: Any) -> np.ndarray:
    """`(n_utterances, n_classes)`, from any fitted scikit-learn classifier."""
    for method in ("class_scores", "decision_function", "predict_proba"):
        if hasattr(classifier, method):
            scores = getattr(classifier, method)(features)
            return scores if scores.ndim == 2 else np.column_stack([-scores, scores])
    return 1.0 * (classifier.predict(features)[:, None] == classifier.classes_)


def predictions(model: Any, features: Any, sharpness: np.ndarray | None = None) -> cache.Arrays:
    """A fitted last step's `predicted` and `score:` columns, and with a `sharpness` its `p:`."""
    if is_regressor(model):
        return {"predicted": np.ravel(model.predict(features)).astype(float)}
    scores = class_scores(model, features)
    ours = isinstance(model, Classifier)
    made = {"predicted": model.classes_[scores.argmax(axis=1)] if ours else model.predict(features)}
    kinds = {"score": scores}
    if sharpness is not None:
        kinds["p"] = to_probabilities(_leads(model, features, scores, made["predicted"]), sharpness)
    for kind, values in kinds.items():
        made |= zip([f"{kind}:{name}" for name in model.classes_], values.T, strict=True)
    return made


def calibrate(
    system: Pipeline, blocks: Blocks, labels: Any, enough: float = np.inf, first: int = 0
) -> np.ndarray:
    """The sharpness for a `system` that was fitted on these labels, from speakers held out of them.

    A last step may keep such scores as `held_out_`. Otherwise the whole pipeline is fitted again
    without each third of the speakers in turn, from the `first`, until `enough` rows are scored.
    """
    labels, classes = _as_targets(labels, system), system[-1].classes_
    known = has_label(labels)
    if getattr(system[-1], "held_out_", None) is not None:
        scores, truth = system[-1].held_out_
        return fit_sharpness(leads(scores, scores.argmax(axis=1)), truth)
    speakers = blocks.table["speaker"].to_numpy(str)
    groups = np.unique(speakers[known], return_inverse=True)[1]
    thirds = np.full(len(labels), -1)
    thirds[known] = (groups if groups.any() else np.arange(len(groups)) // len(classes)) % 3
    behind, truth = np.empty((0, len(classes))), np.empty(0, int)
    for third in np.roll(range(3), -first):
        seen = known & (thirds != third)
        held_out = (thirds == third) & np.isin(labels, labels[seen])
        if len(truth) >= enough or not held_out.any() or len(set(labels[seen])) < 2:
            continue
        again = clone(system)
        fitted, others = _fit_front(again, blocks, labels, seen, held_out)
        model = _fit(again[-1], fitted, labels[seen], speakers=speakers[seen])
        found = _leads(model, others, class_scores(model, others), model.predict(others))
        whole = np.full((len(found), len(classes)), found.min())  # a class that was not learnt
        whole[:, np.searchsorted(classes, model.classes_)] = found
        behind = np.vstack([behind, whole])
        truth = np.append(truth, np.searchsorted(classes, labels[held_out]))
    return fit_sharpness(behind, truth)


def _leads(model: Any, features: Any, scores: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """`leads`, on a scale like that of log odds."""
    if hasattr(model, "log_odds"):
        scores = model.log_odds(features)
    elif not hasattr(model, "class_scores") and not hasattr(model, "decision_function"):
        scores = np.log(scores + 1e-3)
    return leads(scores, np.searchsorted(model.classes_, predicted))


def _as_targets(labels: Any, system: Pipeline) -> np.ndarray:
    given = pd.Series(labels, dtype=object).fillna("")
    if not is_regressor(system[-1]):
        return given.to_numpy(str)
    try:
        return given.mask(given == "").to_numpy(float)
    except ValueError as error:
        raise SynrefError(f"A regressor needs numbers as its labels: {error}.") from error


def _only(labels: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(rows, labels, np.nan if labels.dtype == float else "")


class _Protocol:
    """A splitter's splits of one table, for each draw."""

    def __init__(self, splitter: Splitter, table: pd.DataFrame, draws: int) -> None:
        splitters = [splitter, *(splitter.drawn_again(draw) for draw in range(1, draws))]
        self.draws = [list(one.split(table)) for one in splitters]
        splits = [split for one in self.draws for split in one]
        for training, test, development in splits:
            if (test & (training if development is None else training | development)).any():
                raise SynrefError(f"{splitter} tests utterances that it also learns from.")
        tested = np.any([split.test for split in splits], axis=0)
        self.tested = np.unique(table["speaker"].to_numpy(str)[tested])  # labelled or not
        said = pd.factorize(table.get("sentence", np.zeros(len(table))))[0]
        self.new_sentences = not any(np.isin(said[s.test], said[s.training]).any() for s in splits)


@dataclass
class _Job:
    """Splits that share their development rows, and so the fit of a pipeline's front."""

    run: int
    names: dict[str, Any]
    system: Pipeline
    blocks: Blocks
    labels: np.ndarray
    splits: dict[int, Split]  # by fold
    tested: np.ndarray  # the speakers whom the protocol tests
    new_sentences: bool
    calibrated: bool


def _run(
    systems: Any,
    blocks: Blocks,
    labels: Any,
    splitter: Any,
    draws: int = 1,
    calibrated: bool = False,
) -> list[tuple[_Job, cache.Arrays]]:
    jobs = list(_jobs(systems, blocks, labels, splitter, draws, calibrated))
    digests = {name: digest(blocks[name]) for name in {n for job in jobs for n in job.blocks}}
    table = digest(blocks.table.drop(columns="path", errors="ignore").to_csv())
    entries = []
    for job in jobs:
        data = [(name, digests[name]) for name in job.blocks], table, job.labels
        key = fingerprint(job.system, data=True), data, list(job.splits.items()), job.calibrated
        entries.append(cache.entry("predictions", key, _test))
    results = [cache.load(entry) for entry in entries]
    missing = [(job, entry) for job, entry, found in zip(jobs, entries, results) if found is None]  # noqa: B905
    fresh = iter(parallel_map(_test_and_store, missing, label="Cross-validation"))
    return [(job, found or next(fresh)) for job, found in zip(jobs, results, strict=True)]


def _jobs(
    systems: Any, blocks: Blocks, labels: Any, splitter: Any, draws: int, calibrated: bool
) -> Iterator[_Job]:
    def named(given: Any) -> list[tuple[Any, Any]]:
        return list(given.items()) if isinstance(given, Mapping) else [(None, given)]

    table = blocks.table
    protocols = [(name, _Protocol(one, table, draws)) for name, one in named(splitter)]
    for run, choice in enumerate(product(named(systems), protocols, named(labels))):
        (_, system), (_, protocol), (_, classes) = choice
        if not isinstance(system, Pipeline) or len(system) < 2:
            raise SynrefError('A system is a pipeline: `make_pipeline(Pick("baseline"), ...)`.')
        names = {axis: name for axis, (name, _) in zip(AXES, choice, strict=True) if name}
        classes = _as_targets(table[classes] if isinstance(classes, str) else classes, system)
        needed = blocks[block_names(system[0], blocks)]
        more = protocol.tested, protocol.new_sentences, calibrated and classes.dtype != float
        for draw, splits in enumerate(protocol.draws):
            named_draw = names | {"draw": draw} if draws > 1 else names
            for group in _by_development(splits, has_label(classes)):
                yield _Job(run, named_draw, clone(system), needed, classes, group, *more)


def _by_development(splits: list[Split], labelled: np.ndarray) -> list[dict[int, Split]]:
    groups: dict[Any, dict[int, Split]] = {}
    for fold, split in enumerate(splits, start=1):
        split = Split._make(None if mask is None else mask & labelled for mask in split)
        if split.test.any():
            shared = fold if split.development is None else split.development.tobytes()
            groups.setdefault(shared, {})[fold] = split
    return list(groups.values())


def _test_and_store(task: tuple[_Job, Any]) -> cache.Arrays:
    found = _test(task[0])
    cache.store(task[1], found)
    return found


def _test(job: _Job) -> cache.Arrays:
    system, blocks, labels = clone(job.system), job.blocks, job.labels
    speakers, first = blocks.table["speaker"].to_numpy(str), next(iter(job.splits.values()))
    seen = first.training if first.development is None else first.development
    develops = first.development is not None and has_fit_parameter(system[-1], "development")
    features, chosen = None, []
    if len(set(labels[seen])) > 1 or (develops and seen.any()):
        rest = np.any([s.training | s.test for s in job.splits.values()], axis=0) & ~seen
        fitted, others = _fit_front(system, blocks, labels, seen, rest)
        features = np.zeros((len(labels), *others.shape[1:]), np.result_type(fitted, others))
        features[seen], features[rest] = fitted, others
        del fitted, others
        chosen = _chosen(system)
    tables = []
    for fold, (training, test, development) in job.splits.items():
        made: dict[str, Any] = {"predicted": _guess(labels, training), "fold": fold}
        if job.calibrated:
            made |= {f"p:{name}": 0.0 for name in sorted(set(labels) - {""})}
        if features is None or len(set(labels[training])) < 2:
            made |= {f"p:{made['predicted']}": 1.0} if job.calibrated else {}
        else:
            rows = training | development if develops else training
            roles = {"development": development[rows]} if develops else {}  # type: ignore[index]
            model = clone(system[-1])
            _fit(model, features[rows], labels[rows], speakers=speakers[rows], **roles)
            sharpness = None
            if job.calibrated:
                whole = Pipeline([*system.steps[:-1], ("last", model)])
                learnt = _only(labels, training)
                sharpness = calibrate(whole, blocks, learnt, ENOUGH_TO_CALIBRATE, fold)
            made |= predictions(model, features[test], sharpness)
            made |= model.details(features[test]) if hasattr(model, "details") else {}
        tables.append(pd.DataFrame(made, np.flatnonzero(test)))
    joined = pd.concat(tables).reset_index(names="row")
    arrays = {name: np.array(column.tolist()) for name, column in joined.items()}
    return arrays | {"chosen": np.array(chosen, str)}


def _guess(labels: np.ndarray, training: np.ndarray) -> Any:
    """What is predicted where there is nothing to learn."""
    if labels.dtype != float:
        return min(set(labels) - {""})
    return labels[training].mean() if training.any() else np.nan


def _fit(step: Any, features: Any, labels: np.ndarray, **offered: np.ndarray) -> Any:
    taken = {name: value for name, value in offered.items() if has_fit_parameter(step, name)}
    return step.fit(features, labels, **taken)


def _fit_front(
    system: Pipeline, blocks: Blocks, labels: np.ndarray, seen: np.ndarray, rest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fit all steps but the last on the rows `seen`, and transform those and the `rest`."""
    speakers = blocks.table["speaker"].to_numpy(str)[seen]
    steps, fitted, others = [step for _, step in system.steps[:-1]], blocks[seen], blocks[rest]
    if getattr(steps[0], "uses_context", False):
        every = steps.pop(0).fit_transform(blocks, _only(labels, seen))
        fitted, others = every[seen], every[rest]
    for step in steps:
        fitted = _fit(step, fitted, labels[seen], speakers=speakers).transform(fitted)
        others = step.transform(others) if rest.any() else fitted[:0]
    return np.asarray(fitted), np.asarray(others)


def _chosen(system: Pipeline) -> list[str]:
    """The names that reach the last selector's output, if every step before it keeps names."""
    steps = [step for _, step in system.steps]
    last = max((i for i, step in enumerate(steps) if isinstance(step, SelectorMixin)), default=0)
    if not last or not all(hasattr(step, "get_feature_names_out") for step in steps[:last]):
        return []
    return [name for name in system[: last + 1].get_feature_names_out() if ":" in name]
