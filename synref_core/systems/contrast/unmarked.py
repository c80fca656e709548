"""Our files in a folder whose page has no digests, as up to 0.2.0: known by their content."""

import html
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import soundfile

from synref_core.systems.outputs import PAGE

# The files beside the page and the sounds, and the start by which each is known for ours.
TABLES = {
    "words.csv": r"word,start,end,deviation,flagged,how,.*,rate_score,recognised\r?\n",
    "frames.csv": r"time,word,pitch,pitch_reference,.*,rate_high\r?\n",
    "words.TextGrid": r'(?s)File type.*\nsize = 3 .*"words".*name = "deviation".*name = "how"',
}


def sound_name(voice: str) -> str:
    return f"aligned-{re.sub(r'[^A-Za-z0-9_]', '-', voice)}.wav"


def earlier_files(voices: Sequence[str], folder: Path) -> list[Path]:
    """A sound is one of the page's voices, or of `voices`, and has the page's length."""
    ours = [
        folder / name for name, start in TABLES.items() if re.match(start, _text(folder / name))
    ]
    page = _text(folder / PAGE)
    duration = re.search(r'id="timeline" data-duration="(\d+\.\d+)"', page)
    if not duration or "Made by synref" not in page:
        return ours
    heard = re.findall(r'name="source"[^>]*>([^<]*)</label>', page)[1:]
    for name in {sound_name(voice) for voice in (*map(html.unescape, heard), *voices)}:
        with suppress(soundfile.SoundFileError, OSError), (folder / name).open("rb") as file:
            if soundfile.info(file).duration == float(duration[1]):
                ours.append(folder / name)
    return [*ours, folder / PAGE]


def _text(path: Path) -> str:
    """Empty if unreadable. Praat writes UTF-16 when a label is not ASCII."""
    content = path.read_bytes() if os.access(path, os.R_OK) and path.is_file() else b""
    return content.decode("utf-16" if content[:2] == b"\xfe\xff" else "utf-8", "replace")
