"""One way to spread work over cores or a Dask cluster, with progress on stderr."""

import io
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from typing import Any, TypeVar

import psutil
from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky import get_reusable_executor, process_executor
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from synref_core.errors import SynrefError
from synref_core.fingerprint import fingerprint
from synref_core.paths import cache_folder, data_folder

Result = TypeVar("Result")

_RESUME = "Finished work is in the cache, so running again resumes from there."
_LARGE = 800e6  # bytes: a worker that holds an encoder, or many voices, is not kept
_workers: dict[str, Any] = {"jobs": None, "cluster": None}


def configure(jobs: int | None = None, cluster: str | None = None) -> None:
    """Use `jobs` local processes (all cores if None), or the Dask scheduler at `cluster`."""
    _workers.update(jobs=jobs, cluster=cluster)


def parallel_map(
    work: Callable[..., Result],
    items: Sequence[Any],
    *shared: Any,
    label: str,
    timeout: float | None = None,
) -> list[Result]:
    """Return `[work(item, *shared) for item in items]`, computed by the workers.

    A worker that spends over `timeout` seconds on one item is taken to have hung.
    """
    cluster = _workers["cluster"] or os.environ.get("SYNREF_CLUSTER")
    jobs = -1 if cluster else _workers["jobs"] or -1
    # One BLAS thread everywhere: sums then round alike, whatever the number of workers.
    with threadpool_limits(1):
        if len(items) > 1 and jobs != 1:
            # Workers outlive changes to the caller's environment, or run on other machines.
            folders = {"SYNREF_CACHE": str(cache_folder()), "SYNREF_DATA": str(data_folder())}
            calls = ((work, item, *shared) for item in items)
            tasks = (delayed(_in_worker)(folders, fingerprint(call), *call) for call in calls)
            try:
                with _on_cluster(cluster) if cluster else _locally():
                    with nullcontext() if cluster else _ignoring_ctrl_c():
                        results = Parallel(jobs, return_as="generator", timeout=timeout)(tasks)
                    return list(progress(results, label, len(items)))
            except (TimeoutError, multiprocessing.TimeoutError):
                raise SynrefError(f"{label}: a worker hung and was stopped. {_RESUME}") from None
            except _OtherCodeError:
                print(f"{label}: the workers' code differs, so it runs here.", file=sys.stderr)
        return [work(item, *shared) for item in progress(items, label)]


class _OtherCodeError(Exception):
    """The caller changed the core in a cell, or its files have changed since they were loaded."""


def _in_worker(
    folders: dict[str, str], code: str, work: Callable[..., Result], *rest: Any
) -> Result:
    os.environ.update(folders)
    if fingerprint((work, *rest)) != code:
        raise _OtherCodeError
    return work(*rest)


def progress(items: Iterable[Result], label: str, total: int | None = None) -> Iterable[Result]:
    """`items`, with a bar where someone is watching: at a terminal or in a notebook, not a log."""
    in_notebook = "ipykernel" in sys.modules and "SYNREF_OUT" not in os.environ
    # A study's kernels pass their stderr on, and are told if it ends at a terminal.
    watched = in_notebook or sys.stderr.isatty() or os.environ.get("SYNREF_TERMINAL")
    file = _NotebookLine() if in_notebook else None
    return tqdm(
        items, label, total, leave=False, file=file, mininterval=1, delay=1, disable=not watched
    )


class _NotebookLine(io.StringIO):
    """Shows only the last line written, so that a spent progress bar leaves nothing behind."""

    shown: Any = None

    def write(self, text: str) -> int:
        from IPython.display import display

        line = {"text/plain": text.strip()}
        if self.shown:
            self.shown.update(line, raw=True)
        elif text.strip():
            self.shown = display(line, raw=True, display_id=True)
        return len(text)


@contextmanager
def _locally() -> Iterator[None]:
    try:
        with parallel_config("loky", inner_max_num_threads=1, initializer=_start_worker):
            yield
        if any(_private_memory(child) > _LARGE for child in multiprocessing.active_children()):
            get_reusable_executor(reuse=True).shutdown()  # later work starts new workers
    except BrokenExecutor:
        raise SynrefError(
            f"A worker died: it was killed, ran out of memory, or its engine crashed. {_RESUME}"
        ) from None


def _private_memory(process: Any) -> int:
    with suppress(psutil.Error):
        memory = psutil.Process(process.pid).memory_info()
        return memory.rss - getattr(memory, "shared", 0)
    return 0


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers that start meanwhile inherit this, so only the caller reports it and stops them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _start_worker() -> None:
    # loky would take a loaded voice or encoder for a leak, and restart the worker again and again.
    process_executor._MAX_MEMORY_LEAK_SIZE = 3e9

    def watch(parent: int) -> None:  # a killed run must leave no worker behind
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()


@contextmanager
def _on_cluster(address: str) -> Iterator[None]:
    client = _client(address)
    from distributed import KilledWorker

    if any(threads > 1 for threads in client.nthreads().values()):
        raise SynrefError(
            "Start the Dask workers with --nthreads 1: the engines hold global state."
        )
    try:
        with parallel_config("dask", client=client, wait_for_workers_timeout=3600):
            yield
    except KilledWorker:
        raise SynrefError(f"One task killed several of the cluster's workers. {_RESUME}") from None


@cache
def _client(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10)
    except ImportError:
        raise SynrefError("A cluster needs Dask: install synref's `cluster` extra.") from None
    except (OSError, ValueError) as error:
        raise SynrefError(f"No Dask scheduler answers at {address}: {error}") from None
