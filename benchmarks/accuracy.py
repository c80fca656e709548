"""The figures of docs/models.md: `python -m benchmarks.accuracy STUDY SYSTEM [CLIPS]`.

Speakers are dealt into five folds, and no test speaker is trained on. CLIPS keeps that many of
each speaker and emotion.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.metrics import balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from synref_core.corpus.load import load_corpus
from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.evaluation.calibration import calibration_error
from synref_core.evaluation.splitters import SpeakerFolds
from synref_core.evaluation.validation import cross_validate, fit_system, transform
from synref_core.paths import data_folder
from synref_core.settings import load_study
from synref_core.systems.named import SYSTEMS, Setup, pipeline_for

FOLDS = SpeakerFolds(5, seed=0)


def classify(system: str, blocks: Blocks, normalise: str | None, labels: object) -> str:
    pipeline = pipeline_for(system, Setup.model_validate({"normalise": normalise}))
    found = cross_validate(pipeline, blocks, labels, FOLDS, probabilities=True)
    right = found["truth"] == found["predicted"]
    error = calibration_error(found.filter(like="p:").max(axis=1), right)
    return f"UAR {100 * right.groupby(found['truth']).mean().mean():.1f}, ECE {error:.3f}"


def enrolment(system: str, blocks: Blocks, sizes: tuple[int, ...] = (0, 1, 2, 3, 6)) -> None:
    """Every size is scored on the same clips: those that the largest does not enrol."""
    table = blocks.table
    neutral = table[table["emotion"] == "neutral"].sample(frac=1, random_state=0)
    turn = neutral.groupby("speaker").cumcount().reindex(table.index)
    labels = table["emotion"].mask(turn < max(sizes), "")
    for size in sizes:
        marked = blocks.with_columns(enrol=turn < size)
        print(
            f"{size} enrolment clips:",
            classify(system, marked, "neutral" if size else None, labels),
        )


def awkward_speakers(system: str, blocks: Blocks) -> None:
    """Each test speaker's clips are dealt into groups, and each group is taken for a speaker."""
    table = blocks.table.sample(frac=1, random_state=0)
    turn, emotion = table.groupby("speaker").cumcount(), table["emotion"]
    stray = table.groupby(["speaker", "emotion"]).cumcount() % 10 == 0
    names = np.unique(emotion)
    groups = {f"{size} clips": turn // size for size in (1, 3, 10, 30)}
    groups["one emotion"] = emotion
    groups["nearly one emotion"] = emotion.mask(
        stray, emotion.map(dict(zip(names, np.roll(names, 1), strict=True)))
    )
    pipeline, made = pipeline_for(system, Setup(normalise="speaker")), {}
    for training, test, _ in FOLDS.split(blocks.table):
        fitted = fit_system(pipeline, blocks[training], blocks.table["emotion"][training])
        for name, group in groups.items():
            who = (table["speaker"] + " " + group.astype(str)).sort_index()[test].to_numpy()
            rows = transform(fitted, blocks[test].with_columns(speaker=who))
            made.setdefault(name, np.empty(len(table), object))[test] = fitted[-1].predict(rows)
    for name, predicted in made.items():
        print(
            f"{name}: UAR {100 * balanced_accuracy_score(blocks.table['emotion'], predicted):.1f}"
        )


def ratings(system: str, blocks: Blocks, normalise: str | None = None) -> None:
    """Ridge is given the penalty that scores best on the test speakers, which favours it."""

    def ccc(found: pd.DataFrame) -> float:
        a, b = found["truth"].to_numpy(), found["predicted"].to_numpy()
        return 1 - np.mean((a - b) ** 2) / (a.var() + b.var() + (a.mean() - b.mean()) ** 2)

    ours = pipeline_for(system, Setup.model_validate({"normalise": normalise}), numeric=True)
    for rating in ("arousal", "valence"):
        print(f"{rating}: CCC {ccc(cross_validate(ours, blocks, rating, FOLDS)):.3f}")
        if system == "baseline":
            # Unclipped, a few wild values in new speech take the ridge's CCC below 0.1.
            clipped = FunctionTransformer(np.clip, kw_args={"a_min": -3, "a_max": 3})
            ridges = {
                alpha: make_pipeline(Pick("baseline"), StandardScaler(), clipped, Ridge(alpha))
                for alpha in (1e3, 3e3, 1e4)
            }
            found = cross_validate(ridges, blocks, rating, FOLDS).groupby("system")
            print("  ridge on ComParE:", {alpha: f"{ccc(rows):.3f}" for alpha, rows in found})


def main(study: str, system: str, clips: str = "") -> None:
    settings = load_study(study)
    table = load_corpus(settings.corpus, data_folder()).table
    if clips:
        table = (
            table.sample(frac=1, random_state=0).groupby(["speaker", "emotion"]).head(int(clips))
        )
        table = table.sort_values("id", ignore_index=True)
    blocks = SYSTEMS[system].describe(table, Setup(voices=settings.references.voices))
    for normalise in (None, "speaker"):
        print(f"normalise {normalise}:", classify(system, blocks, normalise, "emotion"))
        ratings(system, blocks, normalise)
    enrolment(system, blocks)
    awkward_speakers(system, blocks)


if __name__ == "__main__":
    main(*sys.argv[1:])
