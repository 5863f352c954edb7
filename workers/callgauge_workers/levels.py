"""The spans that a call has at each level."""

from bisect import bisect_right
from collections.abc import Sequence

from callgauge_workers.spans import Span, Turn

SPEAKER_OF_LEVEL = {"call": None, "turn": "caller", "exchange": "system"}
LEVEL_OF_SPEAKER = {speaker: level for level, speaker in SPEAKER_OF_LEVEL.items()}


def spans_of(turns: Sequence[Turn], level: str) -> list[Span]:
    """``turns`` are in time order. A call with none counts as one turn."""
    if level == "call" or (level == "turn" and not turns):
        return [Span()]
    spoken = (turn for turn in turns if turn.speaker == SPEAKER_OF_LEVEL[level])
    return list(dict.fromkeys(span_at(turns, level, turn.start, turn.end) for turn in spoken))


def span_at(turns: Sequence[Turn], level: str, start: float, end: float) -> Span:
    """The turn with those times, or the exchange that it opens."""
    if level == "turn":
        return Span(start, end)
    following = bisect_right(turns, start, key=lambda turn: turn.start)
    return Span(start, turns[following].start if following < len(turns) else None)
