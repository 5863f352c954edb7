"""Stretches of a recording, and where in it one party is heard."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from callgauge_workers.spans import to_samples

Stretch = tuple[float, float]
"""A start and an end, in seconds."""


class Track(NamedTuple):
    """Where one party is heard in a recording: the arguments of ``read_audio``."""

    channel: int | None = None
    """None for the mix of all."""
    without: tuple[Stretch, ...] = ()
    """When the other party speaks alone on that channel."""


class Said(NamedTuple):
    """Where one turn is in a recording."""

    track: Track
    start: float
    end: float


def joined(stretches: Iterable[Stretch], *, gap: float = 0.0) -> list[Stretch]:
    """In order, with those that overlap or are at most ``gap`` apart made one."""
    result: list[Stretch] = []
    for start, end in sorted(stretches):
        if result and start - result[-1][1] <= gap:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def minus(stretches: Iterable[Stretch], others: Iterable[Stretch]) -> list[Stretch]:
    """The parts of ``stretches`` that lie in none of ``others``."""
    holes, result = joined(others)[::-1], []
    for start, end in joined(stretches):
        while holes and holes[-1][0] < end:
            result.append((start, holes[-1][0]))
            start = max(start, holes[-1][1])
            if holes[-1][1] > end:
                break
            holes.pop()
        result.append((start, end))
    return [(start, end) for start, end in result if start < end]


def seconds_in(stretches: Iterable[Stretch]) -> float:
    return sum(end - start for start, end in stretches)


def runs_of(flags: np.ndarray) -> list[list[int]]:
    """The first index of each run of true values, and the index after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()


def cut_out(pieces: Iterable[np.ndarray], stretches: Iterable[Stretch]) -> Iterator[np.ndarray]:
    """The samples of each stretch of a stream, fewer or none past its end. They must start in order."""
    stream, held, offset = iter(pieces), np.empty(0, np.float32), 0
    for start, end in stretches:
        first, last = to_samples(start), to_samples(end)
        while True:
            passed = min(max(first - offset, 0), len(held))
            held, offset = held[passed:], offset + passed
            if offset + len(held) >= last or (piece := next(stream, None)) is None:
                break
            held = np.concatenate((held, piece))
        yield held[: max(last - offset, 0)].copy()
