"""How large and how frequent requests to the rating page may be."""

import time
from collections import Counter

from starlette.requests import Request

from callgauge.collect.refusals import TooLarge, TooMany

LARGEST_REQUEST = 16 * 1024
# Each in a minute. A class or a company may share one address.
REQUESTS_OF_A_BROWSER = 600
REQUESTS_OF_AN_ADDRESS = 30_000
STARTS_OF_AN_ADDRESS = 300


class RateLimit:
    """Counts each key's requests, and starts afresh every minute, so its memory is bounded too."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._since = time.monotonic()
        self._counts: Counter[str] = Counter()

    def count(self, key: str) -> None:
        if time.monotonic() - self._since >= 60:
            self._since, self._counts = time.monotonic(), Counter()
        self._counts[key] += 1
        if self._counts[key] > self._per_minute:
            raise TooMany("There are too many requests. Please wait a minute.")


async def read_body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_REQUEST:
            raise TooLarge(f"A request may have at most {LARGEST_REQUEST:,} bytes.")
    return body
