import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import synref_core
from synref_core import defaults
from synref_core.cli.parser import COMMANDS
from synref_core.systems.named import SYSTEMS

SYNREF = [sys.executable, "-c", "import sys, synref_core.cli as c; sys.exit(c.main())"]


def test_help_imports_nothing_heavy():
    code = "import sys, synref_core.cli as c; c.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "synref_core.cli.evaluate" in loaded
    assert not {"numpy", "pandas", "pydantic", "sklearn", "torch"} & set(loaded)


def test_the_names_in_the_help_are_the_real_ones():
    assert set(defaults.SYSTEM_NAMES) == set(SYSTEMS)


@pytest.mark.parametrize("command", [run.__name__ for run in COMMANDS])
def test_every_command_has_help(synref, command):
    status, out, _ = synref(command, "--help")
    assert status == 0 and out.startswith(f"usage: synref {command}")


def test_version_and_usage(synref):
    assert synref("--version")[:2] == (0, f"synref {synref_core.__version__}\n")
    status, _, err = synref()
    assert status == 2 and "quick start" in err


@pytest.mark.parametrize("option", ["--jobs=0", "--folds=1", "--max-excluded=20", "--system=x"])
def test_bad_options_are_usage_errors(synref, option):
    status, _, err = synref("evaluate", "m.csv", "--label", "x", option)
    assert status == 2 and f"argument {option.partition('=')[0]}" in err


@pytest.mark.parametrize("flag", ["--label", "--split", "--test", "--voices", "--alpha"])
def test_a_second_value_does_not_silently_replace_the_first(synref, flag):
    status, _, err = synref("evaluate", "m.csv", "--label=0", f"{flag}=0", f"{flag}=0.5")
    assert status == 2 and f"argument {flag}: takes one value" in err


def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*SYNREF, "cache"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_gives_one_line():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*SYNREF, "cache"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"synref: No space left on device.\n")


def test_ctrl_c_with_workers_leaves_no_traceback_and_no_output(hums, manifest, tmp_path):
    options = ["--label=pitch", "--system=baseline", "--jobs=2", "--out", tmp_path / "model"]
    process = subprocess.Popen(
        [*SYNREF, "train", manifest(hums), *options],
        env=os.environ | {"SYNREF_CACHE": str(tmp_path / "cache")},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # Tests that a shell runs in the background inherit an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (tmp_path / "cache").exists():
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGINT)  # a terminal signals the workers too
    _, err = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "interrupted" in err and "Traceback" not in err
    assert not (tmp_path / "model").exists()


def test_cache_clears_only_its_entries(synref, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNREF_CACHE", str(tmp_path))
    (tmp_path / "entries/speech").mkdir(parents=True)
    (tmp_path / "entries/speech/a.npz").write_bytes(bytes(1_500_000))
    (tmp_path / "thesis.txt").write_text("mine")
    assert synref("cache").out.startswith(f"{tmp_path}: 1.5 MB")
    assert synref("cache", "--clear").status == synref("cache", "--clear").status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
