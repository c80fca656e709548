"""The options that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any

from synref_core import defaults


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


class Once(argparse.Action):
    """Two values may be thought to add up, where argparse would keep only the last."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        if vars(namespace).setdefault(f"first_{self.dest}", values) != values:
            raise argparse.ArgumentError(self, "takes one value. Run the command once for each")
        setattr(namespace, self.dest, values)


def option(name: str, metavar: str | None, help: str, **more: Any) -> tuple[str, dict]:
    help += " (default: %(default)s)" if "default" in more else ""
    return name, {"help": help, "action": Once, **more} | ({"metavar": metavar} if metavar else {})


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
LABEL = [
    option("--label", "COLUMN", "the column of classes or ratings", required=True),
    option("--numeric", None, "take whole numbers as ratings, not as classes", action="store_true"),
]
SYSTEM = option(
    "--system",
    None,
    "acoustic, baseline and supervector need no text or voices; neural needs the `neural` extra",
    choices=defaults.SYSTEM_NAMES,
    default=defaults.SYSTEM,
)
NORMALISE = option(
    "--normalise",
    None,
    "against all of each speaker's recordings, or those marked true in a column `enrol`",
    choices=defaults.NORMALISATIONS,
)
AS_THE_MODEL = [
    option("--language", "CODE", "of the speech, such as pl (default: the model's)"),
    (NORMALISE[0], NORMALISE[1] | {"help": "as the model was trained, which is the default"}),
    RECOGNISER,
    JOBS,
]
ALPHA = option("--alpha", "A", "whitening: the weight in Eq. 7, from 0 to under 1", type=float)
TUNING = [
    NORMALISE,
    option(
        "--encoder",
        "NAME",
        "the neural system's model, by name or folder",
        default=defaults.ENCODER,
    ),
    ALPHA,
    option("--shortlist", "N", "baseline, whitening: features that are ranked", type=int),
    option("--selected", "N", "baseline, whitening: features that are kept", type=int),
    option("--criterion", "NAME", "baseline, whitening: information_gain or gain_ratio"),
    option("--svm-c", "C", "baseline, whitening, supervector: the SVM's cost", type=float),
    option("--mixtures", "N", "supervector: the size of the UBM", type=int),
    option("--relevance", "R", "supervector: the relevance factor", type=float),
]
LEARNING = [CORPUS, *LABEL, SYSTEM, *TUNING]


def chosen(arguments: argparse.Namespace, *own: str) -> dict[str, Any]:
    """The keywords for the shared options and the command's `own`, where they have a value."""
    shared = {name[2:].replace("-", "_") for name, _ in (*LABEL, *TUNING, *MEASURING)}
    names = shared.union(own) - {"label", "jobs"}
    return {name: one for name, one in vars(arguments).items() if name in names and one is not None}
