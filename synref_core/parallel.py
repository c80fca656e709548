"""One way to spread work over cores or a Dask cluster, with progress on stderr."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from joblib.externals.loky import get_reusable_executor, process_executor
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from synref_core.errors import SynrefError
from synref_core.paths import cache_folder, data_folder

Result = TypeVar("Result")

_RESUME = "Finished work is in the cache, so running again resumes from there."
_workers: dict[str, Any] = {"jobs": None, "cluster": None}


def configure(jobs: int | None = None, cluster: str | None = None) -> None:
    """Use `jobs` local processes (all cores if None), or the Dask scheduler at `cluster`."""
    _workers.update(jobs=jobs, cluster=cluster)


def spread(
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
    jobs = 1 if len(items) < 2 else -1 if cluster else _workers["jobs"] or -1
    # Workers outlive changes to the caller's environment, or run on other machines.
    folders = {"SYNREF_CACHE": str(cache_folder()), "SYNREF_DATA": str(data_folder())}
    calls = (delayed(_in_worker)({} if jobs == 1 else folders, work, x, *shared) for x in items)
    # One BLAS thread everywhere: sums then round alike, whatever the number of workers.
    with _on_cluster(cluster) if cluster else _locally(), threadpool_limits(1):
        start = Parallel(jobs, return_as="generator", timeout=None if jobs == 1 else timeout)
        with nullcontext() if jobs == 1 or cluster else _ignoring_ctrl_c():
            results = start(calls)
        try:
            return list(tqdm(results, label, len(items), leave=False, delay=1, mininterval=1))
        except (TimeoutError, multiprocessing.TimeoutError):
            raise SynrefError(f"{label}: a worker hung and was stopped. {_RESUME}") from None


def release_workers() -> None:
    """End the local workers, and so free the models that they hold. Later work starts new ones."""
    get_reusable_executor(reuse=True).shutdown()


def _in_worker(folders: dict[str, str], work: Callable[..., Result], *arguments: Any) -> Result:
    os.environ.update(folders)
    return work(*arguments)


@contextmanager
def _locally() -> Iterator[None]:
    try:
        with parallel_config("loky", inner_max_num_threads=1, initializer=_start_worker):
            yield
    except BrokenExecutor:
        raise SynrefError(
            f"A worker died: it was killed, ran out of memory, or its engine crashed. {_RESUME}"
        ) from None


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
