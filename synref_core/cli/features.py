"""Write a corpus's features to a Parquet file, a row for each utterance."""

import argparse
from pathlib import Path

from synref_core import __version__, defaults
from synref_core.cli import options
from synref_core.cli.options import writable_file

_MARK = b"synref"  # the key of our entry in the file's metadata


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_corpus(parser)
    parser.add_argument("--out", metavar="F.parquet", required=True, help="the file to write")
    parser.add_argument(
        "--blocks",
        metavar="LIST",
        default=",".join(defaults.FULL_BLOCKS),
        help=f"any of {', '.join(defaults.BLOCK_NAMES)}; baseline alone needs no text or voices "
        "(default: %(default)s)",
    )
    options.add_corpus_options(parser)


def run(arguments: argparse.Namespace) -> int:
    import json

    import pyarrow
    from pyarrow import parquet

    from synref_core import parallel
    from synref_core.paths import replacing
    from synref_core.systems.transformers import extract_features

    out = writable_file(arguments.out, _is_ours)
    parallel.configure(arguments.jobs)
    settings = {"blocks": arguments.blocks, **options.corpus_options(arguments)}
    features = extract_features(arguments.corpus, **settings)
    table = pyarrow.Table.from_pandas(features, preserve_index=False)
    table = table.replace_schema_metadata({_MARK: json.dumps({"version": __version__, **settings})})
    with replacing(out) as scratch, scratch.open("wb") as file:
        parquet.write_table(table, file, use_dictionary=False, write_statistics=False)
    print(f"Wrote {len(features):,} rows and {features.shape[1]:,} columns to {arguments.out}.")
    return 0


def _is_ours(path: Path) -> bool:
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            return _MARK in (parquet.read_schema(file).metadata or {})
    except (OSError, ArrowException):
        return False
