"""The command that scores systems."""

import argparse
import csv
import json
import re
import sys
from pathlib import Path

import synref_core as synref
from synref_core import defaults
from synref_core.cli.options import CORPUS, LABEL, MEASURING, TUNING, chosen, option, whole_number
from synref_core.errors import SynrefError
from synref_core.systems.outputs import PAGE, writable

_COLUMNS = ["file", "speaker", "truth", "predicted", "fold", "recognised"]
_MORE_COLUMNS = re.compile(r"start|end|channel|system|p:.*")


def evaluate(arguments: argparse.Namespace) -> int:
    """Score and compare systems on a labelled corpus, by default on speakers they never heard."""
    from synref_core.corpus.tables import write_csv
    from synref_core.systems.scoring.page import FILES

    out = arguments.predictions and writable(arguments.predictions, _is_predictions)
    tables = [*(arguments.features or []), *(arguments.test_features or [])]
    given = filter(None, [arguments.corpus, arguments.test, *tables])
    if out and out.resolve() in [Path(name).expanduser().resolve() for name in given]:
        raise SynrefError(f"{arguments.predictions} is an input. Choose another name.")
    if out and arguments.out and out.name != "predictions.csv":
        report = Path(arguments.out).expanduser().resolve()
        if out.resolve() in [report, *(report / name for name in (PAGE, *FILES))]:
            raise SynrefError(f"`--out` writes {arguments.predictions}. Choose another name.")
    protocol = "test", "split", "hold_out", "folds", "seed", "draws"
    settings = chosen(arguments, *protocol, "features", "test_features", "by", "out")
    result = synref.evaluate(arguments.corpus, arguments.label, arguments.system, **settings)
    if out:
        write_csv(result.predictions, out)
    print(json.dumps(result.to_dict(), indent=1, allow_nan=False) if arguments.json else result)
    if arguments.out:
        print(f"Open {Path(arguments.out, PAGE)}", file=sys.stderr)
    return 0


def _is_predictions(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        header = next(csv.reader([file.readline(100_000)]))
    first, rest = header[: len(_COLUMNS)], header[len(_COLUMNS) :]
    return first == _COLUMNS and all(map(_MORE_COLUMNS.fullmatch, rest))


def _systems(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in defaults.SYSTEM_NAMES]:
        raise argparse.ArgumentTypeError(
            f"invalid choice: {unknown[0]!r} (choose from {', '.join(defaults.SYSTEM_NAMES)})"
        )
    return names


COMMANDS = {
    evaluate: [
        CORPUS,
        *LABEL,
        option(
            "--system",
            "A,B",
            f"one or more of {', '.join(defaults.SYSTEM_NAMES)} (default: {defaults.SYSTEM}); "
            "acoustic, baseline and supervector need no text or voices",
            type=_systems,
            action="extend",
        ),
        option(
            "--features",
            "TABLE",
            "your own features as a system: Parquet or CSV, with a column `file`",
            action="append",
        ),
        option("--test", "CORPUS", "train on the first corpus, and test on this one"),
        option(
            "--test-features",
            "TABLE",
            "the test corpus's table for each --features, if that does not cover both corpora",
            action="append",
        ),
        option(
            "--split",
            "COLUMN",
            "marks rows as train or test, or gives their folds; or none (default: split, if any)",
        ),
        option("--hold-out", "COLUMN", "keep its values apart too, such as text", action="append"),
        option("--by", "COLUMN", "also score each of its groups", action="append"),
        option("--out", "DIR", "write report.html, with the tables as CSV and LaTeX"),
        option("--json", None, "print the whole result as JSON", action="store_true"),
        option("--predictions", "F.csv", "write each utterance's prediction"),
        option(
            "--folds",
            "N",
            "at most one for each speaker",
            type=whole_number(2),
            default=defaults.FOLDS,
        ),
        option("--seed", "N", "deals the speakers into folds", type=whole_number(0), default=0),
        option(
            "--draws",
            "N",
            "how often the folds are dealt, for the interval (default: 2 to 5, by the cost)",
            type=whole_number(1),
        ),
        *TUNING,
        *MEASURING,
    ],
}
