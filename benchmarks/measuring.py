"""What the benchmark scripts share: where the public data is, clocks, and the tuning split."""

import os
import time
from collections.abc import Callable, Iterable
from pathlib import Path

DATA = Path(os.environ.get("CALLGAUGE_TEST_DATA", Path(__file__).parents[1] / "data"))


def cpu_seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The CPU time of this process, over all its threads, for the quickest of ``repeats`` calls."""
    return min(_elapsed(time.process_time, job) for _ in range(repeats))


def wall_seconds(job: Callable[[], object], repeats: int = 1) -> float:
    return min(_elapsed(time.perf_counter, job) for _ in range(repeats))


def _elapsed(clock: Callable[[], float], job: Callable[[], object]) -> float:
    started = clock()
    job()
    return clock() - started


def tuning_callers(callers: Iterable[str]) -> set[str]:
    """The fixed third of a data set's callers on whom settings may be chosen."""
    return set(sorted(set(callers))[::3])
