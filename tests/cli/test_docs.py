"""The guide's commands and the reference's Python, run as they are written."""

import re
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import synref_core
from synref_core.cli.parser import COMMANDS
from synref_core.corpus.audio import read_audio, write_audio
from synref_core.corpus.crema_d import read_crema_d
from synref_core.paths import PROJECT

GUIDE, REFERENCE = (
    (PROJECT / "docs" / name).read_text("utf-8") for name in ("your-own-data.md", "commands.md")
)


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


@pytest.fixture
def recordings(data, synref):
    table = read_crema_d(data / "crema-d", 4).table
    table = table[table["id"].str.contains("_(?:DFA|IOM)_(?:ANG|SAD)")]
    table.assign(file=table["path"])[["file", "speaker", "emotion", "text"]].to_csv(
        "manifest.csv", index=False
    )
    write_audio("clip.wav", read_audio(table["path"].iloc[0]))


def test_the_guide(recordings, synref, tmp_path, monkeypatch):
    for language, block in blocks(GUIDE):
        if language == "yaml":
            Path("params/mine.yaml").write_text(block + "jobs: 1\n")
        for line in block.splitlines() if language == "sh" else ():
            program, *arguments = shlex.split(line)
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif program == "synref":
                status, _, err = synref(*arguments, *["--jobs=1"] * (arguments[0] != "new"))
                assert status == 0, (line, err)
            else:
                subprocess.run([program, *arguments], check=True)
    assert (tmp_path / "jacket/report.html").exists()
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 16
    assert len(pd.read_parquet(tmp_path / "features.parquet")) == 16
    assert list((tmp_path / "study/results/mine/figures").glob("*.png"))


def test_the_python_examples(hums, manifest, synref):
    manifest(hums, "file,speaker,emotion")
    write_audio("clip.wav", read_audio(hums[0].split(",")[0]))
    names = {}
    for _, block in blocks(REFERENCE):
        exec(block, names)
    assert names["result"].uar.value > 90 and names["scores"].mean() > 0.9


def test_the_reference_names_every_command_and_public_name():
    assert all(f"`synref {run.__name__}" in REFERENCE for run in COMMANDS)
    for name in synref_core.__all__:
        assert getattr(synref_core, name).__name__ == name and f"`{name}" in REFERENCE
