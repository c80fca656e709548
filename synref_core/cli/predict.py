"""Classify recordings with a saved model, and print CSV.

A recording that cannot be used gets a row with its problem, and makes the exit status 1.
"""

import argparse
import sys
from pathlib import Path

from synref_core.cli import options
from synref_core.errors import SynrefError

_TABLES = (".csv", ".tsv", ".txt")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from `synref train`")
    parser.add_argument("audio", metavar="AUDIO", nargs="+", help="audio files, or one manifest")
    parser.add_argument(
        "--text",
        metavar="T",
        action="append",
        default=[],
        help="what is said: once for all of the files, or once for each",
    )
    options.add_recogniser(parser)
    options.add_jobs(parser)


def run(arguments: argparse.Namespace) -> int:
    from synref_core import parallel
    from synref_core.corpus.inputs import recordings
    from synref_core.corpus.tables import csv_bytes
    from synref_core.systems.tasks import predict

    files, texts = arguments.audio, arguments.text or [""]
    if not any(Path(name).suffix.lower() in _TABLES for name in files):
        source = recordings(files, texts[0] if len(texts) == 1 else texts)
    elif len(files) == 1 and not arguments.text:
        source = files[0]
    else:
        raise SynrefError("A manifest comes alone, with no other file and no --text.")
    parallel.configure(arguments.jobs)
    made = predict(arguments.model, source, arguments.recogniser)
    sys.stdout.buffer.write(csv_bytes(made))
    failed = made[made["problem"] != ""]
    for file, problem in zip(failed["file"], failed["problem"], strict=True):
        print(f"synref: {file}: {problem}", file=sys.stderr)
    return 1 if len(failed) else 0
