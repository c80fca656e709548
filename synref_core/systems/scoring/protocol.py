"""The splitter that the options ask for, how often it is drawn, and what to beware of in it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from synref_core.corpus import inputs
from synref_core.corpus.screening import sentences
from synref_core.errors import SynrefError
from synref_core.evaluation.intervals import Estimate
from synref_core.evaluation.splitters import GivenSplit, HeldOut, SpeakerFolds, Splitter
from synref_core.evaluation.validation import has_label
from synref_core.systems.scoring.results import measure
from synref_core.systems.scoring.sides import SIDE

SENTENCE = "sentence"
TELLING = 0.05  # of the way from chance to a perfect score, if the sentence alone gets there
_DRAWS = {1000: 5, 5000: 3, np.inf: 2}  # by the most utterances; in a large corpus, fits cost most
_SLOW_TO_FIT = {"baseline", "whitening", "supervector"}  # whose fits cost most at any size


@dataclass
class Protocol:
    table: pd.DataFrame
    label: str
    numeric: bool
    folds: int
    seed: int
    held_out: list[str]  # columns

    @property
    def splitter(self) -> Splitter:
        drawn = SIDE not in self.table
        first: Splitter = SpeakerFolds(self.folds, self.seed) if drawn else GivenSplit(SIDE)
        label = None if self.numeric else self.label
        columns = [name for name in self.held_out if not (drawn and name == "speaker")]
        return reduce(Splitter.__and__, (HeldOut(one, label, self.seed) for one in columns), first)

    def can_train(self, splitter: Splitter | None = None) -> bool:
        labels = self.table[self.label].astype(object).fillna("")
        return (splitter or self.splitter).can_train(self.table, labels)

    def further_draws(self, draws: int) -> list[Splitter]:
        """The splitter with other luck; none if that changes nothing, as in a given split."""
        first = self.splitter
        others = [first.drawn_again(draw) for draw in range(1, draws)]
        outcomes = {
            frozenset(split.test.tobytes() for split in one.split(self.table))
            for one in (first, *others)
        }
        return list(filter(self.can_train, others)) if len(outcomes) > 1 else []

    def never_learnt(self) -> list[str]:
        """The classes that no model was trained on when it met them."""
        if self.numeric:
            return []
        labels, tested, learnt = self.table[self.label], set(), set()
        for training, test, _ in self.splitter.split(self.table):
            tested |= set(labels[test])
            learnt |= set(labels[test]) & set(labels[training])
        return sorted(tested - learnt - {""})

    def sentence_alone(self) -> Estimate | None:
        """The score of a guess from the sentence and no audio, if that is clearly above chance."""
        known, guesses = has_label(self.table[self.label]), []
        rows = self.table[["speaker", SENTENCE]].assign(truth=self.table[self.label])
        for training, test, _ in self.splitter.split(self.table):
            seen, tested = rows[training & known], rows[test & known]
            if self.numeric:
                usual, otherwise = seen.groupby(SENTENCE)["truth"].mean(), rows["truth"].mean()
            else:
                shares = pd.crosstab(seen[SENTENCE], seen["truth"], normalize="columns")
                usual, otherwise = shares.idxmax(axis=1), rows["truth"][known].min()
            guesses.append(tested.assign(predicted=tested[SENTENCE].map(usual).fillna(otherwise)))
        made = pd.concat(guesses).drop(columns=SENTENCE)
        found = measure(made, self.numeric)
        chance, best = (0, 1) if self.numeric else (100 / made["truth"].nunique(), 100)
        least = max(TELLING * (best - chance), np.nan_to_num(found.error))
        return found if found.value - chance > least else None


def default_draws(n_utterances: int, systems: Iterable[str | None]) -> int:
    size = np.inf if _SLOW_TO_FIT & set(systems) else n_utterances
    return next(draws for most, draws in _DRAWS.items() if size <= most)


def group_column(table: pd.DataFrame, name: str) -> str:
    """The table's name for a column to hold out, or to score by."""
    plain = name.strip().lower()
    if plain == SENTENCE and f"manifest_{SENTENCE}" in table:
        return f"manifest_{SENTENCE}"
    if plain in ("text", "transcript", SENTENCE):
        if not _said(table).any():
            raise SynrefError(f"The corpus has no `{name}`.")
        return SENTENCE
    if plain in ("speaker", "channel", "file") and plain in table:
        return plain
    return inputs.find_label(table.drop(columns=SIDE, errors="ignore"), name)


def with_sentences(table: pd.DataFrame) -> pd.DataFrame:
    """A clip whose words are not known counts as a sentence of its own."""
    said = _said(table)
    return table.assign(**{SENTENCE: said.mask(said == "", "clip: " + table["id"])})


def _said(table: pd.DataFrame) -> pd.Series:
    """The words; or else what the manifest calls the sentence, which is surer than a recogniser."""
    said = sentences(table)
    named = table.get(f"manifest_{SENTENCE}", said).astype("string").fillna("").astype(str)
    return said.mask(((said == "") | inputs.recognised(table)) & (named != ""), named)
