"""The `synref` command. Each subcommand is a module with `add_arguments` and `run`.

Those modules import the core inside `run`, so that `--help` answers at once.
"""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from synref_core import __version__
from synref_core.errors import SynrefError

COMMANDS = (
    "check",
    "contrast",
    "features",
    "evaluate",
    "train",
    "predict",
    "new",
    "listen",
    "cache",
)
FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141

_QUICK_START = """\
quick start:
  synref contrast clip.wav --text "Don't forget a jacket" --out jacket
  synref check manifest.csv
  synref evaluate manifest.csv --label emotion
  synref train manifest.csv --label emotion --out emotion.synref
  synref predict emotion.synref clip.wav --text "Don't forget a jacket"

A manifest is a CSV file with the columns file, speaker, text and your labels.
`synref COMMAND --help` lists a command's options."""


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="synref",
        description="Speech emotion against synthetic neutral references.",
        epilog=_QUICK_START,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"synref {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # joblib renews a worker that has grown, as one does on loading a voice. No work is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    try:
        parser = build_parser()
        arguments = parser.parse_args(argv)
        if "run" not in arguments:
            parser.exit(2, parser.format_help())
        status = arguments.run(arguments)
        sys.stdout.flush()  # here, where a failure is caught
        return status
    except SynrefError as error:
        print(f"synref: {error}", file=sys.stderr)
        return FAILED
    except KeyboardInterrupt:
        print("\nsynref: interrupted. Finished work is kept in the cache.", file=sys.stderr)
        return INTERRUPTED
    except MemoryError:
        print("synref: out of memory. Try fewer --jobs, or a smaller corpus.", file=sys.stderr)
        return FAILED
    except UnicodeEncodeError as error:
        name = ascii(error.object[:200])
        print(f"synref: cannot spell {name}. Use UTF-8 names, and LANG=C.UTF-8.", file=sys.stderr)
        return FAILED
    except BrokenPipeError:
        _drop_unwritten_output()
        return PIPE_CLOSED
    except OSError as error:
        about = f"{error.filename}: " if error.filename else ""
        print(f"synref: {about}{error.strerror or error}.", file=sys.stderr)
        _drop_unwritten_output()
        return FAILED


def _drop_unwritten_output() -> None:
    """Python would try it again on leaving, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
