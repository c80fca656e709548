"""Finding files in a copy of a corpus, whatever its letter case and nesting."""

import os
import re
from pathlib import Path

from synref_core.errors import SynrefError


def find_files(folder: Path, pattern: str, expected: str | None = None) -> list[Path]:
    """Return the files under `folder` whose paths end in the regular expression `pattern`.

    Hidden files are left out. Finding none is an error if `expected` says what was looked for.
    """
    ending = re.compile(rf"(?:^|/)(?:{pattern})$", re.IGNORECASE)
    paths = (
        Path(parent, name)
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
        if not name.startswith(".")
    )
    found = sorted(path for path in paths if ending.search(path.as_posix()))
    if expected and not found:
        raise SynrefError(f"{folder} holds no {expected}. See docs/corpora.md for the layout.")
    return found


def read_annotation(path: Path) -> str:
    """These corpora's annotations are ASCII but for stray bytes, and Latin-1 takes any byte."""
    return path.read_text("latin-1")
