"""Everything that is wrong with a corpus, found in one pass before a long run."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from synref_core.corpus.columns import language_faults
from synref_core.corpus.copies import is_spare_copy
from synref_core.corpus.inputs import MANY_CLASSES, Source, find_label, labelled, open_source
from synref_core.corpus.pretrained import INSTALL, has_neural_extra
from synref_core.corpus.screening import screen
from synref_core.corpus.text import normalise
from synref_core.corpus.transcribe import lacks_text
from synref_core.corpus.utterance import Corpus, Utterance, languages_of, map_utterances
from synref_core.corpus.wrong_language import wrong_languages
from synref_core.defaults import LANGUAGE
from synref_core.errors import SynrefError, UtteranceError
from synref_core.evaluation.splitters import split_column, split_roles
from synref_core.references.family import prepare, timed_words
from synref_core.references.uncovered import uncovered
from synref_core.references.voices.espeak import template_voice
from synref_core.systems.normaliser import enrols

ERROR, WARNING = "error", "warning"
SMALL_CLASS = 5  # utterances
CLIPPED_SHARE = 0.01

Finding = tuple[str, str]  # severity, problem


def check_corpus(
    corpus: Source,
    label: str | None = None,
    needs_text: bool = True,
    language: str | None = None,
    numeric: bool = False,
) -> pd.DataFrame:
    """Return `file`, `row`, `severity` and `problem`, with no rows if all is well.

    An `error` loses an utterance or stops a run; a `warning` does neither. A problem of the whole
    corpus comes first, and has no file or row. `label` is the column to be predicted (`emotion`,
    if there is one). With `needs_text`, each transcript is aligned, which a later run reuses.
    """
    corpus = screen(open_source(corpus, language))
    table = corpus.table
    findings = [("", *finding) for finding in _speaker_problems(table["speaker"])]
    if len(table) and (label or "emotion" in table):
        findings += _label_problems(corpus, label or "emotion", numeric)
    findings += [("", *finding) for finding in _protocol_problems(table)]
    aligned = pd.Series(needs_text, table.index)
    if needs_text:
        faults = language_faults(table)
        faults = faults.where(faults != "", wrong_languages(table[faults == ""]))
        aligned = faults == ""
        findings += _language_problems(table["id"][~aligned], faults[~aligned], len(table))
        _speak_templates(table[aligned])
    batch = map_utterances(_utterance_problems, table, label="Checking", each=aligned.tolist())
    for file, its_own in zip(batch.table["id"], batch.values, strict=True):
        findings += [(file, *finding) for finding in its_own]
    findings += [(file, ERROR, reason) for file, _, reason in batch.excluded.to_numpy()]
    if needs_text:
        severity, cure = without_text()
        findings += [
            (f, severity, f"no transcript; {cure}") for f in table["id"][lacks_text(table)]
        ]

    rows = dict(zip(table["id"], table.get("row", [None] * len(table)), strict=True))
    problems: list[tuple] = [(file, rows.get(file), *finding) for file, *finding in findings]
    for file, _, reason in corpus.excluded.itertuples(index=False):
        row = re.match(r"row (\d+): ", reason)
        severity = WARNING if is_spare_copy(reason) else ERROR
        problems.append((file, row and int(row[1]), severity, reason[row.end() if row else 0 :]))
    found = pd.DataFrame(problems, columns=["file", "row", "severity", "problem"])
    found = found.astype({"row": "Int64"})
    return found.sort_values(["row", "file"], na_position="first", ignore_index=True)


def without_text() -> Finding:
    """How grave a missing transcript is on this installation, and what follows from it."""
    if has_neural_extra():
        return WARNING, "the text will be recognised"
    return ERROR, f"give the text, or {INSTALL}"


def _language_problems(files: pd.Series, faults: pd.Series, n_rows: int) -> list[tuple]:
    """One line will do for a fault of every row."""
    if len(faults) == n_rows > 1 and faults.nunique() == 1:
        return [("", ERROR, f"in every row, {faults.iloc[0]}")]
    return [(file, ERROR, fault) for file, fault in zip(files, faults, strict=True)]


def _speak_templates(table: pd.DataFrame) -> None:
    """Other languages are aligned against a voice, which is quicker at many sentences at once."""
    for language in set(languages_of(table)) - {LANGUAGE}:
        unaligned = table[(table["language"] == language) & table["words"].isna()]
        prepare(unaligned, [template_voice(language)])


def _utterance_problems(utterance: Utterance, needs_text: bool) -> list[Finding]:
    findings = []
    clipped = np.mean(np.abs(utterance.audio()) > 0.99)
    if clipped > CLIPPED_SHARE:
        findings.append((WARNING, f"{clipped:.0%} of the samples are clipped"))
    if needs_text and (utterance.text or utterance.words):
        try:
            findings += _transcript_problems(replace(utterance, keep_silence=True))
        except UtteranceError as error:
            findings.append((ERROR, error.reason))
    return findings


def _transcript_problems(utterance: Utterance) -> Iterator[Finding]:
    words = timed_words(utterance)
    said = normalise(utterance.text, utterance.language)
    if utterance.text and _letters(word.text for word in words) != _letters(said):
        yield WARNING, "the text differs from the timed words, which are used"
    if stretches := uncovered(utterance, words, thorough=False):
        seconds = np.add(stretches, utterance.start or 0)
        times = ", ".join(f"{start:.2f} to {end:.2f} s" for start, end in seconds)
        yield WARNING, f"no word covers the speech at {times}; does the transcript lack a word?"


def _letters(words: Iterable[str]) -> list[str]:
    """Aligners differ in where they cut `l'homme` or a run of kana."""
    return [letter for word in words for letter in word if letter.isalnum()]


def _speaker_problems(speakers: pd.Series) -> Iterator[Finding]:
    names = pd.Series(sorted(speakers.unique()), dtype=str)
    if names.empty:
        yield ERROR, "no utterance can be used"
    elif len(names) == 1 and names[0]:
        yield ERROR, f"there is one speaker only ({names[0]}), so none can be held out for testing"


def _protocol_problems(table: pd.DataFrame) -> Iterator[Finding]:
    """Of the columns that `evaluate` and `train` read without being asked."""
    try:
        enrols(table)
    except SynrefError as error:
        yield ERROR, str(error)
    try:
        if column := split_column(table):
            sides = split_roles(table[column]).replace("", None).groupby(table["speaker"]).nunique()
            if shared := int((sides > 1).sum()):
                yield WARNING, f"`{column}` puts {shared} of the speakers on more than one side"
    except SynrefError as error:
        yield ERROR, str(error)


def _label_problems(corpus: Corpus, label: str, numeric: bool) -> Iterator[tuple[str, str, str]]:
    """Yield file, severity and problem. The column is found and read as `evaluate` does it."""
    try:
        column = find_label(corpus.table, label)
        kept = labelled(Corpus(corpus.table), column, numeric)
    except SynrefError as error:
        yield "", ERROR, str(error)
        return
    if not is_float_dtype(kept.table[column]):
        for finding in _class_problems(kept.table, column, corpus.table["speaker"].nunique()):
            yield "", *finding
    elif kept.table[column].nunique() < 2:
        yield "", ERROR, f"`{column}` has one value only"
    for file, stage, reason in kept.excluded.to_numpy():
        yield file, WARNING if stage == "label" else ERROR, reason


def _class_problems(table: pd.DataFrame, column: str, n_speakers: int) -> Iterator[Finding]:
    classes = table.groupby(column)["speaker"]
    if len(classes) > MANY_CLASSES:
        yield ERROR, f"`{column}` has {len(classes)} different values, too many to be classes"
        return
    if len(classes) < 2:
        yield ERROR, f"`{column}` has one class only"
    for name, speakers in classes:
        about = f"the class {name!r} of `{column}`"
        if speakers.nunique() == 1 < n_speakers:
            yield ERROR, f"{about} is too small to split: only {speakers.iloc[0]} has it"
        elif len(speakers) < SMALL_CLASS:
            yield WARNING, f"{about} has only {len(speakers)} utterances"
