"""Evaluate a system on a labelled corpus, train it, and predict with it."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from synref_core import __version__, defaults
from synref_core.corpus import inputs
from synref_core.corpus.inputs import find_label, labelled, require_classes
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError
from synref_core.evaluation import metrics
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.intervals import FEWEST_SPEAKERS, Estimate
from synref_core.evaluation.splitters import SpeakerFolds
from synref_core.evaluation.validation import cross_validate, fit_system
from synref_core.references.voices import family
from synref_core.systems.model import Card, Model, load_model
from synref_core.systems.named import SYSTEMS, Setup

LOST_SHARE = 0.1  # of a class


@dataclass(repr=False)
class Evaluation:
    """The result of a cross-validation, for people and for programs."""

    system: str
    label: str
    setup: Setup
    predictions: pd.DataFrame  # file, speaker, truth, predicted, fold, recognised
    excluded: pd.DataFrame  # file, stage, reason
    warnings: list[str]

    @property
    def uar(self) -> Estimate:
        """Unweighted average recall in per cent, with an interval over speakers."""
        return metrics.uar(self.predictions)

    @property
    def confusion(self) -> pd.DataFrame:
        return metrics.confusion(self.predictions)

    @property
    def folds(self) -> list[list[str]]:
        """The speakers who are tested in each fold."""
        return [
            sorted(set(speakers)) for _, speakers in self.predictions.groupby("fold")["speaker"]
        ]

    def to_dict(self) -> dict[str, Any]:
        """Everything, in JSON's types."""
        uar, confusion = self.uar, self.confusion
        return {
            "uar": uar.value,
            "ci_low": uar.interval[0],
            "ci_high": uar.interval[1],
            "n": uar.n,
            "excluded": len(self.excluded),
            "recognised": int(self.predictions["recognised"].sum()),
            "chance": 100 / len(confusion),
            "warnings": self.warnings,
            "system": self.system,
            "label": self.label,
            "setup": self.setup.model_dump(mode="json"),
            "synref_version": __version__,
            "classes": confusion.index.tolist(),
            "confusion": confusion.to_numpy().tolist(),
            "folds": self.folds,
            "predictions": self.predictions.to_dict("records"),
            "exclusions": self.excluded.to_dict("records"),
        }

    def __repr__(self) -> str:
        uar, confusion, folds = self.uar, self.confusion, self.folds
        recall = (100 * confusion.to_numpy().diagonal() / confusion.sum(axis=1)).round(1)
        table = pd.concat([confusion, recall.rename("recall %")], axis=1).rename_axis(None)
        lines = [
            f"Unweighted average recall: {uar.value:.1f} % (95 % interval over speakers "
            f"{uar.interval[0]:.1f} to {uar.interval[1]:.1f}; chance {100 / len(confusion):.1f})",
            f"System `{self.system}`, label `{self.label}`: {uar.n} utterances by "
            f"{sum(map(len, folds))} speakers, {len(self.excluded)} left out",
            *([f"Voices: {', '.join(self.setup.voices)}"] if self.setup.voices else []),
            "\nTrue classes (rows) and predicted ones (columns)",
            table.to_string(),
            "\nSpeakers tested in each fold",
            *(
                textwrap.fill(f"{number}: {', '.join(names)}", 100, subsequent_indent="   ")
                for number, names in enumerate(folds, start=1)
            ),
            *(f"\n{textwrap.fill(f'Note: {warning}', 100)}" for warning in self.warnings),
        ]
        return "\n".join(lines)


@dataclass
class _Described:
    corpus: Corpus
    blocks: Blocks
    column: str
    setup: Setup
    offered: pd.Series  # the size of each class before any row failed in the system


def evaluate(
    corpus: inputs.Source,
    label: str,
    system: str = defaults.SYSTEM,
    *,
    folds: int = defaults.FOLDS,
    seed: int = 0,
    **options: Any,
) -> Evaluation:
    """Cross-validate `system` on the classes in `label`, with no speaker in two folds.

    `options` are `voices`, `warp`, `encoder`, `recogniser` and `max_excluded`.
    """
    if folds < 2:
        raise SynrefError(f"Cross-validation needs two folds or more, not {folds}.")
    found = _describe(corpus, label, system, **options)
    table = found.corpus.table
    splitter = SpeakerFolds(folds, seed)
    if not splitter.can_train(table, table[found.column]):
        raise SynrefError(
            f"With some speakers held out, only one class of `{found.column}` is left to train on. "
            "Each class needs recordings by two speakers or more."
        )
    made = cross_validate(SYSTEMS[system].pipeline, found.blocks, found.column, splitter)
    made = made[["file", "speaker", "truth", "predicted", "fold"]].astype({"speaker": str})
    made["recognised"] = inputs.recognised(table)
    warnings = _cautions(made, found.offered)
    return Evaluation(system, found.column, found.setup, made, found.corpus.excluded, warnings)


def train(
    corpus: inputs.Source, label: str, system: str = defaults.SYSTEM, **options: Any
) -> Model:
    """Fit `system` on every usable row. `options` are those of `evaluate`."""
    found = _describe(corpus, label, system, **options)
    table, voices = found.corpus.table, found.setup.voices
    card = Card(
        system=system,
        setup=found.setup,
        voice_versions={voice.id: voice.version for voice in family(voices)} if voices else {},
        label=found.column,
        classes=table.groupby(found.column).size().to_dict(),
        speakers=table["speaker"].nunique(),
        recognised=int(inputs.recognised(table).sum()),
    )
    return Model(card, fit_system(SYSTEMS[system].pipeline, found.blocks, table[found.column]))


def predict(
    model: Model | str | Path, corpus: inputs.Source, recogniser: str = defaults.RECOGNISER
) -> pd.DataFrame:
    """Return `file`, `predicted`, a `score:` column for each class, and `problem`.

    There is a row for each utterance, in the order given. One that cannot be used comes last, and
    has only its `problem`. A system that uses references adds `text` and `recognised`.
    """
    model = model if isinstance(model, Model) else load_model(model)
    model.require_voices()
    corpus = inputs.to_predict(corpus)
    needs_text = SYSTEMS[model.card.system].uses_references
    if needs_text:
        corpus = inputs.with_text(corpus, recogniser)
    batch = model.scores(corpus.table)
    table, classes = batch.table, model.pipeline.classes_
    scores = np.reshape(batch.values, (len(table), len(classes)))
    made = pd.DataFrame(scores, columns=[f"score:{name}" for name in classes])
    made.insert(0, "predicted", classes[scores.argmax(axis=1)])
    made.insert(0, "file", table["id"])
    if needs_text:
        made = made.assign(text=table["text"], recognised=inputs.recognised(table))
    made = made.assign(problem="").iloc[np.argsort(table.get("row", table.index))]
    failed = inputs.after(corpus, table, batch.excluded).excluded
    failed = pd.DataFrame({"file": failed["file"], "problem": failed["reason"]})
    return pd.concat([made, failed] if len(failed) else [made], ignore_index=True)


def _describe(
    source: inputs.Source,
    label: str,
    name: str,
    *,
    voices: str | Sequence[str] = defaults.VOICES,
    warp: str | None = None,
    encoder: str = defaults.ENCODER,
    recogniser: str = defaults.RECOGNISER,
    max_excluded: float = defaults.MAX_EXCLUDED,
) -> _Described:
    """Whatever can be refused is refused before the long work, and again after it."""
    if name not in SYSTEMS:
        raise SynrefError(f"No system {name}; there are {', '.join(SYSTEMS)}.")
    system, corpus = SYSTEMS[name], inputs.open_source(source)
    column = find_label(corpus.table, label)
    inputs.require_enough(corpus, 1)
    corpus = labelled(corpus, column)
    offered = corpus.table.groupby(column).size()

    def require_usable() -> None:
        inputs.require_enough(corpus, max_excluded)
        require_classes(corpus.table, column, list(offered.index))

    require_usable()
    named = tuple(voice.id for voice in family(voices)) if system.uses_references else ()
    setup = Setup(voices=named, warp=inputs.known_warp(warp), encoder=encoder)
    if system.uses_references:
        others = " or ".join(key for key, one in SYSTEMS.items() if not one.uses_references)
        corpus = inputs.with_text(corpus, recogniser, f"use a `--system` that needs none: {others}")
        require_usable()
    blocks = system.describe(corpus.table, setup)
    corpus = inputs.after(corpus, blocks.table, blocks.excluded)
    require_usable()
    inputs.report_excluded(corpus)
    return _Described(corpus, blocks, column, setup, offered)


def _cautions(predictions: pd.DataFrame, offered: pd.Series) -> list[str]:
    """What a reader of the score should know. `offered` is each class's size before failures."""
    found = []
    if (speakers := predictions["speaker"].nunique()) < FEWEST_SPEAKERS:
        found.append(f"With only {speakers} speakers, the interval cannot be relied on.")
    if count := predictions["recognised"].sum():
        found.append(f"The text was recognised automatically for {count} of the utterances.")
    for name, rows in predictions.groupby("truth"):
        if (lost := offered[name] - len(rows)) > LOST_SHARE * offered[name]:
            found.append(
                f"The system could not use {lost} of the {offered[name]} utterances of {name!r}. "
                "If those are the hard ones, the score is too high."
            )
        if rows["fold"].nunique() == 1:
            found.append(
                f"All speakers of {name!r} fell into one fold, so it was never learnt and its "
                "recall is 0. Use more folds, or another seed."
            )
    return found
