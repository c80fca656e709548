"""What `evaluate` returns, for people and for programs."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from synref_core import __version__
from synref_core.errors import SynrefError
from synref_core.evaluation import metrics
from synref_core.evaluation.intervals import Estimate, first_of_draws
from synref_core.report.tables import as_text
from synref_core.systems.named import Setup

NEW_SENTENCES = "sentences held out"
_UNKNOWN = "(not given)"
_FEWEST_IN_GROUP = 3  # speakers, for an interval: two may agree by luck


class _Concordance(Estimate):
    """It prints with three decimals, where the one that suits a percentage would hide it."""

    def __format__(self, spec: str) -> str:
        return super().__format__(spec or "z.3f")


def measure(predictions: pd.DataFrame, numeric: bool) -> Estimate:
    return metrics.ccc(predictions) if numeric else metrics.uar(predictions)


@dataclass(repr=False)
class Evaluation:
    """One system's result."""

    system: str
    label: str
    numeric: bool
    setup: Setup
    protocol: str  # in words
    speaker_independent: bool  # no audio of a test speaker was learnt from or normalised on
    predictions: pd.DataFrame  # file, speaker, truth, predicted, fold, recognised, start, end, p:
    table: pd.DataFrame  # the corpus's row for each of those
    draws: list[pd.DataFrame]  # the predictions on each draw of the folds, in the same order
    sentences_held_out: Estimate | None  # where the sentence alone predicts the label
    by: dict[str, str]  # the columns whose groups are scored, by the names that users know
    unshared_classes: dict[str, list[str]]  # those that only the `training` or `test` side has
    excluded: pd.DataFrame  # file, stage, reason
    warnings: list[str]

    def __post_init__(self) -> None:
        self.sentences_held_out = self.sentences_held_out and self.legible(self.sentences_held_out)

    def legible(self, estimate: Estimate) -> Estimate:
        """The same estimate, which prints with this result's digits."""
        values = {field.name: getattr(estimate, field.name) for field in fields(estimate)}
        return _Concordance(**values) if self.numeric else estimate

    @property
    def metric(self) -> str:
        return "ccc" if self.numeric else "uar"

    @property
    def digits(self) -> int:
        return 3 if self.numeric else 1

    @cached_property
    def score(self) -> Estimate:
        """`uar` or `ccc`, whichever suits the label."""
        return self.legible(first_of_draws([measure(one, self.numeric) for one in self.draws]))

    @property
    def uar(self) -> Estimate:
        """Unweighted average recall in per cent, with an interval over speakers and folds."""
        self._require(numeric=False)
        return self.score

    @property
    def ccc(self) -> Estimate:
        """The concordance correlation with the ratings, with such an interval."""
        self._require(numeric=True)
        return self.score

    @cached_property
    def confusion(self) -> pd.DataFrame:
        self._require(numeric=False)
        return metrics.confusion(self.predictions)

    @property
    def chance(self) -> float:
        return 0 if self.numeric else 100 / self.predictions["truth"].nunique()

    @property
    def folds(self) -> list[list[str]]:
        """The speakers who are tested in each fold."""
        return [
            sorted(set(speakers)) for _, speakers in self.predictions.groupby("fold")["speaker"]
        ]

    @cached_property
    def groups(self) -> dict[str, pd.DataFrame]:
        """For each column of `by`, its groups' sizes and scores."""
        return {name: self._scores_by(column).rename_axis(name) for name, column in self.by.items()}

    @property
    def worst_errors(self) -> pd.DataFrame:
        """The wrong `predictions`: the surest first, or those furthest from their ratings."""
        wrong = self.predictions[self.predictions["truth"] != self.predictions["predicted"]]
        if self.numeric:
            return wrong.iloc[np.argsort(-abs(wrong["truth"] - wrong["predicted"]), kind="stable")]
        rows = wrong.to_dict("records")
        doubts = [row[f"p:{row['truth']}"] - row[f"p:{row['predicted']}"] for row in rows]
        return wrong.iloc[np.argsort(doubts, kind="stable")]

    @property
    def size(self) -> str:
        speakers = self.predictions["speaker"].nunique()
        people = f"{speakers} speaker{'s' * (speakers > 1)}"
        return f"{len(self.table)} utterances by {people}, {len(self.excluded)} left out"

    def to_dict(self) -> dict[str, Any]:
        """Everything, in JSON's types."""
        found = {
            **_numbers(self.metric, self.score),
            "n": len(self.predictions),
            "excluded": len(self.excluded),
            "recognised": int(self.predictions["recognised"].sum()),
            "chance": self.chance,
            "warnings": self.warnings,
            "system": self.system,
            "label": self.label,
            "protocol": self.protocol,
            "speaker_independent": self.speaker_independent,
            "setup": self.setup.model_dump(mode="json"),
            "synref_version": __version__,
            "draws": [measure(one, self.numeric).value for one in self.draws],
            "sentences_held_out": self.sentences_held_out
            and _numbers(self.metric, self.sentences_held_out),
            "groups": {
                column: {
                    name: _numbers(self.metric, score) | {"n": n, "speakers": speakers}
                    for name, n, speakers, score in table.itertuples()
                }
                for column, table in self.groups.items()
            },
        }
        if not self.numeric:
            found["classes"] = self.confusion.index.tolist()
            found["unshared_classes"] = self.unshared_classes
            found["confusion"] = self.confusion.to_numpy().tolist()
        return found | {
            "folds": self.folds,
            "predictions": self.predictions.replace(np.nan, None).to_dict("records"),
            "exclusions": self.excluded.to_dict("records"),
        }

    def __repr__(self) -> str:
        spec, (low, high) = f"z.{self.digits}f", self.score.interval
        over = "speakers and folds" if len(self.draws) > 1 else "speakers"
        interval = f"95 % interval over {over} {low:{spec}} to {high:{spec}}"
        interval = "no interval" if np.isnan(low) else interval
        lines = [
            f"Concordance correlation (CCC): {self.score.value:{spec}} ({interval})"
            if self.numeric
            else f"Unweighted average recall: {self.score.value:{spec}} % "
            f"({interval}; chance {self.chance:.1f})"
        ]
        if self.sentences_held_out:
            lines.append(f"With {NEW_SENTENCES}: {self.sentences_held_out:{spec}}")
        lines += [
            f"System `{self.system}`, label `{self.label}`: {self.size}",
            _fill(self.protocol),
        ]
        if self.setup.voices:
            lines.append(f"Voices: {', '.join(self.setup.voices)}")
        if not self.numeric:
            counts = self.confusion
            recall = (100 * counts.to_numpy().diagonal() / counts.sum(axis=1)).round(1)
            table = pd.concat([counts, recall.rename("recall %")], axis=1).rename_axis(None)
            lines += ["\nTrue classes (rows) and predicted ones (columns)", table.to_string()]
        lines += _shown(self.groups.values(), self.digits)
        lines.append("\nSpeakers tested in each fold")
        lines += [_fill(f"{n}: {', '.join(names)}") for n, names in enumerate(self.folds, start=1)]
        return "\n".join(lines + _notes(self.warnings))

    def _require(self, numeric: bool) -> None:
        if numeric != self.numeric:
            kind = "ratings" if self.numeric else "classes"
            raise SynrefError(f"`{self.label}` was scored as {kind}, so use `{self.metric}`.")

    def _score_of(self, rows: pd.Index) -> Estimate:
        if self.table["speaker"][rows].nunique() < _FEWEST_IN_GROUP:
            value = measure(self.predictions.loc[rows], self.numeric).value
            return Estimate.exact(value, len(rows))
        return first_of_draws([measure(one.loc[rows], self.numeric) for one in self.draws])

    def _scores_by(self, column: str) -> pd.DataFrame:
        names = self.table[column].astype("string").fillna("").replace("", _UNKNOWN)
        names = names.str.removesuffix(".0") if self.table[column].dtype == float else names
        cells = {
            name: (len(rows), rows.nunique(), self.legible(self._score_of(rows.index)))
            for name, rows in self.table["speaker"].groupby(names)
        }
        table = pd.DataFrame.from_dict(cells, "index", columns=["n", "speakers", self.metric])
        order = np.argsort(pd.to_numeric(table.index, errors="coerce").to_numpy(), kind="stable")
        return table.iloc[order]


@dataclass(repr=False)
class Comparison:
    """Several systems' results on the same utterances and folds."""

    systems: dict[str, Evaluation]

    def __getitem__(self, name: str) -> Evaluation:
        return self.systems[name]

    @property
    def first(self) -> Evaluation:
        return next(iter(self.systems.values()))

    @property
    def scores(self) -> pd.DataFrame:
        """Estimates, with a row for each system."""
        rows = {
            name: {one.metric: one.score, NEW_SENTENCES: one.sentences_held_out}
            for name, one in self.systems.items()
        }
        return pd.DataFrame.from_dict(rows, "index").dropna(axis=1).rename_axis("system")

    @property
    def differences(self) -> pd.DataFrame:
        """Each `system` less each one before it, `over`. The intervals are paired."""
        scores = self.scores.rename(columns={self.first.metric: "difference"})
        pairs = [(later, earlier) for earlier, later in combinations(scores.index, 2)]
        rows = [
            metrics.gain(scores, over).loc[name].map(self.first.legible) for name, over in pairs
        ]
        return pd.DataFrame(rows, pd.MultiIndex.from_tuples(pairs, names=["system", "over"]))

    @property
    def groups(self) -> dict[str, pd.DataFrame]:
        """As a system's own, with a column of scores for each system."""
        found = {}
        for column, table in self.first.groups.items():
            scores = {name: one.groups[column][one.metric] for name, one in self.systems.items()}
            found[column] = pd.concat([table[["n", "speakers"]], pd.DataFrame(scores)], axis=1)
        return found

    @property
    def predictions(self) -> pd.DataFrame:
        tables = [one.predictions.assign(system=name) for name, one in self.systems.items()]
        return pd.concat(tables, ignore_index=True)

    @property
    def excluded(self) -> pd.DataFrame:
        return self.first.excluded

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(note for one in self.systems.values() for note in one.warnings))

    def to_dict(self) -> dict[str, Any]:
        differences = []
        for (name, over), row in self.differences.iterrows():
            held_out = row.get(NEW_SENTENCES)
            differences.append(
                {"system": name, "over": over, **_numbers("difference", row["difference"])}
                | {"sentences_held_out": held_out and _numbers("difference", held_out)}
            )
        return {
            "systems": {name: one.to_dict() for name, one in self.systems.items()},
            "differences": differences,
            "warnings": self.warnings,
        }

    def __repr__(self) -> str:
        first = self.first
        lines = [
            "Concordance correlation (CCC), with 95 % intervals"
            if first.numeric
            else f"Unweighted average recall in %, with 95 % intervals (chance {first.chance:.1f})",
            f"Label `{first.label}`: {first.size}",
            _fill(first.protocol),
            *_shown([self.scores, self.differences, *self.groups.values()], first.digits),
        ]
        return "\n".join(lines + _notes(self.warnings))


def _numbers(name: str, estimate: Estimate) -> dict[str, float | None]:
    values = zip((name, "ci_low", "ci_high"), (estimate.value, *estimate.interval), strict=True)
    return {key: None if np.isnan(value) else value for key, value in values}


def for_people(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    spare = ["speakers"] if table.index.name == "speaker" else []
    shown = table.drop(columns=spare).rename(columns={"uar": "UAR", "ccc": "CCC"})
    return as_text(shown, digits)


def _shown(tables: Iterable[pd.DataFrame], digits: int) -> list[str]:
    return [f"\n{for_people(table, digits).to_string(index=False)}" for table in tables]


def _fill(text: str) -> str:
    return textwrap.fill(text, 100, subsequent_indent="   ")


def _notes(warnings: list[str]) -> list[str]:
    return [f"\n{textwrap.fill(f'Note: {warning}', 100)}" for warning in warnings]
