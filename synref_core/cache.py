"""Arrays on disk, keyed on everything that decides their values."""

import hashlib
import io
import zipfile
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from synref_core import __version__
from synref_core.paths import cache_folder, replacing

Arrays = dict[str, np.ndarray]


def digest(*parts: Any) -> str:
    """Hash arrays by content, sequences by their items and all else by `repr`."""
    state = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype != object:
            state.update(f"{part.dtype}{part.shape}".encode())
            state.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
        elif isinstance(part, list | tuple | np.ndarray):
            state.update(digest(*part).encode())
        elif hasattr(part, "to_numpy"):
            state.update(digest(part.to_numpy()).encode())  # pandas abridges its repr
        else:
            state.update(repr(part).encode() + b"\0")
    return state.hexdigest()[:32]


def file_digest(path: str | Path) -> str:
    status = Path(path).stat()
    return _file_digest(str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _file_digest(path: str, *_signs_of_change: int) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def versions(*packages: str) -> tuple[str, ...]:
    return tuple(f"{package} {version(package)}" for package in packages)


def entry(stage: str, key: Any) -> Path:
    name = digest(__version__, key)
    return cache_folder() / "entries" / stage / name[:2] / f"{name}.npz"


def load(path: Path) -> Arrays | None:
    """Read an entry. A damaged one fails the archive's checksum and counts as absent."""
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
    except (OSError, ValueError, EOFError, NotImplementedError, RuntimeError, zipfile.BadZipFile):
        return None


def store(path: Path, arrays: Arrays) -> None:
    with replacing(path) as scratch:
        np.savez(scratch, allow_pickle=False, **arrays)


def cached(stage: str, key: Any, compute: Callable[[], Arrays]) -> Arrays:
    """Return what `compute` gives, running it only if `key` is new to `stage`."""
    path = entry(stage, key)
    arrays = load(path)
    if arrays is None:
        arrays = compute()
        store(path, arrays)
    return arrays


def cached_array(stage: str, key: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
    return cached(stage, key, lambda: {"values": compute()})["values"]
