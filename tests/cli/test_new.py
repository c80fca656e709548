import subprocess
import sys

import pytest

from synref_core.paths import PROJECT


@pytest.mark.parametrize("place", ["my env", "a$b $(c) #1", 'Müller\'s `x` "y"'])
def test_make_runs_the_installed_python_wherever_it_is(synref, tmp_path, monkeypatch, place):
    python = tmp_path / place / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\necho ran "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    assert synref("new", "my study").status == 0
    ran = subprocess.check_output(["make", "-s", "paper"], cwd="my study", text=True)
    assert "ran -m synref_core.study paper" in ran


def test_it_copies_the_project_and_overwrites_nothing(synref, tmp_path):
    synref("new", ".")
    for name in ("notebooks/01_references.ipynb", "params/published/lb19-table3.csv", "Makefile"):
        assert (tmp_path / name).read_bytes() == (PROJECT / name).read_bytes()
    (tmp_path / "params/demo.yaml").write_text("mine")
    status, _, err = synref("new", ".")
    assert status == 1 and "already holds" in err
    assert (tmp_path / "params/demo.yaml").read_text() == "mine"


def test_a_file_is_no_folder(synref, tmp_path):
    (tmp_path / "notes").write_text("mine")
    status, _, err = synref("new", "notes")
    assert status == 1 and "Not a directory" in err
