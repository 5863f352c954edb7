"""Downloads a recording from a URL that a stranger may have typed."""

import socket
import time
from ipaddress import ip_address
from typing import BinaryIO
from urllib.parse import urljoin

import urllib3
from urllib3.util import Url, parse_url

from callgauge_workers.errors import MediaError

MAX_MEGABYTES = 2000
MAX_SECONDS = 600
_SILENCE_SECONDS = 20
_MAX_REDIRECTS = 5


def download(url: str, target: BinaryIO, *, may_be_private: bool) -> None:
    """``may_be_private`` holds for the URL's own host, not for another that it redirects to."""
    deadline = time.monotonic() + MAX_SECONDS
    try:
        own_host = parse_url(url).host
        for _ in range(_MAX_REDIRECTS + 1):
            parsed = parse_url(url)
            with _request(parsed, may_be_private and parsed.host == own_host) as response:
                if not (location := response.get_redirect_location()):
                    return _save(response, target, deadline)
            url = urljoin(url, location)
    except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
        cause = getattr(error.__cause__ or error, "strerror", None) or type(error).__name__
        raise MediaError(
            f"it could not be downloaded ({cause}). Try --fetch again, or use --recordings"
        ) from None
    raise MediaError(f"it redirects more than {_MAX_REDIRECTS} times. Use --recordings")


def _request(url: Url, may_be_private: bool) -> urllib3.BaseHTTPResponse:
    if url.scheme not in ("http", "https") or not url.host:
        raise MediaError("only http and https URLs are fetched. Download it yourself, and use --recordings")
    host = url.host.strip("[]")
    addresses = [ip_address(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    public = all(
        address.is_global and not (address.is_multicast or address.is_reserved) for address in addresses
    )
    if not (public or may_be_private):
        raise MediaError("it leads to a private address. If the server is yours, add --fetch-private")
    # The address that was checked is the one connected to: a second look-up might give another.
    address = str(min(addresses, key=lambda address: address.version))
    pool = (
        urllib3.HTTPSConnectionPool(address, url.port, server_hostname=host, assert_hostname=host)
        if url.scheme == "https"
        else urllib3.HTTPConnectionPool(address, url.port)
    )
    return pool.urlopen(
        "GET",
        url.request_uri,
        headers={"Host": url.netloc or host, "User-Agent": "callgauge", "Connection": "close"},
        retries=False,
        redirect=False,
        timeout=_SILENCE_SECONDS,
        preload_content=False,
    )


def _save(response: urllib3.BaseHTTPResponse, target: BinaryIO, deadline: float) -> None:
    if response.status != 200:
        raise MediaError(f"its server answered {response.status}. Correct the URL, or use --recordings")
    size = 0
    while piece := response.read1(1 << 20, decode_content=False):
        size += target.write(piece)
        if size + (response.length_remaining or 0) > MAX_MEGABYTES * 10**6:
            raise MediaError(
                f"it is larger than {MAX_MEGABYTES} MB. Download it yourself, and use --recordings"
            )
        if time.monotonic() > deadline:
            raise MediaError(f"it took over {MAX_SECONDS} s. Download it yourself, and use --recordings")
