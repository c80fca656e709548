"""Score systems on a labelled corpus."""

import textwrap
from dataclasses import dataclass
from typing import Any

import pandas as pd

from synref_core import __version__, defaults
from synref_core.corpus import inputs
from synref_core.errors import SynrefError
from synref_core.evaluation import metrics
from synref_core.evaluation.intervals import FEWEST_SPEAKERS, Estimate
from synref_core.evaluation.splitters import SpeakerFolds
from synref_core.evaluation.validation import cross_validate
from synref_core.systems.named import SYSTEMS, Setup
from synref_core.systems.tasks import describe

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
    found = describe(corpus, label, system, **options)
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
