"""What several commands share: their options, and the check on their outputs."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from synref_core import defaults
from synref_core.errors import SynrefError


def add_voices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--voices",
        metavar="FAMILY",
        default=defaults.VOICES,
        help="portable, full, built-in, or a list such as flite:slt,espeak:Male1 "
        "(default: %(default)s)",
    )


def add_warp(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    parser.add_argument(
        "--warp",
        choices=defaults.WARPS,
        default=default,
        help="align the references' audio, or only their frames, which is quicker "
        f"(default: {default or 'as the system prefers'})",
    )


def add_jobs(parser: argparse.ArgumentParser) -> None:
    """The command passes the value to `parallel.configure`."""
    parser.add_argument(
        "--jobs", metavar="N", type=whole_number(1), help="worker processes (default: all cores)"
    )


def add_recogniser(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--recogniser",
        metavar="NAME",
        default=defaults.RECOGNISER,
        help="the Whisper model, by name or folder, for speech with no transcript "
        "(default: %(default)s)",
    )


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus", metavar="CORPUS", help="a CSV manifest with the columns file, speaker and text"
    )


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    """What every command that measures a whole corpus takes; see `corpus_options`."""
    add_voices(parser)
    add_warp(parser)
    add_recogniser(parser)
    parser.add_argument(
        "--max-excluded",
        metavar="SHARE",
        type=_share,
        default=defaults.MAX_EXCLUDED,
        help="stop if a larger share of the utterances cannot be used (default: %(default)s)",
    )
    add_jobs(parser)


def corpus_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("voices", "warp", "encoder", "recogniser", "max_excluded")
    return {name: getattr(arguments, name) for name in names if name in arguments}


def add_task(parser: argparse.ArgumentParser) -> None:
    """What `evaluate` and `train` learn, and with which system."""
    add_corpus(parser)
    parser.add_argument("--label", metavar="COLUMN", required=True, help="the column of classes")
    parser.add_argument(
        "--system",
        choices=defaults.SYSTEM_NAMES,
        default=defaults.SYSTEM,
        help="baseline and supervector need no text or voices; neural needs the `neural` extra "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME",
        default=defaults.ENCODER,
        help="the neural system's model, by name or folder (default: %(default)s)",
    )


def whole_number(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"needs a whole number from {least} up, not {text!r}")
        return int(text)

    return read


def _share(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"needs a share from 0 to 1, not {text!r}")


def writable_file(name: str, is_ours: Callable[[Path], bool]) -> Path:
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
