"""From what users give to the utterances and classes that a system can take."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from synref_core import defaults
from synref_core.corpus.arrays import array_name, as_file, in_memory
from synref_core.corpus.columns import are_ratings, language_faults, numbers_in, with_language
from synref_core.corpus.copies import is_spare_copy
from synref_core.corpus.manifest import MANIFEST_HINT, is_audio_file, number_copies, read_manifest
from synref_core.corpus.pretrained import INSTALL, has_neural_extra
from synref_core.corpus.screening import Screened, require_speech, screen, sentences
from synref_core.corpus.tables import column_name
from synref_core.corpus.transcribe import lacks_text
from synref_core.corpus.transcribe import transcribe as transcribe_table
from synref_core.corpus.utterance import Corpus, Utterance, exclusions, make_table, map_utterances
from synref_core.corpus.wrong_language import wrong_languages
from synref_core.errors import SynrefError

Recording = str | os.PathLike | tuple  # a file, or an array and its rate in either order
# A path may be that of a manifest.
Source: TypeAlias = Corpus | pd.DataFrame | Recording | Iterable[Recording]

_LISTED = 10  # exclusions on stderr


def open_source(
    source: Source, language: str | None = None, speakers: bool | None = True
) -> Corpus:
    """The screened corpus, from any form of it. `speakers` is as in `read_manifest`."""
    if isinstance(source, Corpus):
        return _in_language(source, language)
    if isinstance(source, pd.DataFrame) and {"id", "path", "words"} <= set(source):
        return _corpus_of(source, language)
    if is_manifest(source):
        return read_manifest(source, speakers=speakers, language=language)
    return screen(recordings(source, language=language))


def to_predict(
    source: Source,
    language: str | None = None,
    speakers: bool = False,
    text: str | Sequence[str] = "",
) -> Corpus:
    """Every row that holds speech. Copies stay, since nothing can leak in prediction.

    With `speakers`, a manifest's `speaker` is read if it has one. `text` is as in `recordings`.
    """
    if isinstance(source, Corpus) or is_manifest(source):
        if not isinstance(text, str) or text:
            raise SynrefError("`text` goes with recordings. A table gives it in its column `text`.")
        corpus = open_source(source, language, None if speakers else False)
    else:
        corpus = recordings(source, text, language)
    if isinstance(corpus, Screened):
        return corpus.with_copies()
    batch = map_utterances(_require_speech, corpus.table, label="Reading audio")
    return after(corpus, batch.table, batch.excluded)


def is_manifest(source: Source) -> bool:
    if isinstance(source, str | os.PathLike):
        return not is_audio_file(Path(source).expanduser())
    return isinstance(source, pd.DataFrame)


def _corpus_of(table: pd.DataFrame, language: str | None) -> Corpus:
    """Rows that were taken from corpora's tables. Once joined, they may hold copies."""
    if table.empty:
        raise SynrefError("The DataFrame has no rows.")
    table = with_language(table.reset_index(drop=True), language)
    table = table.assign(id=number_copies(table["id"].astype(str)), row=table.index + 1)
    return screen(Corpus(make_table(table.assign(speaker=table.get("speaker", "")))))


def _in_language(corpus: Corpus, language: str | None) -> Corpus:
    def spoken(table: pd.DataFrame) -> pd.DataFrame:
        table = with_language(table, language)
        if language is not None and "sentence" in table:
            return table.assign(sentence=sentences(table))
        return table

    if isinstance(corpus, Screened) and len(corpus.copies):
        corpus = replace(corpus, copies=spoken(corpus.copies))
    return replace(corpus, table=spoken(corpus.table))


def _require_speech(utterance: Utterance) -> None:
    require_speech(utterance.audio())


def recordings(
    files: Recording | Iterable[Recording],
    text: str | Sequence[str] = "",
    language: str | None = None,
) -> Corpus:
    """A corpus of audio files or arrays, with no manifest. `text` is one for all, or one for each.

    An array comes as `(samples, rate)` or `(rate, samples)`, and is named `array 1` and so on.
    """
    several = isinstance(files, Iterable) and not isinstance(files, str | bytes | Mapping)
    given: list[Any] = list(files) if several and not in_memory(files) else [files]  # type: ignore[arg-type]
    texts = list(text) if isinstance(text, Iterable) and not isinstance(text, str) else None
    texts = [text] * len(given) if texts is None else texts  # type: ignore[list-item]
    if not given or len(texts) != len(given):
        raise SynrefError(
            f"Got {len(given)} files and {len(texts)} transcripts. "
            "Give one transcript for all of the files, or one for each."
        )
    names = [recording_name(one, number, len(given)) for number, one in enumerate(given, 1)]
    table = pd.DataFrame({"file": names, "row": range(1, len(names) + 1)})
    table["text"] = ["" if pd.isna(one) else str(one) for one in texts]
    table["id"] = number_copies(table["file"])
    table["path"] = [str(_file_of(one, name)) for one, name in zip(given, names, strict=True)]
    return Corpus(make_table(with_language(table, language).assign(speaker="")))


def one_recording(source: Recording) -> Path:
    """The audio file itself, or one that holds an array, with all of its channels."""
    return _file_of(source, recording_name(source))


def recording_name(source: Recording, number: int = 1, count: int = 1) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else array_name(number, count)


def _file_of(source: Recording, name: str) -> Path:
    if in_memory(source):
        return as_file(source, name)
    if not isinstance(source, str | os.PathLike):
        raise SynrefError(
            f"A recording is an audio file's path or (samples, rate), not {type(source).__name__}."
        )
    return Path(os.path.expanduser(source)).absolute()  # noqa: PTH111 (never raises)


def known_warp(warp: str | None) -> defaults.Warp | None:
    if warp in (None, *defaults.WARPS):
        return warp  # type: ignore[return-value]
    raise SynrefError(f"No warp {warp}; there are waveform and frames.")


def leave_out(corpus: Corpus, rows: pd.Series, stage: Any, reason: Any) -> Corpus:
    """`stage` and `reason` are each one text, or a column of them for the whole table."""
    why = pd.DataFrame({"file": corpus.table["id"], "stage": stage, "reason": reason})
    return after(corpus, corpus.table[~rows].reset_index(drop=True), why[rows])


def after(corpus: Corpus, table: pd.DataFrame, excluded: pd.DataFrame) -> Corpus:
    """The corpus once a stage has kept `table` and set `excluded` aside."""
    rows = [*corpus.excluded.itertuples(index=False), *excluded.itertuples(index=False)]
    return replace(corpus, table=table, excluded=exclusions(sorted(rows)))


def in_known_languages(corpus: Corpus) -> Corpus:
    """Leave out the rows whose `language` no voice speaks. If that is all of them, stop."""
    faults = language_faults(corpus.table)
    if len(faults) and (faults != "").all():
        raise SynrefError(f"In the column `language`: {faults.iloc[0]}")
    return leave_out(corpus, faults != "", "text", faults)


def in_right_languages(corpus: Corpus) -> Corpus:
    """Leave out the rows whose text is in another language. If that is all text, stop."""
    faults = wrong_languages(corpus.table)
    judged = faults[corpus.table["text"].str.strip() != ""]
    if len(judged) and (judged != "").all():
        raise SynrefError(f"{corpus.table.at[judged.index[0], 'id']}: {judged.iloc[0]}.")
    return leave_out(corpus, faults != "", "text", faults)


def with_text(corpus: Corpus, recogniser: str, otherwise: str = "") -> Corpus:
    """Recognise missing transcripts if possible. `otherwise` tells how to do without them."""
    corpus = in_right_languages(in_known_languages(corpus))
    lacking = lacks_text(corpus.table)
    if has_neural_extra() or not lacking.any():
        return replace(corpus, table=transcribe_table(corpus.table, recogniser))
    cure = f"Give the text, or {INSTALL}{otherwise and ', or '}{otherwise}"
    if lacking.all():
        raise SynrefError(f"There is no transcript for the voices to say. {cure}.")
    corpus = replace(corpus, table=corpus.table.assign(recognised=False))
    return leave_out(corpus, lacking, "text", f"no transcript. {cure}")


def transcribe(
    table: Source, model: str = defaults.RECOGNISER, language: str | None = None
) -> pd.DataFrame:
    """A corpus's table with its missing `text` filled in by Whisper, and marked `recognised`."""
    if isinstance(table, pd.DataFrame) and "words" in table and "path" in table:
        return transcribe_table(with_language(table, language), model)
    corpus = in_known_languages(to_predict(table, language, speakers=True))
    require_enough(corpus, 1)
    report_excluded(corpus)
    rows = corpus.table.sort_values("row") if "row" in corpus.table else corpus.table
    return transcribe_table(rows, model)


def recognised(table: pd.DataFrame) -> pd.Series:
    return table.get("recognised", pd.Series(False, table.index)).fillna(False).astype(bool)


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
    if not isinstance(label, str):
        raise SynrefError(f"Give the name of one column, not a {type(label).__name__}.")
    for name in (label, column_name(label), f"manifest_{column_name(label)}"):
        if name in columns:
            return name
    if set(columns) <= {"language"} and len(table) and (table["speaker"] == "").all():
        raise SynrefError(f"Audio alone has no `{label}`: a manifest is needed. {MANIFEST_HINT}")
    raise SynrefError(
        f"There is no label column `{label}`. There are: {', '.join(columns) or 'none'}."
    )


def labelled(corpus: Corpus, column: str, numeric: bool = False) -> Corpus:
    """Make `column` hold classes as text or ratings as floats, and leave out the rows with none.

    Numbers are ratings if some are not whole, or with `numeric`. They keep their scale.
    """
    given = corpus.table[column]
    missing = given.isna() | (given.astype(str) == "")
    if missing.all():
        raise SynrefError(f"The column `{column}` is empty.")
    numbers, bad = numbers_in(given)
    if numeric or are_ratings(numbers, bad):
        if numbers.isna().all():
            raise SynrefError(
                f"`{column}` holds no numbers, but {given[~missing].iloc[0]!r} and the like. "
                "For classes, leave out `--numeric`."
            )
        faults = given.map(lambda cell: f"{column} {cell!r} is not a plain number")
        corpus = replace(corpus, table=corpus.table.assign(**{column: numbers}))
        corpus = leave_out(corpus, bad, "input", faults)
        return leave_out(corpus, corpus.table[column].isna(), "label", f"no `{column}`")
    if numbers.nunique() > MANY_CLASSES:
        raise SynrefError(
            f"`{column}` holds {numbers.nunique()} whole numbers from {numbers.min():.15g} to "
            f"{numbers.max():.15g}, too many to be classes. If they are ratings, add `--numeric`."
        )
    classes = given.astype(str) if bad.any() else given.astype(str).str.removesuffix(".0")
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
