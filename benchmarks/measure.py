"""Wall time, CPU time and memory of a command, and one row of results."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float = float("nan")


@contextmanager
def cold_cache() -> Iterator[Path]:
    """A scratch folder, with an empty cache in it for the commands that are run meanwhile."""
    with tempfile.TemporaryDirectory() as folder:
        before = os.environ.get("SYNREF_CACHE", "")
        os.environ["SYNREF_CACHE"] = f"{folder}/cache"
        try:
            yield Path(folder)
        finally:
            os.environ["SYNREF_CACHE"] = before


def time_command(command: Sequence[Any], cwd: Path | None = None) -> tuple[Cost, str]:
    """Run a command; return the cost of it and all its children, and what it printed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started, used, peak = time.perf_counter(), os.times(), 0
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, cwd=cwd)
        while process.returncode is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                # Proportional sizes count shared pages once, but are too slow to read often.
                pause = min(2, max(0.2, (time.perf_counter() - started) / 20))
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(one.memory_full_info().pss for one in family))
                process.wait(pause)
        wall, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - sum(used[2:4])
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{errors.read()[-2000:]}")
        return Cost(wall, cpu, peak / 1e6), output.read()


def time_call(work: Callable[[], Any]) -> tuple[Cost, Any]:
    started, used = time.perf_counter(), time.process_time()
    result = work()
    return Cost(time.perf_counter() - started, time.process_time() - used), result


def row(
    work: str, ours: Cost, theirs: Cost | None = None, target: str = "", check: str = ""
) -> dict:
    def seconds(cost: Cost) -> str:
        return f"{cost.wall:.3g} ({cost.cpu:.3g})"

    return {
        "work": work,
        "theirs: wall (CPU) s": seconds(theirs) if theirs else "",
        "ours: wall (CPU) s": seconds(ours),
        "times faster": f"{theirs.wall / ours.wall:.1f}" if theirs else "",
        "target": target,
        "ours: MB": f"{ours.megabytes:.0f}".replace("nan", ""),
        "check": check,
    }
