"""Stretches of a call, in seconds from the start of its recording."""

from typing import NamedTuple

SAMPLE_RATE = 16_000
"""Every recording is brought to this rate before any feature set hears it."""

OTHER_PARTY = {"caller": "system", "system": "caller"}


class Span(NamedTuple):
    """What one vector or bag describes. With no end, it lasts as long as the call."""

    start: float = 0.0
    end: float | None = None
    turn: int | None = None
    """In a call whose turns have no times, the span is the turn of this number, counted from 1."""


Attributes = tuple[tuple[str, float | str], ...]
"""The name and value of each further column that a study's tables have for a call or a turn."""


class Turn(NamedTuple):
    """What one party says at one time. A call's turns are kept in order, whether or not they have times."""

    speaker: str
    start: float | None = None
    end: float | None = None
    transcript: str | None = None
    heard: str | None = None
    """What the system's recogniser made of a caller's turn."""
    dialog_state: str | None = None
    attributes: Attributes = ()


def to_samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)
