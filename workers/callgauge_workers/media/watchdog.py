"""Ends a worker whose decoder has hung, since a thread that is stuck in FFmpeg cannot be stopped."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from typing import ParamSpec, TypeVar

from callgauge_workers.errors import CallgaugeError

Arguments = ParamSpec("Arguments")
Piece = TypeVar("Piece")

_steps: set[object] = set()
"""What the decoders of this process are in the middle of."""


def patience() -> int:
    """The seconds that a decoder may take over its next picture, or its next few seconds of sound."""
    setting = os.environ.get("CALLGAUGE_DECODER_TIMEOUT") or "60"
    if not (setting.isdecimal() and 0 < int(setting) <= 86_400):
        raise CallgaugeError("CALLGAUGE_DECODER_TIMEOUT must be a whole number of seconds, from 1 to 86400.")
    return int(setting)


@contextmanager
def decoding() -> Iterator[None]:
    _steps.add(step := object())
    try:
        yield
    finally:
        _steps.discard(step)


def watched(read: Callable[Arguments, Iterator[Piece]]) -> Callable[Arguments, Iterator[Piece]]:
    """Watch the making of each piece. What the consumer does with it may take any time."""

    @wraps(read)
    def read_watched(*arguments: Arguments.args, **options: Arguments.kwargs) -> Iterator[Piece]:
        pieces = read(*arguments, **options)
        while True:
            with decoding():
                piece = next(pieces, None)
            if piece is None:
                return
            yield piece

    return read_watched


@cache
def arm() -> None:
    """Only for a process that something will start again."""
    threading.Thread(target=_watch, args=(patience(),), name="decoder watchdog", daemon=True).start()


def _watch(seconds: int) -> None:
    # Counted, not read from a clock, so that a machine that was asleep does not look like a hang.
    ages: Counter[object] = Counter()
    while max(ages.values(), default=0) <= seconds:
        time.sleep(1)
        ages = Counter({step: ages[step] + 1 for step in _steps.copy()})
    os._exit(1)
