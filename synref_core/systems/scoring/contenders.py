"""What is compared: named systems, feature tables and scikit-learn estimators."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from synref_core import defaults
from synref_core.corpus import inputs
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.evaluation.validation import has_label
from synref_core.systems.named import kernel_pipeline
from synref_core.systems.scoring.feature_table import FeatureSource, Joined, join_features
from synref_core.systems.scoring.sides import TRAINING
from synref_core.systems.tasks import Described, known_system

_OWN = "own"  # the block of features that no named system made
# Standard deviations. A ComParE ratio can lie thousands out, which alone would sink an estimator.
_HELD = {"a_min": -3, "a_max": 3}


@dataclass
class Contender:
    """A named `system`'s features or the user's `table`, and an `estimator` in place of ours."""

    system: str | None = None
    table: FeatureSource | None = None
    test_table: FeatureSource | None = None  # for a second corpus, if `table` does not cover it
    estimator: Any = None
    own: Blocks | None = None  # once measured
    notes: list[str] = field(default_factory=list)

    def measure(self, corpus: Corpus, label: str) -> Corpus:
        """Find the features that are no named system's, and leave out the rows that lack them."""
        if self.system:
            return corpus
        if self.table is None:
            measurer, self.estimator = self.estimator[0], self.estimator[1:]
            corpus, values = measurer.describe(corpus)
            self.own = Blocks(corpus.table, {_OWN: values})
            return corpus
        joined = _joined(self.table, self.test_table, corpus.table, label)
        self.own = Blocks(joined.values.index.to_frame(), {_OWN: joined.values.to_numpy()})
        self.notes = joined.notes
        found = corpus.table["id"].isin(joined.values.index)
        trains = corpus.table["speaker"].str.endswith(TRAINING)
        if trains.any() and not (found[trains].any() and found[~trains].any()):
            raise SynrefError(
                "A feature table covers only one of the two corpora. Give the training corpus's "
                "as `--features`, and the test corpus's as `--test-features`."
            )
        stages = np.where(has_label(corpus.table[label]), "features", "label")
        return inputs.leave_out(corpus, ~found, stages, "the feature table has no values for it")

    def blocks(self, found: Described, table: pd.DataFrame) -> Blocks:
        blocks = found.features[self.system or ""] if self.own is None else self.own
        blocks = blocks[pd.Index(blocks.table["id"]).get_indexer(table["id"])]
        blocks.table = table
        return blocks

    def pipeline(self, found: Described) -> Pipeline:
        if self.estimator is None:
            return found.pipeline(self.system or kernel_pipeline(found.numeric))
        if is_regressor(self.estimator) != found.numeric:
            needed = "ratings, which need a regressor" if found.numeric else "classes"
            cure = "" if found.numeric else " Use a classifier, or `numeric=True`."
            raise SynrefError(f"`{found.column}` holds {needed}.{cure}")
        if self.system:
            scaling = StandardScaler(), FunctionTransformer(np.clip, kw_args=_HELD)
            return found.pipeline(make_pipeline(Pick("baseline"), *scaling, self.estimator))
        filling = SimpleImputer(strategy="median", keep_empty_features=True)
        steps = [] if self.table is None else [filling]
        return found.pipeline(make_pipeline(Pick(_OWN), *steps, self.estimator))


def contenders(system: Any, features: Any, test_features: Any = None) -> dict[str, Contender]:
    """By name. Estimators learn from the `features`, which are otherwise systems themselves."""
    given = _entries(system, split=True)
    tables: dict[str, tuple[FeatureSource, FeatureSource | None]] = {}
    for name, table, test_table in _paired(features, test_features):
        name = name or (Path(table).stem if isinstance(table, str | Path) else "features")
        tables[_unused(name, tables)] = table, test_table
    if not given and not tables:
        given = [("", defaults.SYSTEM)]
    found: list[tuple[str, Contender]] = []
    for name, one in given:
        if isinstance(one, str):
            found.append((name or one, Contender(known_system(one))))
            continue
        estimator = _checked(one)
        is_pipeline = isinstance(estimator, Pipeline)
        name = name or type(estimator[-1] if is_pipeline else estimator).__name__
        if is_pipeline and hasattr(estimator[0], "describe"):  # as `Features` has
            found.append((name, Contender(estimator=estimator)))
        elif not tables:
            found.append((name, Contender("baseline", estimator=estimator)))
        else:
            for on, pair in tables.items():
                full = f"{name} on {on}" if len(tables) > 1 else name
                found.append((full, Contender(None, *pair, estimator=estimator)))
    if all(one.table is None for _, one in found):
        found += [(name, Contender(None, *pair)) for name, pair in tables.items()]
    named: dict[str, Contender] = {}
    for name, one in found:
        named[_unused(name, named)] = one
    return named


def _paired(features: Any, test_features: Any) -> list[tuple[str, Any, Any]]:
    """Each name, its table, and the test corpus's table: matched by name, or else in order."""
    first, second = _entries(features), _entries(test_features)
    if test_features is None:
        return [(name, table, None) for name, table in first]
    by_name = isinstance(features, Mapping) and isinstance(test_features, Mapping)
    if len(first) != len(second) or (by_name and set(features) != set(test_features)):
        raise SynrefError("Give one table of `--test-features` for each of `--features`.")
    return [
        (name, table, dict(second)[name] if by_name else other)
        for (name, table), (_, other) in zip(first, second, strict=True)
    ]


def _joined(
    table: FeatureSource, test_table: FeatureSource | None, rows: pd.DataFrame, label: str
) -> Joined:
    if test_table is None:
        return join_features(table, rows, label)
    trains = rows["speaker"].str.endswith(TRAINING)
    sides = (
        join_features(table, rows[trains], label),
        join_features(test_table, rows[~trains], label),
    )
    values = pd.concat([side.values for side in sides], join="inner")
    if values.empty:
        raise SynrefError("`--features` and `--test-features` have no feature in common.")
    notes = list(dict.fromkeys(note for side in sides for note in side.notes))
    if lone := sorted({name for side in sides for name in side.values} - set(values)):
        notes.append(f"Not used: {len(lone):,} features of one corpus only, such as {lone[0]}.")
    return Joined(values.loc[rows["id"][rows["id"].isin(values.index)]], notes)


def names_in(given: str | Iterable[str] | None) -> list[str]:
    """From a list, or text with commas, or both; each once."""
    return [name for _, name in _entries(given, split=True)]


def _entries(given: Any, split: bool = False) -> list[tuple[str, Any]]:
    """One, a list or a dictionary, as pairs of a name (or "") and a value."""
    if isinstance(given, Mapping):
        return [(str(name), one) for name, one in given.items()]
    found: list[Any] = []
    for one in given if isinstance(given, list | tuple) else [] if given is None else [given]:
        if split and isinstance(one, str):
            parts = dict.fromkeys(filter(None, map(str.strip, one.split(","))))
            found += [part for part in parts if part not in found]
        else:
            found.append(one)
    return [("", one) for one in found]


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    numbered = (f"{name} {number}" for number in range(2, len(taken) + 2))
    return next(one for one in (name, *numbered) if one not in taken)


def _checked(estimator: Any) -> Any:
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if not (is_estimator and (is_classifier(estimator) or is_regressor(estimator))):
        raise SynrefError(
            f"A system is a name, or a scikit-learn classifier or regressor such as `SVC()`, and "
            f"not {estimator!r:.60}."
        )
    return clone(estimator)
