"""Chooses the cluster that a job runs on."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from callgauge.cluster.pool import Connect

if TYPE_CHECKING:
    from distributed import Client

ALL_CORES = 0
"""As ``workers``: one local worker for each core that this process may use."""


def choose_cluster(
    client: "Client | None", workers: int | None, scheduler: str | None = None
) -> Connect | None:
    """The given client, else the scheduler, else local ``workers``; with none of them, this process."""
    if client is not None:
        return lambda: nullcontext(client)
    if scheduler:
        return partial(_remote_cluster, scheduler)
    return None if workers is None else partial(_local_cluster, workers)


@contextmanager
def _remote_cluster(address: str) -> Iterator["Client"]:
    from distributed import Client

    with Client(address, set_as_default=False) as client:
        yield client


@contextmanager
def _local_cluster(workers: int) -> Iterator["Client"]:
    import dask
    from dask.system import CPU_COUNT
    from distributed import Client, LocalCluster

    settings = {
        # The pool finds out itself which task killed a worker, and sooner.
        "distributed.scheduler.allowed-failures": 0,
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        "distributed.worker.profile.enabled": False,
        # Trimming after every free costs numerical code a third of its time in page faults.
        "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 1 << 26,
    }
    with (
        dask.config.set(settings),
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(
            n_workers=workers or CPU_COUNT,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=folder,
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
