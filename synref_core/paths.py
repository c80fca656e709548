"""Where things are kept, and how files are written."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synref_core.errors import SynrefError

PACKAGE = Path(__file__).parent
# A wheel carries the notebooks, params and Makefile inside the package; a checkout, beside it.
PROJECT = PACKAGE / "project" if (PACKAGE / "project").is_dir() else PACKAGE.parent
PARAMS = PROJECT / "params"


def project_file(name: str) -> Path:
    """The copy in the folder that the study runs in, which `synref new` makes; or else ours."""
    return Path(name).absolute() if Path(name).exists() else PROJECT / name


def cache_folder() -> Path:
    return Path(os.environ.get("SYNREF_CACHE") or "~/.cache/synref").expanduser().absolute()


def data_folder(given: str | Path | None = None) -> Path:
    return Path(given or os.environ.get("SYNREF_DATA") or "data").expanduser().absolute()


def results_folder(study: str, given: str = "") -> Path:
    return Path(given or Path("results", study)).expanduser().absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` in one step, so no reader meets half a file."""
    scratch = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise SynrefError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if scratch.exists():
            scratch.unlink()
