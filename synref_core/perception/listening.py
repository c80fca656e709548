"""A listening test on disk: writing it, and reading back what its listeners saved.

docs/listening-test.md describes the files.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import jinja2
import pandas as pd
from pydantic import BaseModel, ValidationError

from synref_core.corpus.audio import write_audio
from synref_core.corpus.tables import read_text, write_csv
from synref_core.corpus.traces import COLUMNS, read_traces
from synref_core.errors import SynrefError
from synref_core.fingerprint import digest
from synref_core.perception.design import assign_listeners, stimulus_seconds, with_calibration
from synref_core.perception.raters import RATE
from synref_core.perception.stimuli import Session
from synref_core.settings import Study

TRACES_FORMAT = "synref-traces-1"


class Turn(BaseModel):
    id: str
    session: int
    condition: Literal["natural", "synthetic", "aligned"]
    voice: str
    stimulus: str
    start: float
    end: float


class Pass(BaseModel):
    rater: str
    position: int
    dimension: str
    session: int
    condition: str
    stimulus: str
    samples: int


class Key(BaseModel):
    """What the page keeps from its listeners."""

    format: Literal["synref-listening-1"] = "synref-listening-1"
    test: str
    turns: list[Turn]
    passes: list[Pass]


def require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SynrefError(
            f"{folder} is already in use. A listening test is never written over, since its traces "
            "would no longer match it: name a new or empty folder."
        )


def write_test(folder: Path, sessions: Iterable[Session], study: Study) -> tuple[Key, pd.DataFrame]:
    """Fill a new or empty folder, wholly or not at all. Also return the turns left out."""
    try:
        require_empty(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=folder) as scratch:
            written = _write(Path(scratch), sessions, study)
            for path in list(Path(scratch).iterdir()):
                path.rename(folder / path.name)
    except OSError as error:
        raise SynrefError(f"Cannot write {folder}: {error.strerror}.") from error
    return written


def read_test(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the test's turns, and the traces in `traces/`, checked against its key."""
    path = folder / "key.json"
    if not path.is_file():
        raise SynrefError(f"{folder} has no key.json. Name a folder that `synref listen` wrote.")
    try:
        key = Key.model_validate_json(read_text(path))
    except ValidationError as error:
        problem = error.errors()[0]
        raise SynrefError(
            f"{path} is damaged or from another version of synref "
            f"({'.'.join(map(str, problem['loc'])) or 'JSON'}: {problem['msg']}). "
            "Restore it, or use the version that wrote it."
        ) from None
    files = sorted((folder / "traces").rglob("[!.]*.[cC][sS][vV]"))
    if not files:
        raise SynrefError(
            f"{folder / 'traces'} holds no .csv file. Put the listeners' files there."
        )
    # A listener who saves twice repeats the first file in the second.
    traces = pd.concat([_read_saved(file, key) for file in files]).drop_duplicates(COLUMNS)
    clashes = traces[traces.duplicated(COLUMNS[:-1], keep=False)].sort_values(COLUMNS[:-1])
    if len(clashes):
        first, second = clashes["file"].iloc[:2]
        raise SynrefError(
            f"{first} and {second} hold different ratings by {clashes['rater'].iloc[0]} of the "
            "same moment. A code is for one person in one browser: keep only one set."
        )
    return _table(key.turns), traces[COLUMNS].sort_values(COLUMNS, ignore_index=True)


def _write(folder: Path, sessions: Iterable[Session], study: Study) -> tuple[Key, pd.DataFrame]:
    parts, failures, sounds = [], [], []
    for session in sessions:
        parts.append(session.turns)
        failures.append(session.excluded)
        for stimulus, samples in session.audio.items():
            write_audio(folder / "page" / "audio" / f"{stimulus}.wav", samples)
            sounds.append(digest(samples))
    turns = pd.concat(parts, ignore_index=True)
    # Turns that were left out may have been those that a listener's calibration needed.
    settings = with_calibration(turns[turns["condition"] == "natural"], study.perception)
    passes = assign_listeners(turns, settings, study.seed)
    seconds = passes["stimulus"].map(stimulus_seconds(turns, study.perception))
    passes["samples"] = (seconds * RATE).astype(int)
    rows = {"turns": turns.to_dict("records"), "passes": passes.to_dict("records")}
    key = Key(test=f"t{digest(sounds, passes)[:12]}", **rows)
    excluded = pd.concat(failures)
    (folder / "key.json").write_text(key.model_dump_json(indent=1), encoding="utf-8")
    (folder / "page" / "index.html").write_text(_page(key), encoding="utf-8")
    (folder / "traces").mkdir()
    write_csv(passes.drop(columns="samples"), folder / "assignment.csv")
    write_csv(excluded, folder / "excluded.csv")
    return key, excluded


def _page(key: Key) -> str:
    passes = {
        rater: rows[["stimulus", "dimension", "samples"]].to_dict("records")
        for rater, rows in _table(key.passes).groupby("rater")
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    test = {"format": TRACES_FORMAT, "id": key.test, "rate": RATE, "passes": passes}
    return templates.get_template("page.html").render(test=test)


def _read_saved(file: Path, key: Key) -> pd.DataFrame:
    traces = read_traces(file)
    if set(traces.get("format", [""])) != {TRACES_FORMAT}:
        raise SynrefError(
            f"{file} is not in the format {TRACES_FORMAT}, which its `format` column must name. "
            "Save it again from this test's page, or move it out of the folder."
        )
    if set(traces.get("test", [""])) != {key.test}:
        raise SynrefError(f"{file} is from another listening test than {key.test}. Move it out.")
    ends = {(one.rater, one.stimulus, one.dimension): one.samples / RATE for one in key.passes}
    for which, last in traces.groupby(COLUMNS[:3])["time"].max().items():
        if last > ends.get(which, -1):
            raise SynrefError(
                f"{file} holds ratings that this test did not ask for ({', '.join(which)}, "
                f"{last:g} s). Use the file as the page saved it."
            )
    return traces.assign(file=str(file))


def _table(rows: Iterable[BaseModel]) -> pd.DataFrame:
    return pd.DataFrame([row.model_dump() for row in rows])
