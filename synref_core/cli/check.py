"""List every problem of a corpus before a long run.

An error loses an utterance or stops a run, and makes the exit status 1. A warning does neither.
"""

import argparse

from synref_core import defaults
from synref_core.cli import options
from synref_core.errors import SynrefError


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
    from synref_core.corpus.manifest import read_manifest
    from synref_core.corpus.transcribe import lacks_text
    from synref_core.references.voices import family
    from synref_core.systems.check import ERROR, WARNING, check_corpus, without_text
    from synref_core.systems.named import SYSTEMS

    parallel.configure(arguments.jobs)
    corpus, lines = read_manifest(arguments.corpus), []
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
