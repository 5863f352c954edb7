"""How Dask is set up, alike for a local cluster and for one that spans machines."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from callgauge.addresses import host_and_port, is_loopback
from callgauge_workers.errors import CallgaugeError

if TYPE_CHECKING:
    from distributed import Security

SCHEDULER_PORT = 8786

DASK_SETTINGS = {
    # The pool finds out itself which task killed a worker, and sooner.
    "distributed.scheduler.allowed-failures": 0,
    # Dask's other pages show logs and errors, and ask for no certificate.
    "distributed.scheduler.http.routes": ["distributed.http.health"],
    "distributed.worker.http.routes": ["distributed.http.health"],
    "distributed.worker.profile.enabled": False,
    # These feed Dask's own dashboard. At their default pace they take a tenth of a core from two workers.
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.disk": False,
    # Dask has glibc hand freed memory back at once, which costs numerical code half its time in page faults.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 1 << 26,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 1 << 25,
}


class Endpoint(NamedTuple):
    """A scheduler's address, and how to speak to it."""

    host: str
    port: int
    security: "Security | None"

    @property
    def protocol(self) -> str:
        return "tls" if self.security else "tcp"

    def __str__(self) -> str:
        return f"{self.protocol}://{host_and_port(self.host, self.port)}"


def endpoint_at(host: str, port: int, certificate: str | None) -> Endpoint:
    if certificate:
        from callgauge.cluster.certificates import mutual_tls

        return Endpoint(host, port, mutual_tls(certificate))
    if not is_loopback(host):
        raise CallgaugeError(
            f"{host} is not this machine's loopback, so the cluster needs mutual TLS. Make its files with "
            "`callgauge certificates DIR`, and set CALLGAUGE_CERTIFICATE to this member's."
        )
    return Endpoint(host, port, None)


def parse_endpoint(address: str, certificate: str | None) -> Endpoint:
    """From ``HOST``, ``HOST:PORT``, or either after ``tls://`` or ``tcp://``."""
    with suppress(ValueError):
        parts = urlsplit(address.strip() if "://" in address else f"//{address.strip()}")
        if parts.scheme == "tls" and not certificate:
            raise CallgaugeError(
                f"The scheduler {address} needs a certificate. Set CALLGAUGE_CERTIFICATE to this member's."
            )
        if parts.hostname and parts.scheme in ("", "tcp", "tls"):
            return endpoint_at(parts.hostname, parts.port or SCHEDULER_PORT, certificate)
    raise CallgaugeError(f"{address!r} is not a scheduler's address. Write it as HOST or HOST:PORT.")


def refused_certificate(endpoint: Endpoint) -> CallgaugeError:
    return CallgaugeError(
        f"No secure connection could be made to the scheduler {endpoint}. Its CALLGAUGE_CERTIFICATE must be "
        "scheduler.pem, and this one's must come from the same `callgauge certificates` folder."
    )
