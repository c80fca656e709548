"""One corpus and one set of folds, on which systems are compared through the cache."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from synref_core import cache
from synref_core.analysis.regions import NEUTRAL_REGION, assign_regions
from synref_core.evaluation.protocol import Split, held_out, sentence_folds, speaker_folds
from synref_core.features.enhanced import as_records
from synref_core.settings import Study
from synref_core.systems.enhanced import BlockKernel
from synref_core.systems.system import Classifier
from synref_core.systems.validation import cross_validate

NEW_SPEAKERS, NEW_SENTENCES = "new speakers", "new speakers and sentences"


@dataclass(frozen=True)
class Arena:
    table: pd.DataFrame
    study: Study
    label: str = "emotion"

    def splits(self, protocol: str) -> list[Split]:
        study = self.study
        folds = [speaker_folds(self.table, study.beyond.speaker_folds, study.seed)]
        if protocol == NEW_SENTENCES:
            folds.append(sentence_folds(self.table, study.protocol.sentence_folds, study.seed))
        return list(held_out(*folds))

    @property
    def protocols(self) -> list[str]:
        """Those in which every fold leaves two classes to train on."""
        if self.table.empty:
            return []
        labels = self.table[self.label]
        return [
            protocol
            for protocol in (NEW_SPEAKERS, NEW_SENTENCES)
            if all(labels[train].nunique() > 1 for train, _ in self.splits(protocol))
        ]

    def predict(
        self,
        values: Any,
        protocol: str,
        make: Callable[[], Classifier] = BlockKernel,
        splits: Sequence[Split] | None = None,
    ) -> pd.DataFrame:
        """Cross-validate on `values`, which describe the table's rows in order."""
        splits = self.splits(protocol) if splits is None else splits
        rows = self.table[["id", "speaker", self.label]]
        key = repr(make), values, rows, splits, cache.versions("scikit-learn", "scipy")

        def compute() -> np.ndarray:
            found = cross_validate(make, values, self.table, self.label, splits)
            return found.to_numpy(str)

        columns = ["file", "speaker", "truth", "predicted", "fold"]
        return pd.DataFrame(cache.cached_array("predictions", key, compute), columns=columns)

    def predict_blocks(self, blocks: cache.Arrays, protocol: str) -> pd.DataFrame:
        return self.predict(as_records(blocks), protocol)


def with_classes(table: pd.DataFrame, study: Study) -> pd.DataFrame:
    """The rows that have an `emotion`; for a corpus without, its large regions serve as classes."""
    if "emotion" not in table and {"arousal", "valence"} <= set(table):
        regions = pd.Series(assign_regions(table, study.regions), table.index)
        large = regions.map(regions.value_counts()) >= study.protocol.min_class_size
        names = regions.map(lambda n: "neutral" if n == NEUTRAL_REGION else f"region {n}")
        table = table.assign(emotion=names.where(large & (regions > 0), ""))
    emotions = table.get("emotion", pd.Series("", table.index))
    return table[emotions.fillna("") != ""].reset_index(drop=True)


def as_blocks(rows: list[np.void]) -> cache.Arrays:
    """One matrix for each field. This empties `rows`, which would double the memory."""
    records = np.asarray(rows)
    rows.clear()
    return {name: records[name] for name in records.dtype.names or ()}
