"""Every command's options. A command's description is the docstring of its function."""

import argparse
from collections.abc import Callable
from typing import Any

from synref_core import __version__, defaults
from synref_core.cli import recordings, study

_QUICK_START = """\
quick start:
  synref contrast clip.wav --text "Don't forget a jacket" --out jacket
  synref check manifest.csv
  synref evaluate manifest.csv --label emotion
  synref train manifest.csv --label emotion --out emotion.synref
  synref predict emotion.synref clip.wav --text "Don't forget a jacket"

A manifest is a CSV file with the columns file, speaker, text and your labels.
`synref COMMAND --help` lists a command's options."""


def _whole_number(least: int) -> Callable[[str], int]:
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


def _option(name: str, metavar: str | None, help: str, **settings: Any) -> tuple[str, dict]:
    help += " (default: %(default)s)" if "default" in settings else ""
    return name, {"help": help, **settings} | ({"metavar": metavar} if metavar else {})


_CORPUS = _option("corpus", "CORPUS", "a CSV manifest with the columns file, speaker and text")
_JOBS = _option("--jobs", "N", "worker processes (default: all cores)", type=_whole_number(1))
_VOICES = _option(
    "--voices",
    "FAMILY",
    "portable, full, built-in, or a list such as flite:slt,espeak:Male1",
    default=defaults.VOICES,
)
_RECOGNISER = _option(
    "--recogniser",
    "NAME",
    "the Whisper model, by name or folder, for speech with no transcript",
    default=defaults.RECOGNISER,
)
_WARP = "align the references' audio, or only their frames, which is quicker"
_MEASURING = [
    _VOICES,
    _option("--warp", None, f"{_WARP} (default: as the system prefers)", choices=defaults.WARPS),
    _RECOGNISER,
    _option(
        "--max-excluded",
        "SHARE",
        "stop if a larger share of the utterances cannot be used",
        type=_share,
        default=defaults.MAX_EXCLUDED,
    ),
    _JOBS,
]
_LEARNING = [
    _CORPUS,
    _option("--label", "COLUMN", "the column of classes", required=True),
    _option(
        "--system",
        None,
        "baseline and supervector need no text or voices; neural needs the `neural` extra",
        choices=defaults.SYSTEM_NAMES,
        default=defaults.SYSTEM,
    ),
    _option(
        "--encoder",
        "NAME",
        "the neural system's model, by name or folder",
        default=defaults.ENCODER,
    ),
]

COMMANDS = {
    recordings.check: [
        _CORPUS,
        _option("--label", "COLUMN", "the classes (default: emotion, if any)"),
        _option(
            "--system", None, "check only what this system needs", choices=defaults.SYSTEM_NAMES
        ),
        _option("--voices", "FAMILY", "also check that these are installed"),
        _JOBS,
    ],
    recordings.contrast: [
        _option("audio", "AUDIO", "English speech by one person, up to 10 min"),
        _option("--text", "T", "what is said (default: recognise it)"),
        _option("--out", "DIR", "the folder for report.html and the tables", required=True),
        _VOICES,
        _option("--warp", None, _WARP, choices=defaults.WARPS, default=defaults.CONTRAST_WARP),
        _JOBS,
        _RECOGNISER,
    ],
    recordings.features: [
        _CORPUS,
        _option("--out", "F.parquet", "the file to write", required=True),
        _option(
            "--blocks",
            "LIST",
            f"any of {', '.join(defaults.BLOCK_NAMES)}; baseline alone needs no text or voices",
            default=",".join(defaults.FULL_BLOCKS),
        ),
        *_MEASURING,
    ],
    recordings.evaluate: [
        *_LEARNING,
        _option("--json", None, "print the whole result as JSON", action="store_true"),
        _option("--predictions", "F.csv", "write each utterance's prediction"),
        _option(
            "--folds",
            "N",
            "at most one for each speaker",
            type=_whole_number(2),
            default=defaults.FOLDS,
        ),
        _option("--seed", "N", "deals the speakers into folds", type=_whole_number(0), default=0),
        *_MEASURING,
    ],
    recordings.train: [
        *_LEARNING,
        _option("--out", "MODEL", "the file to write", required=True),
        *_MEASURING,
    ],
    recordings.predict: [
        _option("model", "MODEL", "a file from `synref train`"),
        _option("audio", "AUDIO", "audio files, or one manifest", nargs="+"),
        _option(
            "--text",
            "T",
            "what is said: once for all of the files, or once for each",
            action="append",
        ),
        _RECOGNISER,
        _JOBS,
    ],
    study.new: [_option("folder", "DIR", "nothing in it is overwritten")],
    study.listen: [
        _option("study", "STUDY", "a name in params/, or a YAML file"),
        _option("--out", "DIR", "a new or empty folder", required=True),
        _option("--data", "DIR", "the corpora's folder (default: SYNREF_DATA)"),
        _option("--listeners", "N", "2 to 99 (default: perception.listeners)", type=int),
    ],
    study.cache: [
        _option(
            "--clear",
            None,
            "remove the folder `entries` in it, and nothing else",
            action="store_true",
        )
    ],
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
