"""The column that a classifier learns, and whether its classes can be learnt."""

from dataclasses import replace

import pandas as pd

from synref_core.api.inputs import leave_out
from synref_core.corpus.tables import column_name
from synref_core.corpus.utterance import Corpus
from synref_core.errors import SynrefError

MANY_CLASSES = 50

_NOT_LABELS = {"id", "path", "file", "row", "start", "end", "channel", "speaker"}
_NOT_LABELS |= {"text", "words", "sentence", "recognised"}


def label_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name not in _NOT_LABELS]


def find_label(table: pd.DataFrame, label: str) -> str:
    """The table's name for a column that the user names as the manifest does."""
    columns = label_columns(table)
    for name in (label, column_name(label), f"manifest_{column_name(label)}"):
        if name in columns:
            return name
    raise SynrefError(
        f"There is no label column `{label}`. There are: {', '.join(columns) or 'none'}."
    )


def labelled(corpus: Corpus, column: str) -> Corpus:
    """Make `column` hold classes as text, and leave out the rows that have none."""
    given = corpus.table[column]
    missing = given.isna() | (given.astype(str) == "")
    if missing.all():
        raise SynrefError(f"The column `{column}` is empty.")
    classes = given.astype(str)
    numbers = pd.to_numeric(given[~missing], errors="coerce")
    if numbers.notna().all():
        if (numbers % 1).any() or numbers.nunique() > MANY_CLASSES:
            raise SynrefError(
                f"`{column}` holds numbers from {numbers.min():.15g} to {numbers.max():.15g}, "
                "and a label needs classes. Add a column that sorts them into classes, such as "
                "low and high, or run a study with `make paper`, which takes ratings as "
                "numbers."
            )
        classes = classes.str.removesuffix(".0")
    corpus = replace(corpus, table=corpus.table.assign(**{column: classes}))
    return leave_out(corpus, missing, "label", f"no `{column}`")


def require_classes(table: pd.DataFrame, column: str, classes: list[str]) -> None:
    """Each of `classes` needs two speakers: one to learn from while the other is held out."""
    if table["speaker"].nunique() < 2:
        raise SynrefError(
            f"There is one speaker only ({table['speaker'].iloc[0]}), so none can be held out. "
            "Add recordings by others."
        )
    if len(classes) < 2:
        raise SynrefError(f"`{column}` has one class only ({classes[0]}), and needs two or more.")
    if len(classes) > MANY_CLASSES:
        raise SynrefError(
            f"`{column}` has {len(classes)} different values, over the limit of {MANY_CLASSES} "
            "classes. Is it the right column?"
        )
    speakers = table.groupby(column)["speaker"].nunique().reindex(classes, fill_value=0)
    if small := [repr(name) for name in classes if speakers[name] < 2]:
        raise SynrefError(
            f"Too small to split: the class {' and the class '.join(small)} of `{column}`. A class "
            "needs usable recordings by two speakers or more. Merge it with another, or leave its "
            "labels empty."
        )
