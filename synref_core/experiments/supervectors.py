"""LM09's experiments (Section 4.2): emotion detection with and without knowing the speaker."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from synref_core.cache import Arrays, cached, digest, versions
from synref_core.evaluation.detection import mean_eer, t_norm
from synref_core.evaluation.thirds import Split, rotations, sentence_thirds, speaker_thirds
from synref_core.parallel import spread
from synref_core.settings import Study
from synref_core.settings.prosody import Prosody
from synref_core.systems.detectors import detect, train_detectors
from synref_core.systems.prosodic import choose_on_held_out, normalised_scores
from synref_core.systems.prosodic_search import SUBSYSTEMS, Choice, FrontEnd, SvmInput, choose

TUNING_SPEAKERS = 8  # whose models stand for everyone's while parameters are chosen


@dataclass(frozen=True)
class Trials:
    """A row for each clip put to a set of detectors, and a column for each emotion."""

    emotions: np.ndarray
    files: np.ndarray
    speakers: np.ndarray  # who is resampled: the detectors' owner if they have one, else the clip's
    targets: np.ndarray
    scores: Mapping[str, np.ndarray]  # by system; NaN where there was nothing to train a detector


@dataclass(frozen=True)
class Outcome:
    trials: Mapping[str, Trials]  # by protocol
    choices: pd.DataFrame  # a row for each rotation


def labelled(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that have an emotion: none if the corpus lacks that column."""
    emotions = table.get("emotion", pd.Series("", table.index))
    return table[emotions.fillna("") != ""].reset_index(drop=True)


def one_hot(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted names, and a boolean column for each."""
    names, index = np.unique(np.asarray(labels, str), return_inverse=True)
    return names, index[:, None] == np.arange(len(names))


def speaker_independent(table: pd.DataFrame, clips: Sequence[np.ndarray], study: Study) -> Outcome:
    """Protocol `independent`, and as `mixtures` the supervector at each size of UBM."""
    emotions, targets = one_hot(table["emotion"])
    splits = rotations(speaker_thirds(table, study.seed))
    scores, choices = rotate(independent_rotation, splits, clips, targets, study.prosody)
    rows = (emotions, table["id"].to_numpy(), table["speaker"].to_numpy(), targets)
    sizes = {str(size): scores[str(size)] for size in sorted(study.prosody.mixtures)}
    return Outcome(
        {"independent": Trials(*rows, fused(scores)), "mixtures": Trials(*rows, sizes)}, choices
    )


def speaker_dependent(table: pd.DataFrame, clips: Sequence[np.ndarray], study: Study) -> Outcome:
    """A detector for each speaker and emotion, under five protocols.

    `dependent` is LM09's: all other clips are non-targets, and the T-norm's cohort is the one
    speaker's detectors. `same_speaker` tries the same detectors on their own speaker's clips only.
    `whole_cohort` and `whole_cohort_same_speaker` are those two with every detector in the cohort.
    `own_speech` both trains and tries detectors on their own speaker's clips only.
    """
    emotions, targets = one_hot(table["emotion"])
    speakers, owns = one_hot(table["speaker"])
    if len(speakers) > study.prosody.max_dependent_speakers:
        return Outcome({}, pd.DataFrame())
    splits = rotations(sentence_thirds(table, study.seed))
    scores, choices = rotate(_dependent_rotation, splits, clips, targets, owns, study.prosody)

    files = table["id"].to_numpy()
    own = (emotions, files, table["speaker"].to_numpy(), targets)
    cells = _rows(_cells(targets, owns))
    everyone = (emotions, files.repeat(len(speakers)), np.tile(speakers, len(files)), cells)
    trials = {"own_speech": Trials(*own, fused({s: scores[f"own {s}"] for s in SUBSYSTEMS}))}
    for paper, control, cohort in [
        ("dependent", "same_speaker", (2,)),
        ("whole_cohort", "whole_cohort_same_speaker", (1, 2)),
    ]:
        normed = fused({system: t_norm(scores[system], cohort) for system in SUBSYSTEMS})
        trials[paper] = Trials(*everyone, {s: _rows(values) for s, values in normed.items()})
        trials[control] = Trials(*own, {s: values[owns] for s, values in normed.items()})
    return Outcome(trials, choices)


def fused(scores: Arrays) -> Arrays:
    """The two subsystems' T-normed scores, and their sum."""
    parts = {name: scores[name] for name in SUBSYSTEMS}
    return {**parts, "fusion": parts["baseline"] + parts["supervector"]}


def rotate(
    work: Callable[..., Arrays], splits: list[Split], *shared: Any
) -> tuple[Arrays, pd.DataFrame]:
    """Run `work(split, *shared)` on each split, cached, and pool its scores in the clips' order.

    Also returns each rotation's `choice`, if `work` gives one.
    """
    key = digest(work.__name__, shared, versions("scikit-learn"))
    results = spread(_cached_rotation, splits, work, key, *shared, label="Detectors")
    choices = [result.pop("choice") for result in results if "choice" in result]
    order = np.argsort(np.concatenate([np.flatnonzero(split.test) for split in splits]))
    pooled = {name: np.concatenate([part[name] for part in results])[order] for name in results[0]}
    return pooled, pd.DataFrame(choices, columns=Choice._fields)


def _cached_rotation(split: Split, work: Callable[..., Arrays], key: str, *shared: Any) -> Arrays:
    return cached("detectors", (key, split), lambda: work(split, *shared))


def independent_rotation(
    split: Split, clips: Sequence[np.ndarray], targets: np.ndarray, settings: Prosody
) -> Arrays:
    """Test scores of each subsystem, and of the supervector at each size of UBM."""
    front_end = FrontEnd(clips, split.development, settings)
    choice = choose_on_held_out(front_end, targets, split.training, split.development)
    inputs = {name: front_end.svm_input(name, choice) for name in SUBSYSTEMS}
    for size in settings.mixtures:
        inputs[str(size)] = front_end.svm_input("supervector", choice._replace(mixtures=size))
    scores = {
        name: normalised_scores(svm_input, targets, split.training, split.test)
        for name, svm_input in inputs.items()
    }
    return {"choice": np.array(choice), **scores}


def _dependent_rotation(
    split: Split,
    clips: Sequence[np.ndarray],
    targets: np.ndarray,
    owns: np.ndarray,
    settings: Prosody,
) -> Arrays:
    def raw_scores(svm_input: SvmInput, cells: np.ndarray, scored: np.ndarray) -> np.ndarray:
        features, c, standardise = svm_input
        columns = cells.reshape(len(cells), -1)[split.training]
        detectors = train_detectors(features[split.training], columns, c, standardise)
        return detect(detectors, features[scored]).reshape(cells[scored].shape)

    def error(svm_input: SvmInput) -> float:
        scores = t_norm(raw_scores(svm_input, few, split.development))
        return mean_eer(_rows(scores), _rows(few[split.development]))

    cells = _cells(targets, owns)
    few = cells[:, :: -(-owns.shape[1] // TUNING_SPEAKERS)]
    front_end = FrontEnd(clips, split.development, settings)
    choice = choose(front_end, error)
    result = {"choice": np.array(choice)}
    for name in SUBSYSTEMS:
        svm_input, own_scores = front_end.svm_input(name, choice), np.empty(targets.shape)
        for own in owns.T:
            training, test = own & split.training, own & split.test
            own_scores[test] = normalised_scores(svm_input, targets, training, test)
        result[name] = raw_scores(svm_input, cells, split.test)
        result[f"own {name}"] = own_scores[split.test]
    return result


def _cells(targets: np.ndarray, owns: np.ndarray) -> np.ndarray:
    """Which clips are each detector's targets, `(n_clips, n_speakers, n_emotions)`."""
    return owns[:, :, None] & targets[:, None, :]


def _rows(by_speaker: np.ndarray) -> np.ndarray:
    """A row for each clip and speaker."""
    return by_speaker.reshape(-1, by_speaker.shape[-1])
