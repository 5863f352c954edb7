"""The long-lived processes of a cluster: its scheduler and its workers."""

import asyncio
import logging
import os
import signal
import socket
import tempfile
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import dask
from dask.system import CPU_COUNT
from distributed import Nanny, Scheduler
from distributed.comm import connect, get_address_host
from distributed.comm.core import FatalCommClosedError

from callgauge.addresses import free_port
from callgauge.cluster.interrupts import ctrl_c_held
from callgauge.cluster.settings import DASK_SETTINGS, Endpoint, refused_certificate
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extraction import warm_up
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.media.watchdog import patience

logger = logging.getLogger("callgauge")

_RETRY_SECONDS = 2


def serve_scheduler(endpoint: Endpoint, *, health_port: int = 0) -> None:
    """Serve until Ctrl-C or SIGTERM. It keeps no state that a run needs."""
    _require_free(health_port)
    _until_stopped(_schedule(endpoint, health_port))


def serve_workers(scheduler: Endpoint, *, workers: int | None = None, health_port: int = 0) -> None:
    """Serve until Ctrl-C or SIGTERM, and wait for the scheduler whenever it is away."""
    _require_free(health_port)
    patience()
    warm_up(FEATURE_SETS.names())
    with tempfile.TemporaryDirectory() as folder:
        _until_stopped(_staff(scheduler, workers or CPU_COUNT, health_port, folder))


def _require_free(health_port: int) -> None:
    """Dask would take another, and a health check would then ask the wrong process."""
    free_port("127.0.0.1", [health_port], "--health-port")


def _until_stopped(serving: Coroutine[Any, Any, None]) -> None:
    stopped = threading.Event()

    async def serve() -> None:
        task = asyncio.create_task(serving)
        while not (task.done() or stopped.is_set()):
            await asyncio.wait([task], timeout=0.2)
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    # A container is stopped by SIGTERM.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: stopped.set())
    logging.getLogger("distributed").setLevel(logging.WARNING)
    with dask.config.set(DASK_SETTINGS), ThreadPoolExecutor(1) as thread:
        with ctrl_c_held():
            running = thread.submit(asyncio.run, serve())
        running.result()


async def _schedule(endpoint: Endpoint, health_port: int) -> None:
    try:
        scheduler = await Scheduler(
            host=endpoint.host,
            port=endpoint.port,
            protocol=endpoint.protocol,
            security=endpoint.security,
            dashboard=False,
            dashboard_address=f"127.0.0.1:{health_port}",
        )
    except (OSError, RuntimeError) as error:
        cause = getattr(error.__cause__, "strerror", error)
        raise CallgaugeError(f"Cannot listen on {endpoint}: {cause}. Check --host and --port.") from None
    async with scheduler:
        logger.info("The scheduler is at %s (Ctrl-C stops it).", endpoint)
        await scheduler.finished()


async def _staff(scheduler: Endpoint, workers: int, health_port: int, folder: str) -> None:
    names = [f"{socket.gethostname()}-{os.getpid()}-{number + 1}" for number in range(workers)]
    await asyncio.gather(
        *(_keep_working(scheduler, name, health_port if name == names[0] else 0, folder) for name in names)
    )


async def _keep_working(scheduler: Endpoint, name: str, health_port: int, folder: str) -> None:
    """Dask's workers end with their scheduler, so a new one is started for each that comes up."""
    while True:
        host = await _wait_for(scheduler)
        nanny = Nanny(
            str(scheduler),
            # Left to itself, a worker listens on every interface.
            host=host,
            name=name,
            nthreads=1,
            security=scheduler.security,
            memory_limit=0,
            local_directory=folder,
            dashboard_address=f"127.0.0.1:{health_port}",
            death_timeout=120,
            silence_logs=logging.CRITICAL,
        )
        try:
            await nanny
            logger.info("The worker %s has joined %s.", name, scheduler)
            await nanny.finished()
        except (OSError, RuntimeError) as error:
            logger.warning("The worker %s did not start: %s", name, error.__cause__ or error)
            await asyncio.sleep(_RETRY_SECONDS)
        finally:
            await nanny.close()


async def _wait_for(scheduler: Endpoint) -> str:
    """Return the address of this machine from which it is reached."""
    security = scheduler.security.get_connection_args("worker") if scheduler.security else {}
    said = False
    while True:
        try:
            connection = await connect(str(scheduler), timeout=_RETRY_SECONDS, **security)
            host = get_address_host(connection.local_address)
            await connection.close()
            return host
        except FatalCommClosedError:
            raise refused_certificate(scheduler) from None
        except OSError:
            if not said:
                hint = "" if scheduler.security else " If it uses TLS, set CALLGAUGE_CERTIFICATE."
                logger.warning("Waiting for the scheduler %s.%s", scheduler, hint)
            said = True
            await asyncio.sleep(_RETRY_SECONDS / 4)
