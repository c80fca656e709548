"""Arrays on disk, keyed on the data and the code that decide their values."""

import hashlib
import io
import zipfile
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from synref_core.fingerprint import digest, fingerprint
from synref_core.paths import cache_folder, replacing

Arrays = dict[str, np.ndarray]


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


def entry(stage: str, key: Any, code: Any) -> Path:
    """Where a result is kept. `key` holds its data, and `code` the function that computes it."""
    return cache_folder() / "entries" / stage / fingerprint(code) / f"{digest(key)}.npz"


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
    """Return what `compute` gives, running it only if `key` or its code is new to `stage`."""
    path = entry(stage, key, compute)
    arrays = load(path)
    if arrays is None:
        arrays = compute()
        store(path, arrays)
    return arrays


def cached_array(stage: str, key: Any, compute: Callable[[], np.ndarray]) -> np.ndarray:
    return cached(stage, key, lambda: {"values": compute()})["values"]
