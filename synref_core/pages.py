"""What every HTML page shares: escaped templates, `pages.css`, and media inside the file."""

import base64
import io
from pathlib import Path

import numpy as np
import soundfile
from jinja2 import Environment, FileSystemLoader

from synref_core.paths import PACKAGE


def templates(folder: Path) -> Environment:
    loader = FileSystemLoader([folder, PACKAGE])
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def mp3_uri(samples: np.ndarray, rate: int) -> str:
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format="MP3")
    return data_uri(file.getvalue(), "audio/mpeg")
