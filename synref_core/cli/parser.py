"""The parser. A command's description is the docstring of its function."""

import argparse
from collections.abc import Callable

from synref_core import __version__
from synref_core.cli import contrast, corpus, evaluate, models, study, timeline

_QUICK_START = """\
quick start:
  synref contrast clip.wav --text "Don't forget a jacket" --out jacket
  synref manifest corpus/ --pattern '{speaker}_{sentence}_{emotion}' --out manifest.csv
  synref check manifest.csv
  synref evaluate manifest.csv --label emotion
  synref train manifest.csv --label emotion --out emotion.synref
  synref predict emotion.synref clip.wav --text "Don't forget a jacket"
  synref timeline emotion.synref interview.wav --out interview

A manifest is a CSV file with the columns file, speaker, text and your labels.
`synref COMMAND --help` lists a command's options."""


COMMANDS: dict[Callable, list] = {
    run: options
    for subject in (contrast, corpus, evaluate, models, timeline, study)
    for run, options in subject.COMMANDS.items()
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="synref",
        description="Speech emotion against synthetic neutral references.",
        epilog=_QUICK_START,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"synref {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for run, options in COMMANDS.items():
        summary = (run.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(run.__name__, help=summary, description=run.__doc__)
        command.set_defaults(run=run)
        for name, settings in options:
            command.add_argument(name, **settings)
    return parser
