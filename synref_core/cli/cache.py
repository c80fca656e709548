"""Say where the cache is and how large, or clear it.

It holds only what can be computed again. SYNREF_CACHE moves it.
"""

import argparse
import shutil

from synref_core.paths import cache_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--clear", action="store_true", help="remove the folder `entries` in it, and nothing else"
    )


def run(arguments: argparse.Namespace) -> int:
    entries = cache_folder() / "entries"
    sizes = {
        stage.name: sum(path.stat().st_size for path in stage.rglob("*") if path.is_file())
        for stage in sorted(entries.glob("*"))
    }
    total = f"{sum(sizes.values()) / 1e6:,.1f} MB"
    if arguments.clear:
        if entries.exists():
            shutil.rmtree(entries)
        print(f"Removed {total} from {entries}.")
        return 0
    print(f"{cache_folder()}: {total}")
    for stage, size in sizes.items():
        print(f"  {stage:<24}{size / 1e6:>10,.1f} MB")
    return 0
