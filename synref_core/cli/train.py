"""Train a system on a whole labelled corpus, and save the model."""

import argparse

from synref_core.cli import options
from synref_core.cli.options import writable_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_task(parser)
    parser.add_argument("--out", metavar="MODEL", required=True, help="the file to write")
    options.add_corpus_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from synref_core import parallel
    from synref_core.systems.model import is_model
    from synref_core.systems.tasks import train

    out = writable_file(arguments.out, is_model)
    parallel.configure(arguments.jobs)
    settings = options.corpus_options(arguments)
    model = train(arguments.corpus, arguments.label, arguments.system, **settings)
    model.save(out)
    card = model.card
    classes = ", ".join(f"{name} ({count})" for name, count in card.classes.items())
    print(f"Wrote {arguments.out}: `{card.system}`, trained on {card.speakers} speakers.")
    print(f"Classes of `{card.label}`: {classes}.")
    if card.recognised:
        print(f"The text was recognised automatically for {card.recognised} of the utterances.")
    return 0
