"""Everything that is wrong with a corpus, found in one pass before a long run."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from synref_core.corpus.screening import screen
from synref_core.corpus.tables import column_name
from synref_core.corpus.text import normalise
from synref_core.corpus.utterance import Corpus, Utterance, map_utterances
from synref_core.errors import UtteranceError
from synref_core.reference.family import timed_words

ERROR, WARNING = "error", "warning"
SMALL_CLASS = 5  # utterances
MANY_CLASSES = 50
CLIPPED_SHARE = 0.01

Finding = tuple[str, str]  # severity, problem


def check_corpus(corpus: Corpus, label: str | None = None, needs_text: bool = True) -> pd.DataFrame:
    """Return `file`, `row`, `severity` and `problem`, with no rows if all is well.

    An `error` loses an utterance or stops a run; a `warning` does neither. A problem of the whole
    corpus comes first, and has no file or row. `label` is the column to be classified (`emotion`,
    if there is one). With `needs_text`, each transcript is aligned, which a later run reuses.
    """
    corpus = screen(corpus)
    table = corpus.table
    of_corpus = [*_speaker_problems(table["speaker"]), *_class_problems(table, label)]
    problems: list[tuple] = [("", None, *finding) for finding in of_corpus]
    for file, _, reason in corpus.excluded.itertuples(index=False):
        row = re.match(r"row (\d+): ", reason)
        severity = WARNING if reason.endswith("which is kept") else ERROR
        problems.append((file, row and int(row[1]), severity, reason[row.end() if row else 0 :]))
    rows = dict(zip(table["id"], table.get("row", [None] * len(table)), strict=True))
    batch = map_utterances(_utterance_problems, table, needs_text, label="Checking")
    for file, findings in zip(batch.table["id"], batch.values, strict=True):
        problems += [(file, rows[file], *finding) for finding in findings]
    problems += [(file, rows[file], ERROR, why) for file, _, why in batch.excluded.to_numpy()]
    if (column := _label_column(table, label)) in table:
        unlabelled = table["id"][table[column].fillna("") == ""]
        problems += [(file, rows[file], WARNING, f"no `{column}`") for file in unlabelled]
    found = pd.DataFrame(problems, columns=["file", "row", "severity", "problem"])
    found = found.astype({"row": "Int64"})
    return found.sort_values(["row", "file"], na_position="first", ignore_index=True)


def _utterance_problems(utterance: Utterance, needs_text: bool) -> list[Finding]:
    findings = []
    clipped = np.mean(np.abs(utterance.audio()) > 0.99)
    if clipped > CLIPPED_SHARE:
        findings.append((WARNING, f"{clipped:.0%} of the samples are clipped"))
    if needs_text and not (utterance.text or utterance.words):
        findings.append((ERROR, "no transcript; give one in the column `text`"))
    elif needs_text:
        try:
            spoken = [word.text for word in timed_words(utterance)]
            if utterance.text and spoken != normalise(utterance.text):
                findings.append((WARNING, "the text differs from the timed words, which are used"))
        except UtteranceError as error:
            findings.append((ERROR, error.reason))
    return findings


def _speaker_problems(speakers: pd.Series) -> Iterator[Finding]:
    names = pd.Series(sorted(speakers.unique()), dtype=str)
    if names.empty:
        yield ERROR, "no utterance can be used"
    elif len(names) == 1:
        yield ERROR, f"there is one speaker only ({names[0]}), so none can be held out for testing"
    for _, alike in names.groupby(names.str.replace(r"^0+|\.0+$", "", regex=True)):
        if len(alike) > 1:
            yield WARNING, f"{' and '.join(alike)} count as different speakers; are they one?"


def _label_column(table: pd.DataFrame, label: str | None) -> str:
    return label if label is not None and label in table else column_name(label or "emotion")


def _class_problems(table: pd.DataFrame, label: str | None) -> Iterator[Finding]:
    column = _label_column(table, label)
    if column not in table:
        if label:
            yield ERROR, f"there is no column `{label}`; there are: {', '.join(table.columns)}"
        return
    classes = table[table[column].fillna("") != ""].groupby(column)["speaker"]
    if len(classes) > MANY_CLASSES:
        yield ERROR, f"`{column}` has {len(classes)} different values, too many to be classes"
        return
    if len(classes) < 2 and len(table):
        yield ERROR, f"`{column}` has {'one class only' if len(classes) else 'no values'}"
    for name, speakers in classes:
        about = f"the class {name!r} of `{column}`"
        if speakers.nunique() == 1 < table["speaker"].nunique():
            yield ERROR, f"{about} is too small to split: only {speakers.iloc[0]} has it"
        elif len(speakers) < SMALL_CLASS:
            yield WARNING, f"{about} has only {len(speakers)} utterances"
