"""Run a study's notebooks through papermill: `python -m synref_core.study.execute STUDY`."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

import papermill
from nbclient.output_widget import OutputWidget
from traitlets.config import Config

from synref_core.errors import SynrefError
from synref_core.paths import results_folder
from synref_core.settings import load_study


def execute(study: str, data: str = "", out: str = "", only: tuple[str, ...] = ()) -> Path:
    """Run the notebooks in `./notebooks` (those that start with `only`, if given); return OUT."""
    folder = results_folder(load_study(study).name, out)
    notebooks = sorted(Path("notebooks").glob("[0-9][0-9]_*.ipynb"))
    notebooks = [path for path in notebooks if path.name.startswith(only or "")]
    if not notebooks:
        raise SynrefError(f"No notebook to run in {Path('notebooks').absolute()}.")
    (folder / "notebooks").mkdir(parents=True, exist_ok=True)
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this environment's kernel, not the user's
    for notebook in notebooks:
        print(notebook.stem, file=sys.stderr)
        started = time.monotonic()
        executed = folder / "notebooks" / notebook.name
        if executed.resolve() == notebook.resolve():
            raise SynrefError("OUT must not be the project's own folder.")
        _run(notebook, executed, {"study": study, "data": data, "out": str(folder)})
        print(f"  {time.monotonic() - started:.0f} s", file=sys.stderr)
    return folder


def _run(notebook: Path, executed: Path, parameters: dict[str, str]) -> None:
    # nbclient echoes a widget's output to the kernel on the socket that it is waiting on, and can
    # then miss the cell's reply and hang (jupyter/nbclient#312). Nothing here needs the echo.
    OutputWidget.send = lambda *_, **__: None  # type: ignore[method-assign]
    with tempfile.TemporaryDirectory() as private:
        # Sockets in a private folder, where the default would be ports open to every local user.
        sockets = Config(KernelManager={"transport": "ipc", "ip": f"{private}/kernel"})
        try:
            papermill.execute_notebook(
                notebook,
                executed,
                parameters,
                progress_bar=False,
                stderr_file=sys.stderr,
                request_save_on_cell_execute=False,
                config=sockets,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename in ("SynrefError", "UtteranceError", "MissingVoiceError"):
                raise SynrefError(error.evalue) from None
            raise SynrefError(f"{error.ename}: {error.evalue}\nSee {executed}.") from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study")
    parser.add_argument("--data", default="")
    parser.add_argument("--out", default="")
    parser.add_argument("--only", nargs="*", default=[], help="numbers of notebooks, such as 04")
    arguments = parser.parse_args()
    try:
        folder = execute(arguments.study, arguments.data, arguments.out, tuple(arguments.only))
    except SynrefError as error:
        sys.exit(f"synref: {error}")
    print(folder if arguments.only else folder / "paper.html")


if __name__ == "__main__":
    main()
