"""Whether an output can be written, asked before the long work starts."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from synref_core.errors import SynrefError


def writable_file(name: str, is_ours: Callable[[Path], bool]) -> Path:
    """An existing file is replaced only if it is empty or `is_ours`, so no input ever is."""
    path = Path(name).absolute()
    if path.is_dir() or name.endswith("/"):
        raise SynrefError(f"{name} is a folder. Name a file to write.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise SynrefError(
            f"{name} exists, and this command did not write it. Remove it, or choose another name."
        )
    try:
        tempfile.TemporaryFile(dir=next(filter(Path.exists, path.parents))).close()
    except OSError as error:
        raise SynrefError(f"Cannot write {name}: {error.strerror}.") from error
    return path
