"""Training and test sides that are given: a corpus's own split, or a second corpus."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from synref_core.cache import cached_array
from synref_core.corpus import inputs
from synref_core.corpus.copies import landmarks, near_copies
from synref_core.corpus.screening import Screened
from synref_core.corpus.speakers import speaker_key
from synref_core.corpus.tables import column_name
from synref_core.corpus.utterance import Corpus, Utterance, exclusions, map_utterances, utterances
from synref_core.errors import SynrefError
from synref_core.evaluation.splitters import NO_SPLIT, split_column, split_roles
from synref_core.fingerprint import digest
from synref_core.systems.normaliser import enrols

SIDE = "_side"  # the column that holds `train`, `test`, or the name of a given fold
TRAINING = " (training)"  # after the speakers of the first of two corpora
MOST_FOLDS = 100
_INSTEAD = f"`--split {NO_SPLIT}` ignores the column."


@dataclass
class Sides:
    corpus: Corpus
    description: str = ""  # none if nothing is given, so that folds are to be drawn
    notes: list[str] = field(default_factory=list)
    unused: pd.DataFrame = field(default_factory=exclusions)  # which, unlike excluded, did not fail
    unshared_classes: dict[str, list[str]] = field(
        default_factory=lambda: {"training": [], "test": []}
    )
    shares_speakers: bool = False

    def set_aside(self, rows: pd.Series, reason: str) -> None:
        table = self.corpus.table
        more = exclusions((name, "split", reason) for name in table["id"][rows])
        self.unused = pd.concat([self.unused, more], ignore_index=True)
        self.corpus = replace(self.corpus, table=table[~rows].reset_index(drop=True))


def given_sides(
    corpus: Corpus, test: Corpus | None, split: str | None, label: str, numeric: bool, enrol: bool
) -> Sides:
    """Mark each row's `SIDE`, and set aside what is on neither, or would leak, or cannot be scored.

    With `enrol`, enrolment rows stay whatever their side and class, since they only normalise.
    """
    if test is not None:
        sides, everything = _two_corpora(corpus, test, split, label)
    else:
        sides, everything = _own_split(corpus, split, label)
    if not sides.description:
        return sides

    def scored() -> np.ndarray:
        table = sides.corpus.table
        return ~enrols(table) if enrol else np.ones(len(table), bool)

    _name_copies(sides, everything)
    spare = (sides.corpus.table[SIDE] == "") & scored()
    sides.set_aside(spare, "on neither side of the split")
    if spare.any() and test is None:
        sides.notes[0] += f" Development and unmarked rows, {spare.sum()} in all, were not used."
    rows = inputs.labelled(Corpus(sides.corpus.table[scored()]), label, numeric).table
    if rows[SIDE].nunique() < 2:
        said = f"One side has no usable recording with `{label}`."
        raise SynrefError(" ".join([said, *sides.notes]))
    _name_shared_speakers(sides, rows, by_name=test is not None)
    if "test" in rows[SIDE].array and not pd.api.types.is_float_dtype(rows[label]):
        _keep_shared_classes(sides, rows, label)
    if test is not None:  # namesakes may be two people, so neither may normalise the other
        table = sides.corpus.table
        apart = table["speaker"].mask(table["_trains"], table["speaker"] + TRAINING)
        sides.corpus = Corpus(
            table.assign(speaker=apart).drop(columns="_trains"), sides.corpus.excluded
        )
    return sides


def _own_split(corpus: Corpus, asked: str | None, label: str) -> tuple[Sides, pd.DataFrame]:
    everything = _with_copies(corpus)
    column = split_column(everything, asked)
    if column is None or (column == label and asked is None):
        return Sides(corpus), everything
    roles = split_roles(everything[column]).set_axis(everything["id"])
    parts = sorted(set(roles) - {""})
    if len(parts) > MOST_FOLDS:
        raise SynrefError(f"`{column}` names {len(parts)} folds, over {MOST_FOLDS}. {_INSTEAD}")
    if len(parts) < 2:
        lacking = f"The column `{column}` does not mark both rows to train on and rows to test"
        if asked is not None:
            raise SynrefError(f"{lacking}.")
        return Sides(corpus, notes=[f"{lacking}, so all were cross-validated."]), everything
    # Screening keeps one of several copies, and blanks its side if theirs differ.
    marked = corpus.table[column].astype("string").fillna("") != ""
    table = corpus.table.assign(**{SIDE: corpus.table["id"].map(roles).where(marked, "")})
    notes = [f"The column `{column}` decided what is trained on and what is tested. {_INSTEAD}"]
    description = f"The {'split' if 'test' in parts else 'folds'} given in `{column}`"
    sides = Sides(Corpus(table, corpus.excluded), description, notes)
    return sides, everything.assign(**{SIDE: roles.to_numpy()})


def _two_corpora(
    training: Corpus, test: Corpus, asked: str | None, label: str
) -> tuple[Sides, pd.DataFrame]:
    """Where a corpus has a split of its own, only its rows for that side are used."""
    tables, notes, taken = [], [], _with_copies(test)["id"]
    for side, corpus in {"train": training, "test": test}.items():
        table = corpus.table.assign(**{SIDE: side, "_trains": side == "train"})
        try:
            table[label] = table[inputs.find_label(corpus.table, label)]
            lacks = side == "test" and asked and column_name(asked) not in (NO_SPLIT, *table)
            column = split_column(corpus.table, None if lacks else asked)
        except SynrefError as error:
            raise SynrefError(f"In the {side} corpus: {error}") from error
        if column and (own := split_roles(table[column]) == side).any():
            table[SIDE] = table[SIDE].where(own, "")
            if not own.all():
                notes.append(
                    f"Of the {side} corpus, only the {own.sum()} rows that `{column}` marks as "
                    f"{side} were used. {_INSTEAD}"
                )
        elif column:
            notes.append(f"`{column}` marks no row of the {side} corpus as {side}; all were used.")
        if side == "train":
            table["id"] = table["id"].mask(table["id"].isin(taken), table["id"] + TRAINING)
        tables.append(table)
    table = pd.concat(tables).sort_values("id", ignore_index=True)
    excluded = pd.concat([training.excluded, test.excluded], ignore_index=True)
    return Sides(
        Corpus(table, excluded), "Trained on one corpus and tested on another", notes
    ), table


def _with_copies(corpus: Corpus) -> pd.DataFrame:
    return (corpus.with_copies() if isinstance(corpus, Screened) else corpus).table


def _name_copies(sides: Sides, everything: pd.DataFrame) -> None:
    """Of a take that stands on two sides, the test keeps its copy."""
    table = everything[everything[SIDE] != ""]
    table = table.sort_values(SIDE, key=lambda side: side.replace("test", ""), kind="stable")
    key = [one.audio_key() for one in utterances(table)], table[SIDE]
    pairs = table["id"].to_numpy()[cached_array("sides", key, lambda: _copies_across(table))]
    if len(pairs):
        kept = sides.corpus.table["id"]
        both_kept = pairs[pd.DataFrame(pairs).isin(set(kept)).all(axis=1)]
        sides.set_aside(kept.isin(both_kept[:, 1]), "a copy of a recording on the other side")
        sides.notes.append(
            f"The split shares copies: {len(set(pairs.flat))} recordings have one on the other "
            f"side, such as {pairs[0, 0]} and {pairs[0, 1]}. None was both learnt from and "
            "scored, but other results on this split may be too high."
        )


def _copies_across(table: pd.DataFrame) -> np.ndarray:
    """`(n_pairs, 2)`: the positions of copies on different sides, the earlier first."""
    batch = map_utterances(_marks, table, label="Comparing the sides")
    sides, first = batch.table[SIDE].tolist(), dict[str, int]()
    prints, marks = zip(*batch.values, strict=True)
    exact = [(first.setdefault(one, place), place) for place, one in enumerate(prints)]
    pairs = [*exact, *near_copies(utterances(batch.table), sides, marks)]
    across = np.array([sorted(pair) for pair in pairs if sides[pair[0]] != sides[pair[1]]], int)
    return np.flatnonzero(table["id"].isin(batch.table["id"]))[across.reshape(-1, 2)]


def _marks(utterance: Utterance) -> tuple[str, np.ndarray]:
    samples = utterance.audio()
    return digest(samples), landmarks(samples)


def _name_shared_speakers(sides: Sides, rows: pd.DataFrame, by_name: bool) -> None:
    on_several = rows.groupby(rows["speaker"].map(speaker_key))[SIDE].transform("nunique") > 1
    tested = rows[SIDE] != "train"
    if shared := sorted(set(rows["speaker"][on_several & tested])):
        sides.shares_speakers = True
        sides.description += ", sharing speakers between training and test"
        sides.notes.append(
            f"The split shares speakers: {len(shared)} of the {rows['speaker'][tested].nunique()} "
            f"who are tested also speak in training ({', '.join(shared[:8])}"
            f"{' and others' * (len(shared) > 8)}). The score is speaker-dependent, and likely too "
            f"high for new speakers.{' If they are only namesakes, rename them.' * by_name}"
        )


def _keep_shared_classes(sides: Sides, rows: pd.DataFrame, label: str) -> None:
    training, test = (set(rows[label][rows[SIDE] == side]) for side in ("train", "test"))
    if len(training & test) < 2:
        raise SynrefError(
            f"The two sides share fewer than two classes of `{label}`. Training has "
            f"{', '.join(sorted(training)[:20])}, and the test has {', '.join(sorted(test)[:20])}. "
            "Spell each class alike on both."
        )
    for side, own in {"training": training - test, "test": test - training}.items():
        sides.unshared_classes[side] = sorted(own)
        lone = sides.corpus.table["id"].isin(rows["id"][rows[label].isin(own)])
        sides.set_aside(lone, f"only the {side} side has its class")
        if own:
            sides.notes.append(
                f"Only the {side} side has {', '.join(map(repr, sorted(own)))}, so those "
                f"{lone.sum()} rows were left out. If the other side spells a class differently, "
                "rename it."
            )
