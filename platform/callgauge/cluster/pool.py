"""Hands tasks to Dask a bounded number at a time, and pins a crash on the task that caused it."""

import queue
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from threadpoolctl import threadpool_limits

from callgauge_workers.errors import Unavailable
from callgauge_workers.tasks import Failed, Task, run_batch

if TYPE_CHECKING:
    from distributed import Client, Future

Tag = TypeVar("Tag")
Connect = Callable[[], AbstractContextManager["Client"]]

# Dask costs a few milliseconds a task, so quick tasks travel together.
_BATCH_SECONDS = 0.25
_BATCHES_PER_THREAD = 3
_WAIT_FOR_WORKERS_SECONDS = 600
# One death may be a worker that was stopped; a second, with nothing else running, is the task's doing.
_DEATHS_ALONE = 2


class Job(NamedTuple, Generic[Tag]):
    tag: Tag
    """Stays in this process, and comes back with the result."""
    task: Task
    seconds: float
    """A rough guess of its cost."""


class Pool:
    """Without ``connect``, tasks run in this process. With it, the first task starts the cluster."""

    def __init__(self, connect: Connect | None = None, check: Callable[[], None] = lambda: None) -> None:
        self._connect = connect
        self._check = check
        self._client: Client | None = None
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client = None
        self._exit.close()

    def map(self, jobs: Iterable[Job[Tag]]) -> Iterator[list[tuple[Tag, Any]]]:
        """Yield batches of (tag, result or ``Failed``) as they end. ``check`` may raise to stop it."""
        if self._connect is None:
            for batch in _batches(jobs):
                self._check()
                with threadpool_limits(1):
                    results = run_batch([job.task for job in batch])
                yield _tagged(batch, results)
            return
        suspects: list[Job[Tag]] = []
        for batch, outcome in self._on_cluster(_batches(jobs)):
            if outcome is None:
                suspects += batch
            else:
                yield _tagged(batch, outcome)
        for job in suspects:
            tries = (outcome for _ in range(_DEATHS_ALONE) for _, outcome in self._on_cluster(iter([[job]])))
            crash = [Failed("it crashed or hung the worker that took it")]
            yield _tagged([job], next(filter(None, tries), crash))

    def _on_cluster(
        self, batches: Iterator[list[Job[Tag]]]
    ) -> Iterator[tuple[list[Job[Tag]], list[Any] | None]]:
        """Yield each batch with its results, or with None if its worker died."""
        in_flight: dict[Future, list[Job[Tag]]] = {}
        ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
        room, counted_at, staffed_at = 1, 0.0, time.monotonic()
        try:
            while True:
                self._check()
                while len(in_flight) < room and (batch := next(batches, None)):
                    future = self._submit([job.task for job in batch])
                    in_flight[future] = batch
                    future.add_done_callback(ended.put)
                if not in_flight:
                    return
                if time.monotonic() - counted_at > 1:
                    threads, counted_at = self._count_threads(), time.monotonic()
                    room = _BATCHES_PER_THREAD * max(threads, 1)
                    staffed_at = counted_at if threads else staffed_at
                    if counted_at - staffed_at > _WAIT_FOR_WORKERS_SECONDS:
                        raise Unavailable("The cluster has no workers. Start one with `callgauge worker`.")
                    continue
                try:
                    future = ended.get(timeout=0.5)
                except queue.Empty:
                    continue
                yield in_flight.pop(future), _result(future)
        finally:
            for future in in_flight:
                future.release()

    def _submit(self, tasks: list[Task]) -> "Future":
        assert self._connect is not None
        self._client = self._client or self._exit.enter_context(self._connect())
        try:
            # Wrapped, since Dask would search the tasks' own lists and tuples for keys and calls.
            return self._client.submit(_Batch(tasks), pure=False)
        except Exception as error:
            raise _scheduler_lost() from error

    def _count_threads(self) -> int:
        assert self._client is not None
        if self._client.status != "running":
            raise _scheduler_lost()
        try:
            return sum(self._client.nthreads().values())
        except OSError as error:
            raise _scheduler_lost() from error


class _Batch:
    def __init__(self, tasks: list[Task]) -> None:
        self.__name__ = type(tasks[0]).__name__
        self._tasks = tasks

    def __call__(self) -> list[Any]:
        return run_batch(self._tasks)


def _result(future: "Future") -> list[Any] | None:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        return future.result(timeout=60)
    except (KilledWorker, TimeoutError):
        return None
    except (CancelledError, OSError) as error:
        raise _scheduler_lost() from error
    finally:
        future.release()


def _scheduler_lost() -> Unavailable:
    return Unavailable("The connection to the scheduler was lost. Check that it is running.")


def _batches(jobs: Iterable[Job[Tag]]) -> Iterator[list[Job[Tag]]]:
    batch: list[Job[Tag]] = []
    seconds = 0.0
    for job in jobs:
        batch.append(job)
        seconds += job.seconds
        if seconds >= _BATCH_SECONDS:
            yield batch
            batch, seconds = [], 0.0
    if batch:
        yield batch


def _tagged(batch: list[Job[Tag]], results: list[Any]) -> list[tuple[Tag, Any]]:
    return [(job.tag, result) for job, result in zip(batch, results, strict=True)]
