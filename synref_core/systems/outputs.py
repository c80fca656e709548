"""Files and folders of results, which replace only their like from an earlier run.

A folder's page ends in a comment with a digest of itself and of each file, so a result that someone
has edited since counts as theirs.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from synref_core.errors import SynrefError
from synref_core.paths import replacing

PAGE = "report.html"
# Finds a command's own files in a folder whose page has no digests.
Unmarked = Callable[[Path], list[Path]]


def writable(name: str | Path, is_ours: Callable[[Path], bool]) -> Path:
    """An existing file is replaced only if it is empty or `is_ours`, so no input ever is."""
    path = Path(name).expanduser().absolute()
    if path.is_dir() or str(name).endswith("/"):
        raise SynrefError(f"{name} is a folder. Name a file to write.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise SynrefError(
            f"{name} exists, and this command did not write it. Remove it, or choose another name."
        )
    try:
        _try_writing(path.parent)
    except OSError as error:
        raise SynrefError(f"Cannot write {name}: {error.strerror}.") from error
    return path


def require_free(
    folder: str | Path, command: str, names: Collection[str], unmarked: Unmarked | None = None
) -> list[Path]:
    """Stop unless the page and `names` can be written; return the earlier run's unedited files."""
    folder = Path(folder).expanduser()
    if os.path.lexists(folder) and not folder.is_dir():
        raise SynrefError(f"{folder} is a file. Name a folder for the results.")
    try:
        _try_writing(folder)
        earlier = _earlier(folder, command, unmarked)
    except OSError as error:
        raise SynrefError(f"Cannot write in {folder}: {error.strerror}.") from error
    taken = [name for name in (PAGE, *names) if os.path.lexists(folder / name)]
    if others := [name for name in taken if folder / name not in earlier]:
        raise SynrefError(
            f"The results would overwrite {', '.join(others)} in {folder}, which `synref "
            f"{command}` did not write, or which changed since. Name another folder."
        )
    return earlier


def save_results(
    folder: str | Path,
    command: str,
    page: str,
    files: Mapping[str, bytes],
    unmarked: Unmarked | None = None,
) -> Path:
    """Write the page and `files`, whose names are plain, and return the page's path."""
    earlier, folder = require_free(folder, command, files, unmarked), Path(folder).expanduser()
    body = page.encode(errors="replace")
    digests = "".join(f"{_digest(data)} {name}\n" for name, data in {PAGE: body, **files}.items())
    # At no moment may there be a file that the page does not vouch for.
    with replacing(folder / PAGE) as scratch:
        with scratch.open("wb") as file:
            file.writelines([body, _mark(command), digests.encode(), b"-->\n"])
        for path in set(earlier) - {folder / PAGE}:
            path.unlink()
    for name, data in files.items():
        with replacing(folder / name) as scratch:
            scratch.write_bytes(data)
    return folder / PAGE


def written_by(write: Callable[..., None], suffix: str, *arguments: object) -> bytes:
    """What `write(path, *arguments)` puts in a file."""
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, f"file{suffix}"), *arguments)
        return path.read_bytes()


def _try_writing(folder: Path) -> None:
    """In the folder or, if it is yet to be made, in the nearest one above it."""
    nearest = next(filter(Path.exists, (folder, *folder.absolute().parents)))
    tempfile.TemporaryFile(dir=nearest).close()


def _earlier(folder: Path, command: str, unmarked: Unmarked | None) -> list[Path]:
    def content(name: str) -> bytes:
        path = folder / name
        return path.read_bytes() if path.is_file() and not path.is_symlink() else b""

    body, mark, digests = content(PAGE).rpartition(_mark(command))
    if not mark:
        return unmarked(folder) if unmarked else []
    listed = re.findall(r"^(\w{64}) ([^/\\\n]+)$", digests.decode(errors="replace"), re.M)
    return [
        folder / name
        for digest, name in listed
        if (folder / name).exists() and digest == _digest(body if name == PAGE else content(name))
    ]


def _mark(command: str) -> bytes:
    return f"\n<!-- synref {command} wrote\n".encode()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
