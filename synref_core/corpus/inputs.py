"""From what users give to the utterances and classes that a system can take."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from synref_core import defaults
from synref_core.corpus.columns import language_faults, with_language
from synref_core.corpus.copies import is_spare_copy
from synref_core.corpus.manifest import number_copies, read_manifest
from synref_core.corpus.pretrained import INSTALL, has_neural_extra
from synref_core.corpus.screening import Screened, require_speech, sentences
from synref_core.corpus.tables import column_name
from synref_core.corpus.transcribe import lacks_text, transcribe
from synref_core.corpus.utterance import Corpus, Utterance, exclusions, make_table, map_utterances
from synref_core.errors import SynrefError

Source = str | Path | Corpus  # a manifest, or what was read from one

_LISTED = 10  # exclusions on stderr


def open_source(source: Source, language: str | None = None) -> Corpus:
    if isinstance(source, Corpus):
        return _in_language(source, language)
    return read_manifest(source, language=language)


def to_predict(source: Source, language: str | None = None) -> Corpus:
    """Every row that holds speech. Copies stay, since nothing can leak in prediction."""
    if not isinstance(source, Corpus):
        return read_manifest(source, speakers=False, language=language)
    if isinstance(source, Screened):
        return _in_language(source.with_copies(), language)
    source = _in_language(source, language)
    batch = map_utterances(_require_speech, source.table, label="Reading audio")
    return after(source, batch.table, batch.excluded)


def _in_language(corpus: Corpus, language: str | None) -> Corpus:
    table = with_language(corpus.table, language)
    if language is not None and "sentence" in table:
        table = table.assign(sentence=sentences(table))
    return replace(corpus, table=table)


def _require_speech(utterance: Utterance) -> None:
    require_speech(utterance.audio())


def recordings(
    files: Iterable[str | Path], text: str | Sequence[str] = "", language: str | None = None
) -> Corpus:
    """A corpus of audio files, with no manifest. `text` is one for all, or one for each."""
    names = [str(file) for file in ([files] if isinstance(files, str | Path) else files)]
    texts = [text] * len(names) if isinstance(text, str) else list(text)
    if not names or len(texts) != len(names):
        raise SynrefError(
            f"Got {len(names)} files and {len(texts)} transcripts. "
            "Give one transcript for all of the files, or one for each."
        )
    table = pd.DataFrame({"file": names, "text": texts, "row": range(1, len(names) + 1)})
    table["id"] = number_copies(table["file"])
    table["path"] = [str(Path(name).absolute()) for name in names]
    return Corpus(make_table(with_language(table, language).assign(speaker="")))


def known_warp(warp: str | None) -> defaults.Warp | None:
    if warp in (None, *defaults.WARPS):
        return warp  # type: ignore[return-value]
    raise SynrefError(f"No warp {warp}; there are waveform and frames.")


def leave_out(corpus: Corpus, rows: pd.Series, stage: str, reason: str) -> Corpus:
    left_out = exclusions((name, stage, reason) for name in corpus.table["id"][rows])
    return after(corpus, corpus.table[~rows].reset_index(drop=True), left_out)


def after(corpus: Corpus, table: pd.DataFrame, excluded: pd.DataFrame) -> Corpus:
    """The corpus once a stage has kept `table` and set `excluded` aside."""
    rows = [*corpus.excluded.itertuples(index=False), *excluded.itertuples(index=False)]
    return replace(corpus, table=table, excluded=exclusions(sorted(rows)))


def in_known_languages(corpus: Corpus) -> Corpus:
    """Leave out the rows whose `language` no voice speaks. If that is all of them, stop."""
    faults = language_faults(corpus.table)
    unknown = faults != ""
    if len(faults) and unknown.all():
        raise SynrefError(f"In the column `language`: {faults.iloc[0]}")
    left_out = exclusions(
        (name, "text", faults[row]) for row, name in corpus.table["id"][unknown].items()
    )
    return after(corpus, corpus.table[~unknown].reset_index(drop=True), left_out)


def with_text(corpus: Corpus, recogniser: str, otherwise: str = "") -> Corpus:
    """Recognise missing transcripts if possible. `otherwise` tells how to do without them."""
    corpus = in_known_languages(corpus)
    lacking = lacks_text(corpus.table)
    if has_neural_extra() or not lacking.any():
        return replace(corpus, table=transcribe(corpus.table, recogniser))
    cure = f"Give the text, or {INSTALL}{otherwise and ', or '}{otherwise}"
    if lacking.all():
        raise SynrefError(f"There is no transcript for the voices to say. {cure}.")
    corpus = replace(corpus, table=corpus.table.assign(recognised=False))
    return leave_out(corpus, lacking, "text", f"no transcript. {cure}")


def recognised(table: pd.DataFrame) -> pd.Series:
    return table.get("recognised", pd.Series(False, table.index)).astype(bool)


def require_enough(corpus: Corpus, max_excluded: float) -> None:
    """Stop if so many utterances failed that the rest may not stand for the corpus.

    Rows with no label, and copies of a row that is kept, have not failed.
    """
    excluded = corpus.excluded
    spare = [
        stage == "label" or is_spare_copy(reason)
        for stage, reason in zip(excluded["stage"], excluded["reason"], strict=True)
    ]
    failed = excluded[~pd.Series(spare, excluded.index, bool)]
    total = len(failed) + len(corpus.table)
    if corpus.table.empty:
        raise SynrefError(f"No utterance can be used:\n{listing(excluded)}")
    if len(failed) > max_excluded * total:
        raise SynrefError(
            f"{len(failed)} of {total} utterances cannot be used, which is over "
            f"{max_excluded:.0%}, so the rest may not stand for the corpus:\n{listing(failed)}\n"
            "Mend them, or go on without them with `--max-excluded 1`."
        )


def report_excluded(corpus: Corpus) -> None:
    if count := len(corpus.excluded):
        heading = f"Left out {count} of {count + len(corpus.table)} utterances:"
        print(heading, listing(corpus.excluded), sep="\n", file=sys.stderr)


def listing(excluded: pd.DataFrame) -> str:
    """The first exclusions, a line each. Faults come before rows that only lack a label."""
    ordered = excluded.sort_values("stage", key=lambda stage: stage == "label", kind="stable")
    lines = [f"  {file}: {reason}" for file, _, reason in ordered[:_LISTED].to_numpy()]
    if len(excluded) > _LISTED:
        lines.append(f"  and {len(excluded) - _LISTED} more, which `synref check` lists")
    return "\n".join(lines)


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
