"""The commands that prepare a corpus and measure it."""

import json
from argparse import ArgumentTypeError, Namespace
from pathlib import Path

import synref_core as synref
from synref_core import defaults
from synref_core.cli.options import ALPHA, CORPUS, JOBS, LANGUAGE, MEASURING, chosen, option
from synref_core.errors import SynrefError
from synref_core.paths import replacing
from synref_core.systems.outputs import writable

_FEATURES_MARK = b"synref"  # the key of our entry in a Parquet file's metadata


def manifest(arguments: Namespace) -> int:
    """Make a manifest from a folder's file names and its own tables.

    It shows what it found and what did not match. Without --out, it writes nothing.
    """
    from synref_core.corpus.folder import survey

    rename, where = _once(arguments.rename, "--rename"), _once(arguments.where, "--where")
    _, lines = survey(
        arguments.folder,
        arguments.pattern,
        arguments.join,
        rename,
        where,
        arguments.language,
        arguments.out,
    )
    print(*lines, sep="\n")
    if arguments.out is None:
        print("Nothing was written. When this looks right, add --out manifest.csv.")
    return 0


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"needs a column's name, `=` and a value, not {text!r}")
    return name, value


def _once(pairs: list[tuple[str, str]] | None, flag: str) -> dict[str, str]:
    given = dict(pairs or [])
    for name, value in pairs or []:
        if given[name] != value:
            raise SynrefError(f"{flag} names `{name}` twice. Give it once.")
    return given


def check(arguments: Namespace) -> int:
    """List every problem of a corpus before a long run.

    An error loses an utterance or stops a run, and makes the exit status 1. A warning does neither.
    """
    from synref_core.corpus.columns import language_faults
    from synref_core.corpus.transcribe import lacks_text
    from synref_core.corpus.utterance import languages_of
    from synref_core.references.voices import family
    from synref_core.systems.check import ERROR, WARNING, check_corpus, without_text
    from synref_core.systems.named import SYSTEMS

    corpus, lines = synref.read_manifest(arguments.corpus, language=arguments.language), []
    try:
        if arguments.voices:
            family(
                arguments.voices, languages_of(corpus.table[language_faults(corpus.table) == ""])
            )
    except SynrefError as error:
        lines.append((ERROR, str(error)))
    needs_text = not arguments.system or SYSTEMS[arguments.system].uses_references
    if needs_text and len(corpus.table) and lacks_text(corpus.table).all():
        needs_text = False  # one line will do, in place of one for each row
        severity, cure = without_text()
        problem = f"no transcripts; for a system that uses references, {cure}"
        lines.append((severity if arguments.system else WARNING, problem))

    found = check_corpus(corpus, arguments.label, needs_text, numeric=arguments.numeric)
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


def features(arguments: Namespace) -> int:
    """Write a corpus's features to a Parquet file, a row for each utterance."""
    import pyarrow
    from pyarrow import parquet

    from synref_core.corpus.manifest import TABLE_SUFFIXES

    out = writable(arguments.out, _is_features)
    if out.suffix.lower() in TABLE_SUFFIXES:
        raise SynrefError(f"Features are written as Parquet. Name the file {out.stem}.parquet.")
    settings = chosen(arguments, "blocks")
    features = synref.extract_features(arguments.corpus, **settings)
    table = pyarrow.Table.from_pandas(features, preserve_index=False)
    about = json.dumps({"version": synref.__version__, **settings})
    table = table.replace_schema_metadata({_FEATURES_MARK: about})
    with replacing(out) as scratch, scratch.open("wb") as file:
        parquet.write_table(table, file, use_dictionary=False, write_statistics=False)
    print(f"Wrote {len(features):,} rows and {features.shape[1]:,} columns to {arguments.out}.")
    return 0


def _is_features(path: Path) -> bool:
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            return _FEATURES_MARK in (parquet.read_schema(file).metadata or {})
    except (OSError, ArrowException):
        return False


COMMANDS = {
    manifest: [
        option("folder", "FOLDER", "a corpus as it was downloaded"),
        option(
            "--pattern",
            "P",
            "fields in the paths, such as '{speaker}/{sentence}_{emotion}_*', or with widths "
            "'{speaker:2}{sentence:3}{emotion:1}*'; of several, the first that matches",
            action="append",
        ),
        option(
            "--join",
            "TABLE",
            "a table with a row for each file, speaker, sentence or code; may be repeated",
            action="append",
        ),
        option(
            "--rename",
            "OLD=NEW",
            "a column's new name, or none to drop it; may be repeated",
            action="append",
            type=_pair,
        ),
        option(
            "--where",
            "COLUMN=VALUE",
            "keep only these rows; * stands for anything, and | parts several values",
            action="append",
            type=_pair,
        ),
        LANGUAGE,
        option("--out", "M.csv", "the file to write, which must not exist"),
    ],
    check: [
        CORPUS,
        option("--label", "COLUMN", "the classes or ratings (default: emotion, if any)"),
        option("--numeric", None, "the label's whole numbers are ratings", action="store_true"),
        option(
            "--system", None, "check only what this system needs", choices=defaults.SYSTEM_NAMES
        ),
        LANGUAGE,
        option("--voices", "FAMILY", "also check that these are installed"),
        JOBS,
    ],
    features: [
        CORPUS,
        option("--out", "F.parquet", "the file to write", required=True),
        option(
            "--blocks",
            "LIST",
            f"any of {', '.join(defaults.BLOCK_NAMES)}; baseline alone needs no text or voices",
            default=",".join(defaults.FULL_BLOCKS),
        ),
        ALPHA,
        *MEASURING,
    ],
}
