"""Starts the dashboard. It is a process of its own, since the platform never imports its pages."""

import logging
import os
import socket
import subprocess
import sys
import time
import webbrowser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from callgauge.addresses import free_port, host_and_port, is_loopback
from callgauge.home import Home
from callgauge_workers.errors import CallgaugeError

_USUAL_PORTS = range(8501, 8601)
_SECONDS_TO_START = 120
_SECONDS_TO_STOP = 5
REUSE_MEMORY = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
"""For glibc and Arrow. Each page has a new thread, which would spend a fifth of its time on fresh memory."""

logger = logging.getLogger("callgauge")


def serve_dashboard(
    home: Home,
    *,
    port: int | None = None,
    open_browser: bool = False,
    host: str = "127.0.0.1",
    behind_proxy: bool = False,
    public_hosts: Sequence[str] = (),
) -> None:
    """Serve until Ctrl-C. With no ``port``, take the first free one from 8501.

    ``behind_proxy`` trusts the user and role that a proxy names, and answers to the ``public_hosts``.
    """
    if behind_proxy != bool(public_hosts):
        raise CallgaugeError(
            "--behind-proxy and --public-host go together. The public host is the name that people type."
        )
    running = running_dashboard(home, port=port, host=host, public_hosts=public_hosts)
    with suppress(KeyboardInterrupt), running as (url, server):
        logger.info("The dashboard is at %s (Ctrl-C stops it).", url)
        if open_browser and not behind_proxy:
            webbrowser.open(url)
        if server.wait() > 0:
            raise CallgaugeError("The dashboard stopped. The cause is printed above.")


@contextmanager
def running_dashboard(
    home: Home, *, port: int | None = None, host: str = "127.0.0.1", public_hosts: Sequence[str] = ()
) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """The address and process of a dashboard that is listening. Port 0 stands for any free one."""
    if not public_hosts and not is_loopback(host):
        raise CallgaugeError(
            f"The dashboard has no login of its own, so it will not listen on {host}. "
            "Use an SSH tunnel, or an authenticating proxy with --behind-proxy."
        )
    # So that a database that is away or too new is reported here, and not on every page.
    _ = home.engine
    port = free_port(host, _USUAL_PORTS if port is None else [port], "--port")
    # The server ends when its standard input does, so it never outlives this process.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "callgauge_dashboard", host, str(port), *public_hosts],
        env=REUSE_MEMORY | dict(os.environ) | home.environment(),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        # Ctrl-C then reaches only this process, which stops the server without a traceback.
        start_new_session=True,
    ) as server:
        try:
            _wait_until_listening(server, host, port)
            yield f"http://{host_and_port(host, port)}", server
        finally:
            server.terminate()
            with suppress(subprocess.TimeoutExpired):
                server.wait(_SECONDS_TO_STOP)
            server.kill()


def _wait_until_listening(server: subprocess.Popen[bytes], host: str, port: int) -> None:
    deadline = time.monotonic() + _SECONDS_TO_START
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            return
        time.sleep(0.05)
    raise CallgaugeError("The dashboard did not start. The cause, if any, is printed above.")
