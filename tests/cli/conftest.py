from typing import NamedTuple

import numpy as np
import pytest

from synref_core.cli import main
from synref_core.corpus import pretrained
from synref_core.corpus.audio import write_audio


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def synref(capsys, tmp_path, monkeypatch):
    """Run a command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def no_whisper(monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)


@pytest.fixture(scope="session")
def hums(tmp_path_factory):
    """Rows of `file,speaker,pitch`: four speakers each hum three times low and three times high.

    The vowel changes, or the hum would be refused as holding no speech. The pitch wavers, or two
    hums could pass for copies.
    """
    folder, random = tmp_path_factory.mktemp("hums"), np.random.default_rng(0)
    time, rows = np.arange(8000) / 16000, []
    for speaker in ("007", "NA", "ann", "bob"):
        for take, (name, hertz) in enumerate([("low", 110), ("high", 240)] * 3):
            pitch = hertz * np.interp(time, np.linspace(0, 0.5, 8), random.uniform(0.95, 1.05, 8))
            phase = 2 * np.pi * pitch.cumsum() / 16000
            formant = np.interp(time, [0.2, 0.3], random.permutation([700, 2000]))
            hum = sum(
                np.sin(k * phase) * (1 / k + np.exp(-(((k * pitch - formant) / 300) ** 2)))
                for k in range(1, 3000 // hertz)
            )
            path = folder / f"{speaker}-{take}.wav"
            write_audio(path, 0.1 * hum + random.normal(0, 0.002, len(time)))
            rows.append(f"{path},{speaker},{name}")
    return rows


@pytest.fixture
def manifest(tmp_path):
    def write(rows, header="file,speaker,Pitch"):
        path = tmp_path / "manifest.csv"
        path.write_text("\n".join([header, *rows]), "utf-8")
        return path

    return write
