"""The guide's commands and the reference's Python, run as they are written; and the docs' links."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import synref_core
from synref_core.cli.parser import COMMANDS
from synref_core.corpus.audio import SAMPLE_RATE, read_audio, write_audio
from synref_core.corpus.crema_d import read_crema_d
from synref_core.paths import PROJECT

PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
GUIDE, REFERENCE = (
    (PROJECT / "docs" / name).read_text("utf-8") for name in ("your-own-data.md", "commands.md")
)
BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SPEAKERS = {"1002": "anna", "1001": "ben", "1003": "cleo", "1004": "dana"}
SENTENCES = {"DFA": "jacket", "IOM": "meeting", "TSI": "surface"}
EMOTIONS = {"ANG": "anger", "NEU": "neutral", "SAD": "sadness"}


@pytest.fixture
def folders(data, nemo, synref):
    """What the guide takes its reader to have: 36 English clips, 24 Polish, and an interview."""
    Path("recordings").mkdir()
    ratings = {}
    for row in read_crema_d(data / "crema-d", 4).table.itertuples():
        speaker, sentence, emotion, _ = row.id.split("_")
        if sentence in SENTENCES and emotion in EMOTIONS:
            name = f"{SPEAKERS[speaker]}_{SENTENCES[sentence]}_{EMOTIONS[emotion]}.flac"
            write_audio(Path("recordings", name), read_audio(row.path))
            ratings[name] = row.arousal
    pd.Series(ratings, name="arousal").to_csv("ratings.csv", index_label="file")
    write_audio("clip.wav", read_audio("recordings/ben_jacket_anger.flac"))
    pause = np.random.default_rng(0).normal(0, 0.001, SAMPLE_RATE)
    clips = map(read_audio, sorted(Path("recordings").glob("ben_*_anger.flac")))
    write_audio("interview.wav", np.concatenate([part for one in clips for part in (one, pause)]))

    Path("nEMO/samples").mkdir(parents=True)
    shutil.copy(data / "nEMO/data.tsv", "nEMO")
    wanted = nemo["text"].isin(sorted(set(nemo["text"]))[:2])
    for path in nemo["path"][wanted & nemo["path"].str.contains("_(?:anger|neutral|sadness)_")]:
        shutil.copy(path, "nEMO/samples")


def test_the_guide(folders, synref, tmp_path, monkeypatch):
    printed = {}
    for name, language, block in BLOCK.findall(GUIDE):
        assert name or language == "sh"
        if name:
            Path(name).write_text(block + "jobs: 1\n" * (language == "yaml"))
        for line in () if name else block.replace("\\\n", "").splitlines():
            program, *arguments = shlex.split(line)
            if program == "cd":
                monkeypatch.chdir(*arguments)
            elif program == "synref":
                jobs = [] if arguments[0] in ("new", "manifest") else ["--jobs=1"]
                status, out, err = synref(*arguments, *jobs)
                assert status == 0, (line, err)
                printed[line] = " ".join(out.split())
            else:
                subprocess.run([program, *arguments], check=True)

    for typed, expected in {
        "evaluate polish.csv": "espeak:pl+",
        "--normalise speaker": "Normalised on each test speaker's own audio",
        "--normalise neutral": "32 utterances by 4 speakers",
        "--split group": "fold 1: dana",
        "--hold-out text": "each sentence held out",
        "--test polish.csv": "tested on another",
        "--features": "enhanced acoustic",
        "--label arousal": "Concordance correlation",
        "synref predict": "p:anger,p:neutral,p:sadness",
    }.items():
        assert [expected in out for line, out in printed.items() if typed in line] == [True], typed
    assert all((tmp_path / one / "report.html").exists() for one in ("jacket", "report"))
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 36
    assert list(pd.read_csv(tmp_path / "interview/segments.csv")["predicted"]) == ["anger"] * 3
    assert list((tmp_path / "study/results/mine/figures").glob("*.png"))


def test_the_python_examples(hums, manifest, synref):
    manifest(hums, "file,speaker,emotion")
    write_audio("clip.wav", read_audio(hums[0].split(",")[0]))
    names = {}
    for *_, block in BLOCK.findall(REFERENCE):
        exec(block, names)
    assert names["result"].uar.value > 90 and names["scores"].mean() > 0.9


def test_the_reference_names_every_command_and_public_name():
    assert all(f"`synref {run.__name__}" in REFERENCE for run in COMMANDS)
    for name in synref_core.__all__:
        assert getattr(synref_core, name).__name__ == name and f"`{name}" in REFERENCE


def test_every_option_is_documented():
    written = set(re.findall(r"--[a-z-]+", "".join(page.read_text("utf-8") for page in PAGES)))
    options = {name for given in COMMANDS.values() for name, _ in given if name.startswith("--")}
    assert options - written == set()


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / path if path else page
            headings = (
                re.findall(r"^#+ (.*)", prose(target), re.M)
                if target.match("*.md") and target.exists()
                else []
            )
            anchors = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            if not target.exists() or anchor not in ("", *anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
