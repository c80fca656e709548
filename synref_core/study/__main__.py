"""The work behind the make targets: `python -m synref_core.study TARGET STUDY`."""

import argparse
import sys

from synref_core.errors import SynrefError
from synref_core.paths import results_folder
from synref_core.settings import load_study, read_overrides

TARGETS = ("setup", "voices", "paper", "sweep", "lab", "publish", "compare", "statistics")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("study", help="or for `voices`, a family")
    for name in ("--data", "--out", "--only", "--set"):
        parser.add_argument(name, default="")
    try:
        _make(**vars(parser.parse_args()))
    except SynrefError as error:
        sys.exit(f"synref: {error}")


def _make(target: str, study: str, data: str, out: str, only: str, set: str) -> None:
    """Each target imports only what it needs, so that it starts at once."""
    if target in ("paper", "sweep"):
        from synref_core.study import execute, install

        runs = execute.combinations(set) if target == "sweep" else [read_overrides(set)]
        for changes in runs:
            install.install_study(load_study(study, changes))
        run = execute.sweep if target == "sweep" else execute.execute
        folder = run(study, data, out, tuple(only.split()), set)
        print(folder / ("sweep.csv" if target == "sweep" else "paper.html"))
    elif target in ("setup", "voices"):
        from synref_core.study import install

        if target == "voices":
            return install.install_voices(install.named_voices(study))
        install.install_study(load_study(study))
    elif target == "lab":
        from synref_core.study.lab import open_lab

        open_lab(study, results_folder(load_study(study).name, out))
    elif target == "statistics":
        from synref_core.study.statistics import refit

        refit()
    else:
        from synref_core.study import publish

        if target == "publish":
            return publish.publish(study, results_folder(study, out))
        ours = publish.published_folder(study)
        agreed, report = publish.compare(results_folder(study, out) / "tables", ours)
        print(report)
        sys.exit(not agreed)


if __name__ == "__main__":
    main()
