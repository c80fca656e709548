"""LB19's protocol (VI): select on development speakers, then leave out each other speaker."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.analysis.regions import Task, assign_regions, task_labels
from synref_core.corpus.utterance import Batch
from synref_core.evaluation.classifier import BalancedSVM
from synref_core.evaluation.protocol import held_out, sentence_folds, split_speakers
from synref_core.evaluation.selection import TwoStepSelector
from synref_core.features.extract import stack_blocks
from synref_core.parallel import spread
from synref_core.settings import Study
from synref_core.settings.method import Regions

Name = TypeVar("Name", bound=Hashable)


@dataclass(frozen=True)
class Trial:
    """One system on one task."""

    task: Task
    blocks: tuple[str, ...]
    new_sentences: bool = False  # also keep the test sentences out of selection and training
    borders: Regions | None = None  # the study's, if not given


@dataclass
class Outcome:
    predictions: pd.DataFrame  # file, speaker, truth, predicted
    selected: pd.DataFrame  # block, column and sentence fold of each selected feature


class Bench:
    """A corpus's features, on which trials run in parallel and through the cache."""

    def __init__(self, features: Batch[cache.Arrays], study: Study) -> None:
        self.table = features.table
        self.study = study
        self.development = split_speakers(self.table, study.protocol, study.seed)
        self.blocks: cache.Arrays = {}
        self._digests: dict[str, str] = {}
        for name, matrix in stack_blocks(features.values).items():
            self.add_block(name, matrix)
        features.values.clear()  # the rows would double the memory that the blocks take
        sentences = self.table["sentence"].where(self.table["sentence"].duplicated(keep=False), "")
        self.add_block("sentence", pd.get_dummies(sentences).to_numpy(np.float32))

    def describe(self) -> dict[str, int]:
        speakers = self.table["speaker"]
        return {
            "development_speakers": speakers[self.development].nunique(),
            "test_speakers": speakers[~self.development].nunique(),
        }

    def is_development(self, table: pd.DataFrame) -> np.ndarray:
        return table["speaker"].isin(self.table["speaker"][self.development]).to_numpy()

    def add_block(self, name: str, matrix: np.ndarray) -> None:
        self.blocks[name] = matrix
        self._digests[name] = cache.digest(matrix)

    def labels(self, task: Task, borders: Regions | None = None) -> np.ndarray:
        return task_labels(assign_regions(self.table, borders or self.study.regions), task)

    def class_sizes(self, task: Task, borders: Regions | None = None) -> list[int]:
        regions = assign_regions(self.table, borders or self.study.regions)
        return [int(np.isin(regions, side).sum()) for side in task]

    def can_run(self, task: Task, borders: Regions | None = None) -> bool:
        """LB19's rule of 50, and each class must reach the development and two other speakers."""
        if min(self.class_sizes(task, borders)) < self.study.protocol.min_class_size:
            return False
        rows = self.table.assign(label=self.labels(task, borders), development=self.development)
        spoken_by = rows[rows["label"] != ""].groupby(["development", "label"])["speaker"].nunique()
        return len(spoken_by) == 4 and spoken_by[False].min() >= 2

    def run(self, trials: Mapping[Name, Trial]) -> dict[Name, Outcome]:
        """Trials that hold out sentences are left out if the corpus has too few for that."""
        if self.table["sentence"].nunique() < self.study.protocol.sentence_folds:
            trials = {name: trial for name, trial in trials.items() if not trial.new_sentences}
        jobs = [self._job(trial) for trial in trials.values()]
        results = spread(_run_job, jobs, label="Selection and SVMs")
        return {
            name: self._outcome(trial, result)
            for (name, trial), result in zip(trials.items(), results, strict=True)
        }

    def _job(self, trial: Trial) -> "_Job":
        study = self.study
        folds = sentence_folds(self.table, study.protocol.sentence_folds, study.seed)
        return _Job(
            [self.blocks[name] for name in trial.blocks],
            [self._digests[name] for name in trial.blocks],
            self.labels(trial.task, trial.borders),
            self.table["speaker"].to_numpy(str),
            self.development,
            folds if trial.new_sentences else None,
            study.selection.model_dump() | {"c": study.protocol.svm_c},
            study.seed,
        )

    def _outcome(self, trial: Trial, result: cache.Arrays) -> Outcome:
        truth = self.labels(trial.task, trial.borders)
        speakers = self.table["speaker"].mask(self.development).astype("category")
        predictions = pd.DataFrame(
            {"file": self.table["id"], "speaker": speakers, "truth": truth}
        ).assign(predicted=result["predicted"])
        widths = [self.blocks[name].shape[1] for name in trial.blocks]
        fold, place = result["selected"].T
        selected = {
            "block": np.repeat(trial.blocks, widths)[place],
            "column": np.concatenate([np.arange(width) for width in widths])[place],
            "fold": fold,
        }
        return Outcome(predictions[(truth != "") & ~self.development], pd.DataFrame(selected))


@dataclass
class _Job:
    blocks: list[np.ndarray]
    digests: list[str]
    labels: np.ndarray  # "" outside the task
    speakers: np.ndarray
    development: np.ndarray
    sentence_folds: np.ndarray | None
    selection: dict
    seed: int


def _run_job(job: _Job) -> cache.Arrays:
    _blocks, *key = vars(job).values()
    libraries = cache.versions("scikit-learn", "imbalanced-learn")
    return cache.cached("trials", (key, libraries), lambda: _select_and_test(job))


def _select_and_test(job: _Job) -> cache.Arrays:
    in_task = job.labels != ""
    features = np.hstack([block[in_task] for block in job.blocks])
    labels, speakers = job.labels[in_task], job.speakers[in_task]
    development = job.development[in_task]
    everything = np.ones(len(labels), bool)
    by_sentence = (
        [(everything, everything)]
        if job.sentence_folds is None
        else held_out(job.sentence_folds[in_task])
    )
    predicted = np.full_like(labels, np.unique(labels)[0])  # stands if a fold cannot be trained
    selected = []
    for fold, (seen, tested) in enumerate(by_sentence):
        rows = development & seen
        if len(set(labels[rows])) < 2:
            continue
        selector = TwoStepSelector(**job.selection).fit(
            features[rows], labels[rows], speakers[rows]
        )
        selected += [(fold, column) for column in selector.selected_]
        chosen = features[:, selector.selected_]
        for speaker in np.unique(speakers[~development & tested]):
            train, test = (
                ~development & seen & (speakers != speaker),
                tested & (speakers == speaker),
            )
            if len(set(labels[train])) == 2:
                svm = BalancedSVM(job.selection["c"], job.seed).fit(chosen[train], labels[train])
                predicted[test] = svm.predict(chosen[test])
    all_rows = job.labels.copy()
    all_rows[in_task] = predicted
    return {"predicted": all_rows, "selected": np.array(selected, int).reshape(-1, 2)}
