"""Network addresses."""

import ipaddress
import os
import socket
from collections.abc import Sequence

from callgauge_workers.errors import CallgaugeError


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def host_and_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def free_port(host: str, ports: Sequence[int], option: str) -> int:
    """The first of ``ports`` that can be listened on. 0 stands for any."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            with socket.create_server((host, port), family=family) as trial:
                return trial.getsockname()[1]
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
    raise CallgaugeError(f"Cannot listen on {host} port {ports[0]}: {cause}. Choose another with {option}.")
