"""Cross-validate a system on a labelled corpus, with no speaker in two folds."""

import argparse
import json
from pathlib import Path

from synref_core import defaults
from synref_core.cli import options
from synref_core.cli.options import writable_file
from synref_core.errors import SynrefError

_HEADER = b"file,speaker,truth,predicted,fold,recognised\n"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_task(parser)
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    parser.add_argument("--predictions", metavar="F.csv", help="write each utterance's prediction")
    parser.add_argument(
        "--folds",
        metavar="N",
        type=options.whole_number(2),
        default=defaults.FOLDS,
        help="at most one for each speaker (default: %(default)s)",
    )
    parser.add_argument(
        "--seed",
        metavar="N",
        type=options.whole_number(0),
        default=0,
        help="deals the speakers into folds (default: %(default)s)",
    )
    options.add_corpus_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from synref_core import parallel
    from synref_core.corpus.tables import write_csv
    from synref_core.systems.tasks import evaluate

    out = arguments.predictions and writable_file(arguments.predictions, _is_ours)
    if out and out.resolve() == Path(arguments.corpus).expanduser().resolve():
        raise SynrefError(f"{arguments.predictions} is the manifest. Choose another name.")
    parallel.configure(arguments.jobs)
    result = evaluate(
        arguments.corpus,
        arguments.label,
        arguments.system,
        folds=arguments.folds,
        seed=arguments.seed,
        **options.corpus_options(arguments),
    )
    if out:
        write_csv(result.predictions, out)
    print(json.dumps(result.to_dict(), indent=1, allow_nan=False) if arguments.json else result)
    return 0


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER
