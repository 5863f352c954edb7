"""What Dask is given to call on a worker."""

import asyncio
from collections.abc import Sequence
from typing import Any

from distributed import Worker, get_worker

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.media import watchdog
from callgauge_workers.readiness import Requirements, require_ready
from callgauge_workers.tasks import Task, run_batch


class Batch:
    """A callable, since Dask would search the tasks' own lists and tuples for keys and calls."""

    def __init__(self, tasks: Sequence[Task], requirements: Requirements | None) -> None:
        self.__name__ = type(tasks[0]).__name__
        self._tasks = tasks
        self._requirements = requirements

    def __call__(self) -> list[Any]:
        worker = get_worker()
        # Again here, for a worker that joined after all were checked.
        if self._requirements and (fault := _fault(self._requirements, worker)):
            raise fault
        if worker.nanny:
            watchdog.arm()
        return run_batch(self._tasks)


async def find_fault(requirements: Requirements, dask_worker: Worker) -> CallgaugeError | None:
    # In a thread, or fetching a model would stop the worker's heartbeat.
    return await asyncio.to_thread(_fault, requirements, dask_worker)


def _fault(requirements: Requirements, worker: Worker) -> CallgaugeError | None:
    try:
        require_ready(requirements)
    except CallgaugeError as error:
        return type(error)(f"The worker {worker.name} is not ready. {error}")
    return None
