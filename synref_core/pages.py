"""What every HTML page shares: escaped templates, `pages.css`, and media inside the file."""

import base64
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from synref_core.paths import PACKAGE


def templates(folder: Path) -> Environment:
    loader = FileSystemLoader([folder, PACKAGE])
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
