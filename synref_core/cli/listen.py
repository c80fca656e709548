"""Build a listening test of natural, synthetic and aligned speech."""

import argparse
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="a name in params/, or a YAML file")
    parser.add_argument("--out", metavar="DIR", required=True, help="a new or empty folder")
    parser.add_argument("--data", metavar="DIR", help="the corpora's folder (default: SYNREF_DATA)")
    parser.add_argument(
        "--listeners", metavar="N", type=int, help="2 to 99 (default: perception.listeners)"
    )


def run(arguments: argparse.Namespace) -> int:
    from pydantic import ValidationError

    from synref_core import parallel
    from synref_core.errors import SynrefError
    from synref_core.paths import data_folder
    from synref_core.perception.design import with_calibration
    from synref_core.perception.listening import require_empty, write_test
    from synref_core.perception.raters import RATE
    from synref_core.perception.stimuli import build_sessions, plan_sessions, with_words
    from synref_core.references.voices import family
    from synref_core.settings import Perception, load_study
    from synref_core.simulation.speech import open_corpus

    study, out = load_study(arguments.study), Path(arguments.out).expanduser().absolute()
    if arguments.listeners is not None:
        try:
            settings = Perception(
                **study.perception.model_dump() | {"listeners": arguments.listeners}
            )
        except ValidationError as error:
            raise SynrefError(f"--listeners: {error.errors()[0]['msg']}.") from None
        study = study.model_copy(update={"perception": settings})
    require_empty(out)
    parallel.configure(study.jobs, study.cluster)
    voices = family(study.references.voices)
    table = with_words(open_corpus(study.corpus, data_folder(arguments.data), study.seed).table)
    if table.empty:
        raise SynrefError("The voices need words to say: give the corpus a `text` column.")
    plan = plan_sessions(table, study.perception, study.seed)
    asked = study.perception.natural_sessions
    study = study.model_copy(update={"perception": with_calibration(plan, study.perception)})
    key, excluded = write_test(out, build_sessions(plan, voices, study.perception), study)

    if len(excluded):
        print(f"Turns left out: {len(excluded)}. See {out / 'excluded.csv'}.", file=sys.stderr)
    listeners, sessions = study.perception.listeners, study.perception.sessions
    natural = len({(p.rater, p.session) for p in key.passes if p.condition == "natural"})
    if natural > asked * listeners:
        print(
            f"Each listener hears {natural // listeners} natural sessions, not {asked}: "
            "with fewer, they could not all be calibrated.",
            file=sys.stderr,
        )
    minutes = sum(one.samples for one in key.passes) / RATE / 60 / listeners
    print(
        f"{len(plan) - len(excluded)} {'simulated ' * study.simulated}turns, {sessions} sessions. "
        f"Each of {listeners} listeners needs about {minutes:.0f} minutes.\n"
        f"1. Give each listener {out / 'page'} and a code, L01 to L{listeners:02d}. "
        "They open index.html.\n"
        f"2. Put the files that they save in {out / 'traces'}.\n"
        f"3. In the study's file, set perception.listening_test to {out}, and run `make paper`."
    )
    return 0
