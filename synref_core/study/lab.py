"""Open a study's notebooks in JupyterLab, as copies that cannot change its results."""

import os
import sys
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary

from synref_core.paths import data_folder, replacing
from synref_core.study.execute import with_parameters


def working_copies(study: str, out: Path) -> Path:
    """Copy each notebook, with its results if it has run, into a folder beside `out`.

    A copy that holds results or changes is the reader's, and stays.
    """
    folder = out.with_name(f"{out.name}-lab")
    for source in Path("notebooks").glob("*.ipynb"):
        copy, executed = folder / source.name, out / "notebooks" / source.name
        notebook = blank = with_parameters(source, {"study": study})
        if executed.exists():
            found = nbformat.read(executed, 4)
            run = found.metadata.get("papermill", {})
            notebook = found if run.get("end_time") and not run.get("exception") else blank
        if not copy.exists() or copy.read_bytes().strip() == nbformat.writes(blank).encode():
            NotebookNotary().sign(notebook)  # or JupyterLab would hide the audio and the controls
            with replacing(copy) as scratch:
                nbformat.write(notebook, scratch)
    return folder


def open_lab(study: str, out: Path) -> None:
    folder, project = working_copies(study, out), Path.cwd()
    root = project if folder.is_relative_to(project) else folder
    os.environ.pop("SYNREF_OUT", None)
    os.environ.update(
        SYNREF_PROJECT=str(project),
        SYNREF_DATA=str(data_folder()),
        SYNREF_RESULTS=str(out),
        JUPYTER_PREFER_ENV_PATH="1",
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",  # for `synref`
    )
    first = str(min(folder.glob("[0-9]*.ipynb")))
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", first, f"--notebook-dir={root}"])
