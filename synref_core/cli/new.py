"""Copy the study's notebooks, params and Makefile into a folder of your own.

There, `make paper` runs on this installation of synref.
"""

import argparse
import shlex
import shutil
import sys
from pathlib import Path

from synref_core.errors import SynrefError
from synref_core.paths import PROJECT

_FOLDERS = ("notebooks", "params")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="nothing in it is overwritten")


def run(arguments: argparse.Namespace) -> int:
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
