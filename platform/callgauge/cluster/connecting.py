"""Chooses the cluster that a job runs on."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from callgauge.cluster.settings import DASK_SETTINGS, Endpoint, parse_endpoint, refused_certificate
from callgauge_workers.errors import Unavailable

if TYPE_CHECKING:
    from distributed import Client

    from callgauge.home import Home

ALL_CORES = 0
"""As ``workers``: one local worker for each core that this process may use."""

_CONNECT_SECONDS = 10


class Cluster(NamedTuple):
    connect: "Callable[[], AbstractContextManager[Client]]"
    is_local: bool = False
    """Started from this process, so its workers have all that this process has."""
    store_url: str | None = None


def choose_cluster(
    client: "Client | None", workers: int | None, home: "Home | None" = None
) -> Cluster | None:
    """The given client, else the home's scheduler, else local ``workers``; with none, this process."""
    store_url = home.store_url if home else None
    if client is not None:
        return Cluster(lambda: nullcontext(client), store_url=store_url)
    if home and home.scheduler:
        endpoint = parse_endpoint(home.scheduler, home.certificate)
        return Cluster(partial(_remote_cluster, endpoint), store_url=store_url)
    return None if workers is None else Cluster(partial(_local_cluster, workers), is_local=True)


@contextmanager
def _remote_cluster(endpoint: Endpoint) -> Iterator["Client"]:
    from distributed import Client
    from distributed.comm.core import FatalCommClosedError

    try:
        client = Client(
            str(endpoint), security=endpoint.security, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except FatalCommClosedError:
        raise refused_certificate(endpoint) from None
    except OSError:
        raise Unavailable(
            f"Cannot reach the scheduler {endpoint}. Check that it is running, and check "
            "CALLGAUGE_SCHEDULER and CALLGAUGE_CERTIFICATE."
        ) from None
    with client:
        yield client


@contextmanager
def _local_cluster(workers: int) -> Iterator["Client"]:
    import dask
    from dask.system import CPU_COUNT
    from distributed import Client, LocalCluster

    from callgauge.cluster.certificates import make_certificates, mutual_tls
    from callgauge.cluster.interrupts import ctrl_c_held

    with dask.config.set(DASK_SETTINGS), tempfile.TemporaryDirectory() as folder, ExitStack() as started:
        with ctrl_c_held():
            cluster = LocalCluster(
                n_workers=workers or CPU_COUNT,
                threads_per_worker=1,
                host="127.0.0.1",
                # The machine's other users can reach loopback too.
                security=mutual_tls(make_certificates(folder)["scheduler"]),
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                local_directory=folder,
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
            client = started.enter_context(Client(started.enter_context(cluster), set_as_default=False))
        yield client
