"""The options that several commands share, and the guard on the files that they write."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from synref_core import defaults
from synref_core.errors import SynrefError


def whole_number(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"needs a whole number from {least} up, not {text!r}")
        return int(text)

    return read


def share(text: str) -> float:
    try:
        if 0 <= float(text) <= 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"needs a share from 0 to 1, not {text!r}")


def option(name: str, metavar: str | None, help: str, **more: Any) -> tuple[str, dict]:
    help += " (default: %(default)s)" if "default" in more else ""
    return name, {"help": help, **more} | ({"metavar": metavar} if metavar else {})


CORPUS = option("corpus", "CORPUS", "a CSV manifest with the columns file, speaker and text")
JOBS = option("--jobs", "N", "worker processes (default: all cores)", type=whole_number(1))
VOICES = option(
    "--voices",
    "FAMILY",
    "portable, full, built-in, or a list such as flite:slt,espeak:Male1",
    default=defaults.VOICES,
)
RECOGNISER = option(
    "--recogniser",
    "NAME",
    "the Whisper model, by name or folder, for speech with no transcript",
    default=defaults.RECOGNISER,
)
WARP = "align the references' audio, or only their frames, which is quicker"
LANGUAGE = option(
    "--language",
    "CODE",
    "of the speech, such as pl, where no column `language` gives it (default: English)",
)
MEASURING = [
    LANGUAGE,
    VOICES,
    option("--warp", None, f"{WARP} (default: as the system prefers)", choices=defaults.WARPS),
    RECOGNISER,
    option(
        "--max-excluded",
        "SHARE",
        "stop if a larger share of the utterances cannot be used",
        type=share,
        default=defaults.MAX_EXCLUDED,
    ),
    JOBS,
]
LEARNING = [
    CORPUS,
    option("--label", "COLUMN", "the column of classes", required=True),
    option(
        "--system",
        None,
        "baseline and supervector need no text or voices; neural needs the `neural` extra",
        choices=defaults.SYSTEM_NAMES,
        default=defaults.SYSTEM,
    ),
    option(
        "--encoder",
        "NAME",
        "the neural system's model, by name or folder",
        default=defaults.ENCODER,
    ),
]


def chosen(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("voices", "warp", "encoder", "recogniser", "max_excluded")
    return {name: getattr(arguments, name) for name in names if name in arguments}


def writable(name: str, is_ours: Callable[[Path], bool]) -> Path:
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
