"""Open a study's notebooks in JupyterLab: `python -m synref_core.study.lab STUDY`."""

import argparse
import os
import sys
from pathlib import Path

import nbformat
from nbformat.sign import NotebookNotary

from synref_core.errors import SynrefError
from synref_core.paths import data_folder, replacing, results_folder
from synref_core.settings import load_study


def working_copies(out: Path) -> Path:
    """Copy a run's notebooks, results and all, to where no later run overwrites them.

    Returns the folder to open, which holds the sources if the study has not been run.
    """
    for executed in out.glob("notebooks/*.ipynb"):
        copy = out / "lab" / executed.name
        if copy.exists():
            continue
        notebook = nbformat.read(executed, 4)
        run = notebook.metadata.get("papermill", {})
        if not run.get("end_time") or run.get("exception"):
            continue
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            # Spent progress bars would show as red boxes.
            cell.outputs = [one for one in cell.outputs if one.get("name") != "stderr"]
        NotebookNotary().sign(notebook)  # or JupyterLab would hide the audio and the controls
        with replacing(copy) as scratch:
            nbformat.write(notebook, scratch)
    return out / "lab" if (out / "lab").is_dir() else Path("notebooks").absolute()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("--out", default="")
    arguments = parser.parse_args()
    try:
        folder = working_copies(results_folder(load_study(arguments.study).name, arguments.out))
    except SynrefError as error:
        sys.exit(f"synref: {error}")
    project = Path.cwd()
    root = project if folder.is_relative_to(project) else folder
    os.environ.update(
        SYNREF_PROJECT=str(project), SYNREF_DATA=str(data_folder()), JUPYTER_PREFER_ENV_PATH="1"
    )
    start = f"--FileContentsManager.preferred_dir={folder.relative_to(root)}"
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", start, f"--notebook-dir={root}"])


if __name__ == "__main__":
    main()
