"""The `synref` command: its entry point, and how a failure ends.

Each other module has some commands and their options. These import the core only once they run,
so that `--help` answers at once.
"""

import os
import sys
import warnings
from collections.abc import Sequence

import synref_core
from synref_core.cli.parser import build_parser
from synref_core.errors import SynrefError

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    # joblib renews a worker that has grown, as one does on loading a voice. No work is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    try:
        parser = build_parser()
        arguments = parser.parse_args(argv)
        if "run" not in arguments:
            parser.exit(2, parser.format_help())
        if "jobs" in arguments:
            synref_core.configure(arguments.jobs)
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
