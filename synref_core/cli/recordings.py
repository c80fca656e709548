"""The commands for a user's own recordings, over the public functions."""

import json
import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import synref_core as synref
from synref_core.errors import SynrefError
from synref_core.paths import replacing

_LISTED = 10  # words, or stretches of speech
_TABLES = (".csv", ".tsv", ".txt")
_PREDICTIONS_HEADER = b"file,speaker,truth,predicted,fold,recognised\n"
_FEATURES_MARK = b"synref"  # the key of our entry in a Parquet file's metadata


def check(arguments: Namespace) -> int:
    """List every problem of a corpus before a long run.

    An error loses an utterance or stops a run, and makes the exit status 1. A warning does neither.
    """
    from synref_core.corpus.transcribe import lacks_text
    from synref_core.references.voices import family
    from synref_core.systems.check import ERROR, WARNING, check_corpus, without_text
    from synref_core.systems.named import SYSTEMS

    corpus, lines = synref.read_manifest(arguments.corpus), []
    try:
        if arguments.voices:
            family(arguments.voices)
    except SynrefError as error:
        lines.append((ERROR, str(error)))
    needs_text = not arguments.system or SYSTEMS[arguments.system].uses_references
    if needs_text and len(corpus.table) and lacks_text(corpus.table).all():
        needs_text = False  # one line will do, in place of one for each row
        severity, cure = without_text()
        problem = f"no transcripts; for a system that uses references, {cure}"
        lines.append((severity if arguments.system else WARNING, problem))

    found = check_corpus(corpus, arguments.label, needs_text)
    places = found["file"] + (" (row " + found["row"].astype("string") + ")").fillna("")
    lines += zip(found["severity"], places + ": " + found["problem"], strict=True)
    for severity, problem in lines:
        print(f"{severity}: {problem.removeprefix(': ')}")
    errors = sum(severity == ERROR for severity, _ in lines)
    print(
        f"Rows: {len(corpus.table) + len(corpus.excluded)}. "
        f"Speakers: {corpus.table['speaker'].nunique()}. "
        f"Errors: {errors}. Warnings: {len(lines) - errors}."
    )
    return 1 if errors else 0


def contrast(arguments: Namespace) -> int:
    """Hear and see how one recording departs from neutral speech, word by word."""
    from synref_core.references.voices import named_voices
    from synref_core.systems.contrast import contrast_recording, outputs

    # A bad folder is refused before the work, not after.
    outputs(arguments.out, arguments.audio, [voice.id for voice in named_voices(arguments.voices)])
    result = contrast_recording(
        arguments.audio, arguments.text, arguments.voices, arguments.warp, arguments.recogniser
    )
    page, words = result.save(arguments.out), result.words
    if result.recognised:
        print(f"Recognised text: {' '.join(words['word'])}", file=sys.stderr)
    if gaps := [f"{start:.2f} to {end:.2f} s" for start, end in result.uncovered]:
        more = f" and {len(gaps) - _LISTED} more places" * (len(gaps) > _LISTED)
        print(
            f"No word covers the speech at {', '.join(gaps[:_LISTED])}{more}. "
            "If the text lacks words, add them: their neighbours may be misplaced.",
            file=sys.stderr,
        )
    flagged = words[words["flagged"]]
    print(
        f"Words that depart from neutral: {len(flagged)} of {len(words)} "
        f"(in neutral reading, {result.neutral.false_alarms['words']:.0f} in 100)."
    )
    for row in flagged.nlargest(_LISTED, "deviation").itertuples():
        print(f"  {row.word} at {row.start:.2f} s, deviation {row.deviation:.2f}: {row.how}")
    if unusual := [how for how in result.whole["how"] if how]:
        print(f"As a whole it is {' and '.join(unusual)} than most neutral reading.")
    print(f"Open {page}")
    return 0


def features(arguments: Namespace) -> int:
    """Write a corpus's features to a Parquet file, a row for each utterance."""
    import pyarrow
    from pyarrow import parquet

    out = _writable(arguments.out, _is_features)
    settings = {"blocks": arguments.blocks, **_settings(arguments)}
    features = synref.extract_features(arguments.corpus, **settings)
    table = pyarrow.Table.from_pandas(features, preserve_index=False)
    about = json.dumps({"version": synref.__version__, **settings})
    table = table.replace_schema_metadata({_FEATURES_MARK: about})
    with replacing(out) as scratch, scratch.open("wb") as file:
        parquet.write_table(table, file, use_dictionary=False, write_statistics=False)
    print(f"Wrote {len(features):,} rows and {features.shape[1]:,} columns to {arguments.out}.")
    return 0


def evaluate(arguments: Namespace) -> int:
    """Cross-validate a system on a labelled corpus, with no speaker in two folds."""
    from synref_core.corpus.tables import write_csv

    out = arguments.predictions and _writable(arguments.predictions, _is_predictions)
    if out and out.resolve() == Path(arguments.corpus).expanduser().resolve():
        raise SynrefError(f"{arguments.predictions} is the manifest. Choose another name.")
    settings = {"folds": arguments.folds, "seed": arguments.seed, **_settings(arguments)}
    result = synref.evaluate(arguments.corpus, arguments.label, arguments.system, **settings)
    if out:
        write_csv(result.predictions, out)
    print(json.dumps(result.to_dict(), indent=1, allow_nan=False) if arguments.json else result)
    return 0


def train(arguments: Namespace) -> int:
    """Train a system on a whole labelled corpus, and save the model."""
    from synref_core.systems.model import is_model

    out = _writable(arguments.out, is_model)
    model = synref.train(
        arguments.corpus, arguments.label, arguments.system, **_settings(arguments)
    )
    model.save(out)
    card = model.card
    classes = ", ".join(f"{name} ({count})" for name, count in card.classes.items())
    print(f"Wrote {arguments.out}: `{card.system}`, trained on {card.speakers} speakers.")
    print(f"Classes of `{card.label}`: {classes}.")
    if card.recognised:
        print(f"The text was recognised automatically for {card.recognised} of the utterances.")
    return 0


def predict(arguments: Namespace) -> int:
    """Classify recordings with a saved model, and print CSV.

    A recording that cannot be used gets a row with its problem, and makes the exit status 1.
    """
    from synref_core.corpus.tables import csv_bytes

    files, texts = arguments.audio, arguments.text or [""]
    if not any(Path(name).suffix.lower() in _TABLES for name in files):
        source = synref.recordings(files, texts[0] if len(texts) == 1 else texts)
    elif len(files) == 1 and not arguments.text:
        source = files[0]
    else:
        raise SynrefError("A manifest comes alone, with no other file and no --text.")
    made = synref.predict(arguments.model, source, arguments.recogniser)
    sys.stdout.buffer.write(csv_bytes(made))
    failed = made[made["problem"] != ""]
    for file, problem in zip(failed["file"], failed["problem"], strict=True):
        print(f"synref: {file}: {problem}", file=sys.stderr)
    return 1 if len(failed) else 0


def _settings(arguments: Namespace) -> dict[str, Any]:
    names = ("voices", "warp", "encoder", "recogniser", "max_excluded")
    return {name: getattr(arguments, name) for name in names if name in arguments}


def _writable(name: str, is_ours: Callable[[Path], bool]) -> Path:
    """An existing file is replaced only if it is empty or `is_ours`, so no input ever is."""
    path = Path(name).absolute()
    if path.is_dir() or name.endswith("/"):
        raise SynrefError(f"{name} is a folder. Name a file to write.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise SynrefError(
            f"{name} exists, and this command did not write it. Remove it, or choose another name."
        )
    try:
        tempfile.TemporaryFile(dir=next(filter(Path.exists, path.parents))).close()
    except OSError as error:
        raise SynrefError(f"Cannot write {name}: {error.strerror}.") from error
    return path


def _is_features(path: Path) -> bool:
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            return _FEATURES_MARK in (parquet.read_schema(file).metadata or {})
    except (OSError, ArrowException):
        return False


def _is_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_PREDICTIONS_HEADER)) == _PREDICTIONS_HEADER
