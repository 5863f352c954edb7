"""Hands tasks to Dask a bounded number at a time, and pins a crash on the task that caused it."""

import logging
import queue
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from threadpoolctl import threadpool_limits

from callgauge.cluster.connecting import Cluster
from callgauge_workers.errors import CallgaugeError, Unavailable
from callgauge_workers.tasks import Failed, Task, run_batch

if TYPE_CHECKING:
    from distributed import Client, Future

    from callgauge_workers.readiness import Requirements

logger = logging.getLogger("callgauge")

Tag = TypeVar("Tag")

# Dask costs a few milliseconds a task, so quick tasks travel together.
_BATCH_SECONDS = 0.5
_BATCHES_PER_THREAD = 3
_QUIET_WAIT_SECONDS = 10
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
    """Without a ``cluster``, tasks run in this process. With one, the first task connects to it."""

    def __init__(self, cluster: Cluster | None = None, check: Callable[[], None] = lambda: None) -> None:
        self._cluster = cluster
        self._check = check
        self._client: Client | None = None
        self._requirements: Requirements | None = None
        self._unchecked: dict[str, Any] | None = None
        self._exit = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._client = self._requirements = None
        self._exit.close()

    def map(
        self, jobs: Iterable[Job[Tag]], *, feature_sets: Iterable[str] = (), models: Iterable[str] = ()
    ) -> Iterator[list[tuple[Tag, Any]]]:
        """Yield batches of (tag, result or ``Failed``) as they end. ``check`` may raise to stop it.

        Every worker must have the ``feature_sets`` and ``models``.
        """
        if self._cluster is None:
            for batch in _batches(jobs):
                self._check()
                with threadpool_limits(1):
                    results = run_batch([job.task for job in batch])
                yield _tagged(batch, results)
            return
        self._unchecked = {"feature_sets": tuple(sorted(feature_sets)), "models": tuple(models)}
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
        room, counted_at, warned_at, staffed_at = 1, 0.0, 0.0, time.monotonic()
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
                    if counted_at - staffed_at > _QUIET_WAIT_SECONDS and warned_at < staffed_at:
                        logger.warning("Waiting for a worker. Start one with `callgauge worker`.")
                        warned_at = counted_at
                    if counted_at - staffed_at > _WAIT_FOR_WORKERS_SECONDS:
                        raise CallgaugeError("No worker came. Start one, and run the same command again.")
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
        from callgauge_workers.on_dask import Batch

        client = self._ready_client()
        with _explaining_lost_scheduler(client):
            return client.submit(Batch(tasks, self._requirements), pure=False)

    def _ready_client(self) -> "Client":
        from callgauge.cluster.checking import require_ready_workers, requirements_for

        assert self._cluster is not None
        client = self._client = self._client or self._exit.enter_context(self._cluster.connect())
        if self._unchecked is not None and not self._cluster.is_local:
            known = self._requirements or self._exit.enter_context(requirements_for(self._cluster.store_url))
            self._requirements = known._replace(**self._unchecked)
            with _explaining_lost_scheduler(client):
                require_ready_workers(client, self._requirements)
        self._unchecked = None
        return client

    def _count_threads(self) -> int:
        assert self._client is not None
        with _explaining_lost_scheduler(self._client):
            return sum(self._client.nthreads().values())


@contextmanager
def _explaining_lost_scheduler(client: "Client") -> Iterator[None]:
    try:
        if client.status != "running":
            raise _scheduler_lost()
        yield
    except CallgaugeError:
        raise
    except Exception as error:  # A client that is closing raises errors of many kinds.
        if isinstance(error, OSError) or client.status != "running":
            raise _scheduler_lost() from error
        raise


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
