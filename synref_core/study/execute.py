"""Run a study's notebooks, once or for each of several values: `make paper` and `make sweep`."""

import os
import re
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from unittest.mock import patch

import nbformat
import pandas as pd
import papermill
from traitlets.config import Config

from synref_core.corpus.tables import write_csv
from synref_core.errors import SynrefError
from synref_core.paths import replacing, results_folder
from synref_core.settings import load_study, read_overrides


def execute(
    study: str, data: str = "", out: str = "", only: tuple[str, ...] = (), overrides: str = ""
) -> Path:
    """Run the notebooks in `./notebooks` (those that start with `only`, if given); return OUT."""
    folder = results_folder(load_study(study, read_overrides(overrides)).name, out)
    if (folder / "notebooks").resolve() == Path("notebooks").resolve():
        raise SynrefError("OUT must not be the project's own folder.")
    # The first notebook shows what was found, so it runs last.
    notebooks = sorted(
        Path("notebooks").glob("[0-9][0-9]*.ipynb"), key=lambda p: (p.name < "01", p)
    )
    for start in only or ("",):
        if not any(path.name.startswith(start) for path in notebooks):
            raise SynrefError(f"No notebook {start} to run in {Path('notebooks').absolute()}.")
    (folder / "notebooks").mkdir(parents=True, exist_ok=True)
    parameters = {"study": study, "data": data, "overrides": overrides}
    # OUT is in no cell, so a copy of the notebook cannot write there.
    settings = {"SYNREF_OUT": str(folder), "SYNREF_TERMINAL": "1" * sys.stderr.isatty()}
    with patch.dict(os.environ, settings, JUPYTER_PREFER_ENV_PATH="1"):
        for notebook in (path for path in notebooks if path.name.startswith(only or "")):
            print(notebook.stem, file=sys.stderr)
            started = time.monotonic()
            _run(with_parameters(notebook, parameters), folder / "notebooks" / notebook.name)
            print(f"  {time.monotonic() - started:.0f} s", file=sys.stderr)
    return folder


def sweep(study: str, data: str, out: str, only: tuple[str, ...], overrides: str) -> Path:
    """Run every combination of the values in `overrides`, such as `whitening.alpha=0.1,0.5`."""
    from synref_core.report.plots import sweep_figure

    runs = combinations(overrides)
    swept = [name for name in runs[0] if len({run[name] for run in runs}) > 1]
    if not swept:
        raise SynrefError('Give a parameter several values, as in SET="whitening.alpha=0.1,0.9".')
    studies = [load_study(study, run) for run in runs]  # a bad value stops it before the long work
    folder, tables = results_folder(f"{studies[0].name}-sweep", out), []
    for run in runs:
        own = folder / re.sub(r"[^\w.=,+-]", "_", ",".join(f"{name}={run[name]}" for name in swept))
        execute(study, data, str(own), only, " ".join(map("=".join, run.items())))
        if not (own / "tables" / "scores.csv").exists():
            raise SynrefError("These notebooks give no scores to compare.")
        scores = pd.read_csv(own / "tables" / "scores.csv", dtype={"n": "Int64", "system": str})
        tables.append(scores.assign(**{name: run[name] for name in swept}))
    table = pd.concat(tables, ignore_index=True)
    write_csv(table, folder / "sweep.csv")
    with replacing(folder / "sweep.png") as scratch:
        sweep_figure(table, swept, studies[0].simulated).savefig(scratch, dpi=150)
    return folder


def combinations(overrides: str) -> list[dict[str, str]]:
    """Commas part a parameter's values, unless they stand inside brackets."""
    values = {
        name: dict.fromkeys(one.strip() for one in re.split(r",(?![^\[{]*[\]}])", text))
        for name, text in read_overrides(overrides).items()
    }
    return [dict(zip(values, one, strict=True)) for one in product(*values.values())]


def with_parameters(path: Path, parameters: dict[str, str]) -> nbformat.NotebookNode:
    """Write values into the first cell. papermill would add a second, which hides edits to it."""
    notebook = nbformat.read(path, 4)
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", ()):
            for name, value in parameters.items():
                line = f"{name} = {value!r}".replace("\\", r"\\")
                cell.source = re.sub(rf'(?m)^{name} = "[^"]*"', line, cell.source)
    return notebook


def _run(notebook: nbformat.NotebookNode, executed: Path) -> None:
    with tempfile.TemporaryDirectory() as private:
        # Sockets in a private folder, where the default would be ports open to every local user.
        sockets = Config(KernelManager={"transport": "ipc", "ip": f"{private}/kernel"})
        try:
            done = papermill.execute_notebook(
                notebook,
                executed,
                progress_bar=False,
                stderr_file=sys.stderr,
                request_save_on_cell_execute=False,
                config=sockets,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in ("SynrefError", "UtteranceError", "MissingVoiceError"):
                raise SynrefError(error.evalue) from None
            raise SynrefError(f"{error.ename}: {error.evalue}\nSee {executed}.") from None
    for cell in (cell for cell in done.cells if cell.cell_type == "code"):
        # Progress has been shown in the terminal.
        cell.outputs = [one for one in cell.outputs if one.get("name") != "stderr"]
    done.metadata.papermill.update(input_path=None, output_path=None)
    nbformat.write(done, executed)
