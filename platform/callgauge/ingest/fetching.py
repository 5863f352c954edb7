"""Downloads a recording from a URL that a stranger may have typed."""

import socket
import time
from ipaddress import ip_address
from typing import BinaryIO
from urllib.parse import unquote, urljoin

import urllib3
from urllib3.exceptions import HTTPError, MaxRetryError, ProtocolError
from urllib3.exceptions import TimeoutError as Timeout
from urllib3.util import Retry, Url, make_headers, parse_url

from callgauge_workers.errors import MediaError

MAX_MEGABYTES = 2000
MAX_SECONDS = 600
_SILENCE_SECONDS = 20
_MAX_REDIRECTS = 5
# A server that is down fails every link, so it is given up on sooner than one that is busy.
_RETRY = Retry(
    total=4,
    connect=1,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    retry_after_max=60,
)


def download(url: str, target: BinaryIO, *, may_be_private: bool) -> None:
    """``may_be_private`` holds for the URL's own host, not for another that it redirects to."""
    deadline = time.monotonic() + MAX_SECONDS
    try:
        own_host = parse_url(url).host
        for _ in range(_MAX_REDIRECTS + 1):
            parsed = parse_url(url)
            location = _fetch(parsed, target, may_be_private and parsed.host == own_host, deadline)
            if not location:
                return
            url = urljoin(url, location)
    except (HTTPError, OSError, ValueError) as error:
        # Never the error's own text, which may quote the URL with its password or signature.
        fault = error.reason or error if isinstance(error, MaxRetryError) else error
        cause = getattr(fault.__cause__ or fault, "strerror", None) or type(fault).__name__
        raise MediaError(
            f"it could not be downloaded ({cause}). Try --fetch again, or use --recordings"
        ) from None
    raise MediaError(f"it redirects more than {_MAX_REDIRECTS} times. Use --recordings")


def _fetch(url: Url, target: BinaryIO, may_be_private: bool, deadline: float) -> str | None:
    """Save what the URL holds, or return where it redirects to.

    The pool's own retries would not cover a download that breaks off, and they log the URL.
    """
    retry = _RETRY
    while True:
        response = None
        try:
            with _request(url, may_be_private) as response:
                if location := response.get_redirect_location():
                    return location
                if not (retry.total and retry.is_retry("GET", response.status)):
                    _save(response, target, deadline)
                    return None
                retry = retry.increment("GET", response=response)
        except (ProtocolError, Timeout) as error:
            retry = retry.increment("GET", error=error)
        retry.sleep(response)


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
    headers = make_headers(
        user_agent="callgauge", accept_encoding="gzip", basic_auth=unquote(url.auth) if url.auth else None
    )
    return pool.urlopen(
        "GET",
        url.request_uri,
        headers={**headers, "Host": url.netloc or host, "Connection": "close"},
        retries=False,
        redirect=False,
        timeout=_SILENCE_SECONDS,
        preload_content=False,
    )


def _save(response: urllib3.BaseHTTPResponse, target: BinaryIO, deadline: float) -> None:
    if response.status != 200:
        raise MediaError(f"its server answered {response.status}. Correct the URL, or use --recordings")
    size = target.seek(0)
    target.truncate()
    while piece := response.read1(1 << 20, decode_content=True):
        size += target.write(piece)
        if size + (response.length_remaining or 0) > MAX_MEGABYTES * 10**6:
            raise MediaError(
                f"it is larger than {MAX_MEGABYTES} MB. Download it yourself, and use --recordings"
            )
        if time.monotonic() > deadline:
            raise MediaError(f"it took over {MAX_SECONDS} s. Download it yourself, and use --recordings")
