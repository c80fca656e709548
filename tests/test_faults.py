"""After any fault, a run ends as a clean one would or with a clear error, leaving no process."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from synref_core import cache, parallel
from synref_core.corpus.utterance import map_utterances
from synref_core.errors import SynrefError, UtteranceError
from synref_core.references.voices import engine, festival
from synref_core.systems.named import Setup, default_method
from synref_core.whitening.features import corpus_features

SETUP = Setup(voices=("flite:slt", "festival:kal_diphone"))
RUN = f"""
import sys, numpy, pandas
from synref_core import parallel
from synref_core.whitening.features import corpus_features
from synref_core.systems.named import Setup, default_method
parallel.configure(jobs=2)
method = default_method(Setup(voices={SETUP.voices}))
blocks = corpus_features(pandas.read_pickle(sys.argv[1]), method)
numpy.savez(sys.argv[2], **{{name: blocks[name] for name in blocks}})
"""


@pytest.fixture(scope="module")
def clean(simulated):
    parallel.configure(jobs=1)
    return as_dict(corpus_features(simulated, default_method(SETUP)))


def as_dict(blocks):
    return {name: blocks[name] for name in blocks}


@pytest.fixture
def start(simulated, tmp_path):
    """Start a run in a process of its own, on a cache that starts empty."""
    simulated.to_pickle(tmp_path / "table.pickle")
    environment = os.environ | {"SYNREF_CACHE": str(tmp_path / "cache")}
    command = [sys.executable, "-c", RUN, "table.pickle"]
    return lambda out: subprocess.Popen([*command, out], cwd=tmp_path, env=environment)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_runs_killed_at_each_stage_then_two_sharing_the_cache(start, clean, tmp_path):
    for stage in ("speech", "references"):
        run = start("never.npz")
        wait_for(lambda stage=stage: any(tmp_path.glob(f"cache/entries/{stage}/*/*.npz")))
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        assert run.wait() == -signal.SIGKILL
        assert children
        wait_for(lambda children=children: all(map(gone, children)), seconds=20)
    for run, out in [(start("a.npz"), "a.npz"), (start("b.npz"), "b.npz")]:
        assert run.wait() == 0
        np.testing.assert_equal(dict(np.load(tmp_path / out)), clean)


def test_a_killed_worker_is_a_clear_error_and_the_next_run_works():
    parallel.configure(jobs=2)
    with pytest.raises(SynrefError, match="A worker died"):
        parallel.parallel_map(signal.raise_signal, [signal.SIGKILL] * 2, label="Test")
    assert parallel.parallel_map(abs, [-1, -2], label="Test") == [1, 2]


def test_a_worker_that_has_grown_large_is_not_kept():
    def grow(size):
        sys.held = np.ones(size, np.uint8)
        return os.getpid()

    parallel.configure(jobs=2)
    assert all(map(psutil.pid_exists, parallel.parallel_map(grow, [1, 1], label="Test")))
    assert not any(map(psutil.pid_exists, parallel.parallel_map(grow, [10**9] * 2, label="Test")))


def test_a_worker_that_hangs_is_stopped():
    parallel.configure(jobs=2)
    workers = set(parallel.parallel_map(lambda _: os.getpid(), range(8), label="Test"))
    processes = [psutil.Process(pid) for pid in workers]
    with pytest.raises(SynrefError, match="hung"):
        parallel.parallel_map(time.sleep, [600, 600], label="Test", timeout=1)
    wait_for(lambda: all(map(gone, processes)), seconds=20)


@pytest.mark.parametrize(
    ("fault", "message"),
    [("kill -SEGV $$", "stopped with status"), ("exec sleep 600", "no answer")],
)
def test_an_engine_that_crashes_or_hangs_is_named(fault, message, installed, tmp_path, monkeypatch):
    (voice,) = installed("festival:kal_diphone")
    mock = tmp_path / "festival"
    mock.write_text(f"#!/bin/sh\necho $$ > {tmp_path}/pid\n{fault}\n")
    mock.chmod(0o755)
    monkeypatch.setattr(festival, "_program", lambda: str(mock))
    monkeypatch.setattr(engine, "START_SECONDS", 0)
    with pytest.raises(UtteranceError, match=f"festival:kal_diphone .*{message}"):
        voice.say([("hello",)])
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_a_full_disk_is_named_and_leaves_no_half_entry(simulated, monkeypatch, tmp_path):
    def fill(path, **_):
        Path(path).write_bytes(b"PK")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setenv("SYNREF_CACHE", str(tmp_path))
    monkeypatch.setattr(np, "savez", fill)
    with pytest.raises(SynrefError, match="No space left"):
        map_utterances(lambda one: cache.cached_array("a", one, one.audio), simulated, label="Test")
    assert not list(tmp_path.rglob("*.npz"))


def test_a_dask_cluster_gives_the_same_features(simulated, clean, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("SYNREF_CACHE", str(tmp_path))
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **local) as cluster:
        parallel.configure(cluster=cluster.scheduler_address)
        found = corpus_features(simulated, default_method(SETUP))
        assert cluster.scheduler.n_tasks >= 2
        parallel._client(cluster.scheduler_address).close()
    np.testing.assert_equal(as_dict(found), clean)
