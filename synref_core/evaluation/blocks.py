"""The one container of features: a table of utterances, and named blocks with a row for each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from synref_core.corpus.utterance import Batch, exclusions
from synref_core.errors import SynrefError


class Blocks:
    """A block is a matrix `(n_utterances, n_features)`, or holds an array of frames for each.

    >>> blocks = Blocks(pd.DataFrame({"id": ["a", "b"]}), {"level": np.array([[1.0], [2.0]])})
    >>> blocks = blocks | {"twice": 2 * blocks["level"]}  # add or replace a block
    >>> blocks[blocks.table["id"] == "b"]["twice"]  # choose rows, which copies nothing yet
    array([[4.]])
    """

    def __init__(
        self, table: pd.DataFrame, blocks: Mapping[str, Any], excluded: pd.DataFrame | None = None
    ) -> None:
        self.table = table.reset_index(drop=True)
        self.excluded = exclusions() if excluded is None else excluded
        self._stored: dict[str, tuple[np.ndarray, np.ndarray | None]] = {}  # values, and our rows
        for name, values in blocks.items():
            if len(values) != len(table):
                raise SynrefError(
                    f"The block `{name}` has {len(values)} rows, for {len(table)} utterances."
                )
            self._stored[name] = _as_block(values), None

    @classmethod
    def from_batch(cls, batch: Batch[Any]) -> "Blocks":
        """Stack what `map_utterances` gave: a dictionary of arrays for each utterance."""
        names = batch.values[0] if batch.values else ()
        blocks = {name: [row[name] for row in batch.values] for name in names}
        return cls(batch.table, blocks, batch.excluded)

    def __getitem__(self, key: Any) -> Any:
        """A block, by its name; some blocks, by a list of names; or some rows."""
        if isinstance(key, str):
            values, rows = self[[key]]._stored[key]
            return values if rows is None else values[rows]
        if isinstance(key, list) and all(isinstance(name, str) for name in key):
            if unknown := [name for name in key if name not in self._stored]:
                raise SynrefError(f"No block `{unknown[0]}`; there are {', '.join(self)}.")
            return self._with(self.table, {name: self._stored[name] for name in key})
        chosen = np.arange(len(self))[key]
        stored = {
            name: (values, chosen if rows is None else rows[chosen])
            for name, (values, rows) in self._stored.items()
        }
        return self._with(self.table.iloc[chosen], stored)

    def __or__(self, other: "Blocks | Mapping[str, Any]") -> "Blocks":
        """Add blocks. Of two `Blocks`, only the utterances that both describe are kept."""
        if not isinstance(other, Blocks):
            return self._with(self.table, self._stored | Blocks(self.table, other)._stored)
        rows = pd.Index(other.table["id"]).get_indexer(self.table["id"])
        ours, theirs = self[rows >= 0], other[rows[rows >= 0]]
        return self._with(ours.table, ours._stored | theirs._stored)

    def with_columns(self, **columns: Any) -> "Blocks":
        """The same features, with columns of the table added or replaced."""
        return self._with(self.table.assign(**columns), self._stored)

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def shape(self) -> tuple[int]:
        """Lets scikit-learn's own cross-validation choose rows."""
        return (len(self),)

    def __repr__(self) -> str:
        sizes = [f"{name} {list(values.shape[1:])}" for name, (values, _) in self._stored.items()]
        return f"{len(self):,} utterances: {', '.join(sizes)}"

    def _with(self, table: pd.DataFrame, stored: dict) -> "Blocks":
        blocks = Blocks(table, {}, self.excluded)
        blocks._stored = stored
        return blocks


class Pick(TransformerMixin, BaseEstimator):
    """A pipeline's first step: the named blocks, side by side."""

    def __init__(self, blocks: str | Sequence[str]) -> None:
        self.blocks = blocks

    def fit(self, X: Blocks, y: Any = None) -> Self:
        self.shapes_ = {name: X[:1][name].shape[1:] for name in block_names(self, X)}
        return self

    def transform(self, X: Blocks) -> np.ndarray:
        parts = [X[name] for name in block_names(self, X)]
        return parts[0] if len(parts) == 1 else np.hstack(parts)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`block:column` for each feature."""
        names = [f"{name}:{i}" for name, (width,) in self.shapes_.items() for i in range(width)]
        return np.array(names, object)


def block_names(step: Any, blocks: Blocks) -> list[str]:
    """Those that a pipeline's first step names in its `blocks`, or else all."""
    names = getattr(step, "blocks", None)
    return [names] if isinstance(names, str) else list(blocks if names is None else names)


def _as_block(values: Any) -> np.ndarray:
    if isinstance(values, list) and values and np.ndim(values[0]) > 1:
        return np.fromiter(values, object, len(values))
    values = np.asarray(values)
    return values[:, None] if values.ndim == 1 and values.dtype != object else values
