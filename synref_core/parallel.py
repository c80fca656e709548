"""One way to spread work over cores, with progress on stderr."""

import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

Result = TypeVar("Result")

_workers: dict[str, Any] = {"jobs": None, "cluster": None}


def configure(jobs: int | None = None, cluster: str | None = None) -> None:
    """Use `jobs` local processes (all cores if None), or the Dask scheduler at `cluster`."""
    _workers.update(jobs=jobs, cluster=cluster)


def spread(
    work: Callable[..., Result], items: Sequence[Any], *shared: Any, label: str
) -> list[Result]:
    """Return `[work(item, *shared) for item in items]`, computed by the workers."""
    jobs = 1 if len(items) < 2 else _workers["jobs"] or -1
    cache = os.environ.get("SYNREF_CACHE", "")
    # One BLAS thread everywhere: sums then round alike, whatever the number of workers.
    with parallel_config("loky", inner_max_num_threads=1), threadpool_limits(1):
        results = Parallel(n_jobs=jobs, return_as="generator")(
            delayed(_in_worker)(cache, work, item, *shared) for item in items
        )
        return list(tqdm(results, label, len(items), leave=False, delay=1, mininterval=1))


def _in_worker(cache: str, work: Callable[..., Result], *arguments: Any) -> Result:
    os.environ["SYNREF_CACHE"] = cache  # workers outlive changes to the caller's environment
    return work(*arguments)
