"""The speaker as the neutral reference."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone

from synref_core.cache import Arrays
from synref_core.corpus import inputs
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError
from synref_core.evaluation.blocks import Blocks
from synref_core.evaluation.validation import has_label

FEW_CLIPS = 5
NOT_ENROLLED = "enrolment", "its speaker has no usable recording that is marked `enrol`"

_ENROL = ("enrol", "enroll", "enrolment", "enrollment")
_YES = ("true", "t", "yes", "y", "x", "1", "1.0", *_ENROL)
_NO = ("false", "f", "no", "n", "0", "0.0", "")


def enrols(table: pd.DataFrame) -> np.ndarray:
    """Which rows are marked in the column `enrol`."""
    column = next((name for name in _ENROL if name in table), None)
    if column is None:
        return np.zeros(len(table), bool)
    cells = table[column].astype("string").fillna("").str.strip().str.lower()
    if unknown := sorted(set(cells) - {*_YES, *_NO}):
        raise SynrefError(f"The column `{column}` holds {unknown[0]!r}. Write true or false.")
    return cells.isin(_YES).to_numpy(bool)


def only_enrolled(corpus: Corpus) -> Corpus:
    """Leave out the speakers who have no enrolment clip. If that is everyone, stop."""
    speakers, marked = corpus.table["speaker"], enrols(corpus.table)
    if not marked.any():
        raise SynrefError(
            "`--normalise neutral` needs a few neutral recordings of each speaker, and no usable "
            "one is marked. List them in the manifest, with true in a column `enrol`."
        )
    lacking = ~speakers.isin(speakers[marked])
    return inputs.leave_out(corpus, lacking, *NOT_ENROLLED)


class SpeakerNormaliser(TransformerMixin, BaseEstimator):
    uses_context = True

    def __init__(self, first: Any, against: str = "speaker") -> None:
        self.first = first
        self.against = against

    @property
    def blocks(self) -> Any:
        return getattr(self.first, "blocks", None)

    def fit(self, X: Blocks, y: Any) -> Self:
        self.first_ = clone(self.first).fit(X[has_label(y)])
        return self

    def transform(self, X: Blocks) -> np.ndarray:
        return self.apply(X, self.listen([X]))

    def listen(self, batches: Iterable[Blocks]) -> dict[str, Any]:
        heard: dict[str, Any] = {}
        for batch in batches:
            batch = batch[enrols(batch.table)] if self.against == "neutral" else batch
            for speaker, row in zip(
                batch.table["speaker"], self.first_.transform(batch), strict=True
            ):
                count, total = heard.get(speaker, (0, 0))
                heard[speaker] = count + 1, total + (row.mean(axis=0) if row.ndim > 1 else row)
        return {speaker: total / (count + 1) for speaker, (count, total) in heard.items()}

    def apply(self, X: Blocks, speakers: dict[str, Any]) -> np.ndarray:
        rows = self.first_.transform(X).copy()
        for place, speaker in enumerate(X.table["speaker"]):
            rows[place] = rows[place] - speakers[speaker]
        return rows

    def to_arrays(self) -> Arrays:
        return self.first_.to_arrays() if hasattr(self.first_, "to_arrays") else {}

    def load_arrays(self, arrays: Arrays) -> None:
        self.first_ = clone(self.first)
        if hasattr(self.first_, "load_arrays"):
            self.first_.load_arrays(arrays)
