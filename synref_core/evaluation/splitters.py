"""Protocols: who trains and who is tested. `a & b` keeps apart all that either keeps apart."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from synref_core.corpus.inputs import find_label
from synref_core.errors import SynrefError

NO_SPLIT = "none"  # in place of a column's name
_SPLIT_COLUMNS = re.compile(r"(data)?[ _-]?(split|partition|subset|set)s?([ _-]?(set|name|type))?")
# A role's name may go on, as in `test1`, `dev-clean` and `training set`.
_ROLES = {
    "train": re.compile(r"(train(ing)?|trn?)(set)?(?![a-z]).*"),
    "dev": re.compile(r"(dev(el(op(ment)?)?)?|val(id(ation)?)?)(set)?(?![a-z]).*"),
    "test": re.compile(r"(test(ing)?|tst|te|eval(uation)?|h[oe]ld[ _-]?out)(set)?(?![a-z]).*"),
}


class Split(NamedTuple):
    """Boolean masks over a table's rows. Development rows serve only to make choices."""

    training: np.ndarray
    test: np.ndarray
    development: np.ndarray | None = None


class Splitter(ABC):
    @abstractmethod
    def split(self, table: pd.DataFrame) -> Iterator[Split]: ...

    def can_train(self, table: pd.DataFrame, labels: Any) -> bool:
        """Whether every split leaves two classes to train on."""
        labels = np.asarray(labels, str)
        sizes = [len(set(labels[split.training]) - {""}) for split in self.split(table)]
        return min(sizes, default=0) > 1

    def drawn_again(self, draw: int) -> "Splitter":
        """The same protocol with other luck. The draws of nearby seeds do not overlap."""
        again = copy(self)
        for name, value in vars(self).items():
            if name == "seed":
                vars(again)[name] = value + 1_000_003 * draw
            elif isinstance(value, Splitter):
                vars(again)[name] = value.drawn_again(draw)
        return again

    def __and__(self, other: "Splitter") -> "Splitter":
        return Both(self, other)


@dataclass(frozen=True)
class Both(Splitter):
    first: Splitter
    second: Splitter

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        seconds = list(self.second.split(table))
        for a in self.first.split(table):
            for b in (b for b in seconds if (a.test & b.test).any()):
                development = None
                if a.development is not None or b.development is not None:
                    masks = [s.training if s.development is None else s.development for s in (a, b)]
                    development = masks[0] & masks[1]
                yield Split(a.training & b.training, a.test & b.test, development)


@dataclass(frozen=True, eq=False)
class Folds(Splitter):
    """Test each fold in turn. `folds` names a column, or gives each row's fold."""

    folds: Any

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        folds = np.asarray(table[self.folds] if isinstance(self.folds, str) else self.folds)
        return (Split(folds != fold, folds == fold) for fold in np.unique(folds))


@dataclass(frozen=True)
class GivenSplit(Splitter):
    """A corpus's own split: one test of the rows that `column` marks so, or each of its folds."""

    column: str = "split"

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        roles = split_roles(table[self.column]).to_numpy()
        if "test" in roles:
            yield Split(roles == "train", roles == "test")
        else:
            for fold in sorted(set(roles) - {""}):
                yield Split((roles != fold) & (roles != ""), roles == fold)


@dataclass(frozen=True)
class SpeakerFolds(Splitter):
    """Folds of whole speakers, with the sexes balanced; a fold for each, if they are too few."""

    n_folds: int = 5
    seed: int = 0

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        speakers = shuffled_speakers(table, self.seed)
        n_folds = min(self.n_folds, len(speakers))
        folds = {name: place * n_folds // len(speakers) for place, name in enumerate(speakers)}
        return Folds(table["speaker"].map(folds).to_numpy(int)).split(table)


@dataclass(frozen=True)
class SentenceFolds(Splitter):
    """Folds of whole sentences. Join it to a splitter of speakers."""

    n_folds: int = 3
    seed: int = 0

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        sentences, index = np.unique(table["sentence"].to_numpy(str), return_inverse=True)
        order = np.random.default_rng(self.seed).permutation(len(sentences))
        return Folds(order[index] % self.n_folds).split(table)


@dataclass(frozen=True)
class HeldOut(Splitter):
    """Three folds of the values of `column`, each kept whole. Join it to a splitter of speakers.

    Values that go mostly with one class of `label` are spread evenly, so that it is still learnt.
    """

    column: str
    label: str | None = None
    seed: int = 0

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        groups = table[self.column].to_numpy(str)
        usual = pd.crosstab(groups, table[self.label]).idxmax(axis=1) if self.label else None
        strata = "" if usual is None else usual[groups].to_numpy()
        return Folds(three_parts(groups, strata, self.seed % 2**32)).split(table)


@dataclass(frozen=True)
class LeaveOneSpeakerOut(Splitter):
    """LB19's protocol (VI): set development speakers aside, and test each other one in turn.

    `development` is how many to draw, or their names; a third of all, if it is not given.
    """

    development: int | tuple[str, ...] | None = None
    seed: int = 0

    def is_development(self, table: pd.DataFrame) -> np.ndarray:
        speakers, wanted = shuffled_speakers(table, self.seed), self.development
        if wanted is None:
            wanted = max(1, round(len(speakers) / 3))
        chosen = speakers[:wanted] if isinstance(wanted, int) else list(wanted)
        if unknown := sorted(set(chosen) - set(speakers)):
            raise SynrefError(f"protocol.development_speakers: no speaker {', '.join(unknown)}.")
        if not 1 <= len(chosen) <= len(speakers) - 2:
            raise SynrefError(
                "protocol.development_speakers must take at least one speaker and leave at least "
                f"two, but it takes {len(chosen)} of {len(speakers)}."
            )
        return table["speaker"].isin(chosen).to_numpy()

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        development = self.is_development(table)
        for training, test, _ in Folds("speaker").split(table):
            if not development[test].any():
                yield Split(training & ~development, test, development)


@dataclass(frozen=True)
class Rotation(Splitter):
    """LM09's protocol (4.2): three parts take turns as development, training and test data.

    The parts hold different speakers, or with `by="sentence"` different sentences. Clips are then
    dealt singly, within each speaker and emotion, if they have no text or the sentences are few.
    """

    by: str = "speaker"
    seed: int = 0

    def parts(self, table: pd.DataFrame) -> np.ndarray:
        if self.by != "sentence":
            return three_parts(table[self.by], _sexes(table), self.seed)
        known = (table["sentence"] != "") & has_three_sentences(table)
        groups = table["sentence"].where(known, "clip: " + table["id"])
        return three_parts(groups, table.groupby(["speaker", "emotion"]).ngroup(), self.seed)

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        parts = self.parts(table)
        for turn in range(3):
            development, training, test = (parts == (turn + role) % 3 for role in range(3))
            yield Split(training, test, development)


@dataclass(frozen=True)
class Leaning(Splitter):
    """Thin another splitter's training sets, so that what is said leans toward a class.

    The values of the column `by` are dealt among the classes. At a `lean` of 1, a class is learnt
    from its own values alone; at 0, from all alike. Its number of rows is the same at every lean.
    Tests are left whole, so a system that learns the words in place of the class pays for it.
    """

    within: Splitter
    lean: float
    label: str = "emotion"
    by: str = "sentence"
    seed: int = 0

    def split(self, table: pd.DataFrame) -> Iterator[Split]:
        labels = table[self.label].fillna("").to_numpy(str)
        classes = np.unique(labels[labels != ""])
        said = np.unique(table[self.by].to_numpy(str), return_inverse=True)[1]
        random = np.random.default_rng(self.seed)
        for split in self.within.split(table):
            heard = random.permutation(np.unique(said[split.training]))
            dealt = np.resize(heard, max(len(heard), len(classes)))
            order, training = random.permutation(len(table)), np.zeros(len(table), bool)
            for hand, name in enumerate(random.permutation(classes)):
                rows = order[(split.training & (labels == name))[order]]
                own = rows[np.isin(said[rows], dealt[hand :: len(classes)])]
                leaning = own[: round(self.lean * len(own))]
                others = rows[~np.isin(rows, leaning)][::-1][: len(own) - len(leaning)]
                training[leaning] = training[others] = True
            yield split._replace(training=training)


def split_column(table: pd.DataFrame, asked: str | None = None) -> str | None:
    """The column that splits the corpus: the one `asked` for, or else one that plainly does."""
    if asked is not None:
        return None if asked.lower() == NO_SPLIT else find_label(table, asked)
    for name in sorted(filter(_SPLIT_COLUMNS.fullmatch, table), key=lambda name: name != "split"):
        parts = set(_part_names(table[name])) - {""}
        if parts and (name == "split" or any(map(_role, parts))):
            return name
    return None


def split_roles(cells: pd.Series) -> pd.Series:
    """Read a column as people write it: `train`, `test`, or "" for a row that is neither.

    Development rows are the test if nothing else is, and are otherwise not used. A column that
    names no role, but folds or sessions, keeps those names.

    >>> split_roles(pd.Series(["Training", "devel", "Test1"], name="split")).tolist()
    ['train', '', 'test']
    """
    parts = _part_names(cells)
    roles = {part: _role(part) for part in sorted(set(parts) - {""})}
    if not any(roles.values()):
        return parts
    if unknown := [part for part, role in roles.items() if not role]:
        raise SynrefError(
            f"The column `{cells.name}` holds {unknown[0]!r}, which is not train, dev or test. "
            f"Rename it, leave it empty, or ignore the column with `--split {NO_SPLIT}`."
        )
    tested = "test" if "test" in roles.values() else "dev"
    return parts.map(roles).map({"train": "train", tested: "test"}).fillna("").astype(str)


def _part_names(cells: pd.Series) -> pd.Series:
    return cells.astype("string").fillna("").astype(str).str.strip().str.lower()


def _role(part: str) -> str:
    return next((role for role, names in _ROLES.items() if names.fullmatch(part)), "")


def shuffled_speakers(table: pd.DataFrame, seed: int) -> list[str]:
    """Order speakers at random with the sexes alternating, so that any run of them is balanced."""
    sexes = _sexes(table).groupby(table["speaker"]).min()
    sexes = sexes.iloc[np.random.default_rng(seed).permutation(len(sexes))]
    turns = pd.DataFrame({"turn": sexes.groupby(sexes).cumcount(), "sex": sexes})
    return turns.sort_values(["turn", "sex"]).index.tolist()


def three_parts(groups: Any, strata: Any = "", seed: int = 0) -> np.ndarray:
    """Give each row a part (0, 1 or 2), keeping groups whole and spreading each stratum evenly."""
    rows = pd.DataFrame({"group": np.asarray(groups, str), "stratum": strata})
    order = rows.groupby("group")["stratum"].min().sample(frac=1, random_state=seed)
    return order.sort_values(kind="stable").index.get_indexer(rows["group"]) % 3


def has_three_sentences(table: pd.DataFrame) -> bool:
    return len(set(table["sentence"]) - {""}) >= 3


def draw(table: pd.DataFrame, size: int, seed: int) -> pd.DataFrame:
    return table.iloc[np.random.default_rng(seed).permutation(len(table))[:size]]


def _sexes(table: pd.DataFrame) -> pd.Series:
    return table["sex"].fillna("") if "sex" in table else pd.Series("", table.index)
