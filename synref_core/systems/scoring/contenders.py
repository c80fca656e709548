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
from sklearn.preprocessing import StandardScaler

from synref_core import defaults
from synref_core.corpus import inputs
from synref_core.corpus.utterance import Corpus, exclusions
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks, Pick
from synref_core.evaluation.validation import has_label
from synref_core.systems.named import SYSTEMS, kernel_pipeline
from synref_core.systems.scoring.feature_table import FeatureSource, join_features
from synref_core.systems.tasks import Described

_OWN = "own"  # the block of features that no named system made


@dataclass
class Contender:
    """A named `system`'s features or the user's `table`, and an `estimator` in place of ours."""

    system: str | None = None
    table: FeatureSource | None = None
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
        joined = join_features(self.table, corpus.table, label)
        self.own = Blocks(joined.values.index.to_frame(), {_OWN: joined.values.to_numpy()})
        self.notes = joined.notes
        found = corpus.table["id"].isin(joined.values.index)
        lacking = corpus.table[~found]
        stages = np.where(has_label(lacking[label]), "features", "label").tolist()
        reasons = ["the feature table has no values for it"] * len(lacking)
        left_out = exclusions(zip(lacking["id"], stages, reasons, strict=True))
        return inputs.after(corpus, corpus.table[found].reset_index(drop=True), left_out)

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
            return found.pipeline(make_pipeline(Pick("baseline"), StandardScaler(), self.estimator))
        filling = SimpleImputer(strategy="median", keep_empty_features=True)
        steps = [] if self.table is None else [filling]
        return found.pipeline(make_pipeline(Pick(_OWN), *steps, self.estimator))


def contenders(system: Any, features: Any) -> dict[str, Contender]:
    """By name. Estimators learn from the `features`, which are otherwise systems themselves."""
    given = _entries(system, split=True)
    tables: dict[str, FeatureSource] = {}
    for name, table in _entries(features):
        name = name or (Path(table).stem if isinstance(table, str | Path) else "features")
        tables[_unused(name, tables)] = table
    if not given and not tables:
        given = [("", defaults.SYSTEM)]
    found: list[tuple[str, Contender]] = []
    for name, one in given:
        if isinstance(one, str):
            if one not in SYSTEMS:
                raise SynrefError(f"No system {one}; there are {', '.join(SYSTEMS)}.")
            found.append((name or one, Contender(one)))
            continue
        estimator = _checked(one)
        is_pipeline = isinstance(estimator, Pipeline)
        name = name or type(estimator[-1] if is_pipeline else estimator).__name__
        if is_pipeline and hasattr(estimator[0], "describe"):  # as `Features` has
            found.append((name, Contender(estimator=estimator)))
        elif not tables:
            found.append((name, Contender("baseline", estimator=estimator)))
        else:
            for on, table in tables.items():
                full = f"{name} on {on}" if len(tables) > 1 else name
                found.append((full, Contender(table=table, estimator=estimator)))
    if all(one.table is None for _, one in found):
        found += [(name, Contender(table=table)) for name, table in tables.items()]
    named: dict[str, Contender] = {}
    for name, one in found:
        named[_unused(name, named)] = one
    return named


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
