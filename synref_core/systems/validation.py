"""Cross-validation in which every choice is made inside the training folds."""

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from synref_core.errors import SynrefError
from synref_core.evaluation.protocol import Split
from synref_core.parallel import spread
from synref_core.systems.system import Classifier


def cross_validate(
    make: Callable[[], Classifier],
    values: Sequence[Any],
    table: pd.DataFrame,
    label: str,
    splits: Iterable[Split],
) -> pd.DataFrame:
    """Return `file`, `speaker`, `truth`, `predicted` and `fold` for each row of `table`.

    `values` describe the rows, and each row must be tested by exactly one of `splits`.
    """
    labels, speakers = table[label].to_numpy(str), table["speaker"].to_numpy(str)
    splits = list(splits)
    for train, _ in splits:
        if len(set(labels[train])) < 2:
            raise SynrefError(
                f"With some speakers held out, only one class of `{label}` is left to train on. "
                "Each class needs recordings by two speakers or more."
            )
    if np.ndim(values[0]) < 2:  # workers share one array, where they would each copy a list
        values = np.asarray(values)  # type: ignore[assignment]
    results = spread(_test_fold, splits, make, values, labels, speakers, label="Folds")
    predicted, folds = np.empty_like(labels), np.zeros(len(labels), int)
    for fold, ((_, test), result) in enumerate(zip(splits, results, strict=True), start=1):
        predicted[test], folds[test] = result, fold
    columns = {"speaker": speakers, "truth": labels, "predicted": predicted, "fold": folds}
    return pd.DataFrame({"file": table["id"].to_numpy(), **columns})


def _test_fold(
    split: Split,
    make: Callable[[], Classifier],
    values: Sequence[Any],
    labels: np.ndarray,
    speakers: np.ndarray,
) -> np.ndarray:
    def rows(mask: np.ndarray) -> Any:
        return values[mask] if isinstance(values, np.ndarray) else list(compress(values, mask))

    train, test = split
    model = make().fit(rows(train), labels[train], speakers[train])
    return model.classes_[model.decision_function(rows(test)).argmax(axis=1)]
