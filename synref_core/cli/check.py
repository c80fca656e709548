"""List every problem of a corpus before a long run.

An error loses an utterance or stops a run, and makes the exit status 1. A warning does neither.
"""

import argparse
from typing import TYPE_CHECKING

from synref_core import defaults
from synref_core.cli import options

if TYPE_CHECKING:
    from synref_core.check import Finding
    from synref_core.corpus.utterance import Corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_corpus(parser)
    parser.add_argument("--label", metavar="COLUMN", help="the classes (default: emotion, if any)")
    parser.add_argument(
        "--system", choices=defaults.SYSTEM_NAMES, help="check only what this system needs"
    )
    parser.add_argument("--voices", metavar="FAMILY", help="also check that these are installed")
    options.add_jobs(parser)


def run(arguments: argparse.Namespace) -> int:
    from synref_core import parallel
    from synref_core.check import ERROR, WARNING, check_corpus
    from synref_core.corpus.manifest import read_manifest
    from synref_core.corpus.pretrained import INSTALL, has_neural_extra
    from synref_core.corpus.transcribe import lacks_text
    from synref_core.systems.registry import SYSTEMS

    parallel.configure(arguments.jobs)
    corpus = read_manifest(arguments.corpus)
    label, general = _named_things(corpus, arguments)
    needs_text = not arguments.system or SYSTEMS[arguments.system].uses_references
    cure = "the text will be recognised" if has_neural_extra() else f"give the text, or {INSTALL}"
    severity = WARNING if has_neural_extra() else ERROR
    if needs_text and len(corpus.table) and lacks_text(corpus.table).all():
        needs_text = False
        problem = f"no transcripts; for a system that uses references, {cure}"
        general.append((severity if arguments.system else WARNING, problem))

    found = check_corpus(corpus, label, needs_text)
    untranscribed = found["problem"].str.startswith("no transcript")
    found.loc[untranscribed, ["severity", "problem"]] = severity, f"no transcript; {cure}"
    places = found["file"] + (" (row " + found["row"].astype("string") + ")").fillna("")
    lines = [*general, *zip(found["severity"], places + ": " + found["problem"], strict=True)]
    for severity, problem in lines:
        print(f"{severity}: {problem.removeprefix(': ')}")
    errors = sum(severity == ERROR for severity, _ in lines)
    print(
        f"Rows: {len(corpus.table) + len(corpus.excluded)}. "
        f"Speakers: {corpus.table['speaker'].nunique()}. "
        f"Errors: {errors}. Warnings: {len(lines) - errors}."
    )
    return 1 if errors else 0


def _named_things(
    corpus: "Corpus", arguments: argparse.Namespace
) -> tuple[str | None, list["Finding"]]:
    """Return the label's column, and what is wrong with it or with the voices."""
    from synref_core.api.labels import find_label, labelled
    from synref_core.check import ERROR
    from synref_core.errors import SynrefError
    from synref_core.reference.voices import family

    label, findings = None, []
    try:
        if arguments.label and len(corpus.table):
            column = find_label(corpus.table, arguments.label)
            labelled(corpus, column)
            label = column
    except SynrefError as error:
        findings.append((ERROR, str(error)))
    try:
        if arguments.voices:
            family(arguments.voices)
    except SynrefError as error:
        findings.append((ERROR, str(error)))
    return label, findings
