"""The commands around a study: a copy of one's own, its listening test, and the cache."""

import shlex
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from synref_core.cli.options import option
from synref_core.errors import SynrefError
from synref_core.paths import PROJECT, cache_folder, data_folder

_FOLDERS = ("notebooks", "params")


def new(arguments: Namespace) -> int:
    """Copy the study's notebooks, params and Makefile into a folder of your own.

    There, `make paper` runs on this installation of synref.
    """
    folder = Path(arguments.folder)
    names = (*_FOLDERS, "Makefile", "installed.mk")
    if taken := [
        name for name in names if (folder / name).exists() or (folder / name).is_symlink()
    ]:
        raise SynrefError(f"{folder} already holds {', '.join(taken)}. Choose another folder.")
    sources = [path for name in _FOLDERS for path in (PROJECT / name).rglob("*") if path.is_file()]
    for source in [*sources, PROJECT / "Makefile"]:
        name = source.relative_to(PROJECT)
        if not any(part.startswith(".") for part in name.parts):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / name)  # not its mode, which may be read-only
    (folder / "installed.mk").write_text(
        f"INSTALLED_PYTHON := {_for_make(sys.executable)}\n", encoding="utf-8"
    )
    print(f"Wrote {folder}. Next:\n  cd {shlex.quote(str(folder))}\n  make paper")
    return 0


def _for_make(path: str) -> str:
    """Escape for the shell's double quotes, in which the Makefile puts it, and then for make."""
    for special in '\\"`$':
        path = path.replace(special, f"\\{special}")
    return path.replace("$", "$$").replace("#", "\\#")


def listen(arguments: Namespace) -> int:
    """Build a listening test of natural, synthetic and aligned speech."""
    from pydantic import ValidationError

    from synref_core import parallel
    from synref_core.corpus.utterance import languages_of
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
    table = with_words(open_corpus(study.corpus, data_folder(arguments.data), study.seed).table)
    if table.empty:
        raise SynrefError("The voices need words to say: give the corpus a `text` column.")
    if len(languages := languages_of(table)) > 1:
        raise SynrefError(f"A listening test takes one language, not {' and '.join(languages)}.")
    voices = family(study.references.voices, languages)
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


def cache(arguments: Namespace) -> int:
    """Say where the cache is and how large, or clear it.

    It holds only what can be computed again. SYNREF_CACHE moves it.
    """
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


COMMANDS = {
    new: [option("folder", "DIR", "nothing in it is overwritten")],
    listen: [
        option("study", "STUDY", "a name in params/, or a YAML file"),
        option("--out", "DIR", "a new or empty folder", required=True),
        option("--data", "DIR", "the corpora's folder (default: SYNREF_DATA)"),
        option("--listeners", "N", "2 to 99 (default: perception.listeners)", type=int),
    ],
    cache: [
        option(
            "--clear",
            None,
            "remove the folder `entries` in it, and nothing else",
            action="store_true",
        )
    ],
}
