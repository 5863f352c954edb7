"""Stretches of a call, in seconds from the start of its recording."""

from typing import NamedTuple

SAMPLE_RATE = 16_000
"""Every recording is brought to this rate before any feature set hears it."""


class Span(NamedTuple):
    """What one vector or bag describes. With no end, it lasts as long as the recording."""

    start: float = 0.0
    end: float | None = None


class Turn(NamedTuple):
    speaker: str
    start: float
    end: float
    transcript: str | None = None


def to_samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)
