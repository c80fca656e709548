"""The command that scores systems."""

import json
from argparse import Namespace
from pathlib import Path

import synref_core as synref
from synref_core import defaults
from synref_core.cli.options import (
    LEARNING,
    MEASURING,
    chosen,
    option,
    whole_number,
    writable,
)
from synref_core.errors import SynrefError

_PREDICTIONS_HEADER = b"file,speaker,truth,predicted,fold,recognised\n"


def evaluate(arguments: Namespace) -> int:
    """Cross-validate a system on a labelled corpus, with no speaker in two folds."""
    from synref_core.corpus.tables import write_csv

    out = arguments.predictions and writable(arguments.predictions, _is_predictions)
    if out and out.resolve() == Path(arguments.corpus).expanduser().resolve():
        raise SynrefError(f"{arguments.predictions} is the manifest. Choose another name.")
    settings = {"folds": arguments.folds, "seed": arguments.seed, **chosen(arguments)}
    result = synref.evaluate(arguments.corpus, arguments.label, arguments.system, **settings)
    if out:
        write_csv(result.predictions, out)
    print(json.dumps(result.to_dict(), indent=1, allow_nan=False) if arguments.json else result)
    return 0


def _is_predictions(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_PREDICTIONS_HEADER)) == _PREDICTIONS_HEADER


COMMANDS = {
    evaluate: [
        *LEARNING,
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
        *MEASURING,
    ],
}
