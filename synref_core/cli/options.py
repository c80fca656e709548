"""The options that several commands share."""

import argparse
from collections.abc import Callable

from synref_core.defaults import RECOGNISER, VOICES


def add_voices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--voices",
        metavar="FAMILY",
        default=VOICES,
        help="portable, full, built-in, or a list such as flite:slt,espeak:Male1 "
        "(default: %(default)s)",
    )


def add_warp(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    parser.add_argument(
        "--warp",
        choices=["waveform", "frames"],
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
        default=RECOGNISER,
        help="the Whisper model, by name or folder, for speech with no transcript "
        "(default: %(default)s)",
    )


def whole_number(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"needs a whole number from {least} up, not {text!r}")
        return int(text)

    return read
