"""The spans that a call has at each level."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from callgauge_workers.spans import Span, Turn

SPEAKER_OF_LEVEL = {"call": None, "turn": "caller", "exchange": "system"}
LEVEL_OF_SPEAKER = {speaker: level for level, speaker in SPEAKER_OF_LEVEL.items()}


def in_order(turns: Sequence[Turn]) -> list[Turn]:
    """By their starts. A turn that has none follows the one before it."""
    starts, latest = [], -1.0
    for turn in turns:
        latest = latest if turn.start is None else turn.start
        starts.append(latest)
    return [turns[at] for at in sorted(range(len(turns)), key=starts.__getitem__)]


class Timetable:
    """Finds the span of each of a call's turns, and the turns of each span. ``turns`` are in order.

    Spans go by the clock if every turn has a start, and otherwise by the turns' numbers.
    """

    def __init__(self, turns: Sequence[Turn]) -> None:
        self._turns = turns
        self._starts = [turn.start for turn in turns if turn.start is not None]
        self.has_times = len(self._starts) == len(turns)

    def spans(self, level: str) -> list[Span]:
        """A call with no turns counts as one turn."""
        if level == "call" or (level == "turn" and not self._turns):
            return [Span()]
        return list(self.numbered(level))

    def numbered(self, level: str) -> dict[Span, int]:
        """The span that each of the level's turns makes, with that turn's number from 1."""
        spoken = (at for at, turn in enumerate(self._turns) if turn.speaker == SPEAKER_OF_LEVEL[level])
        return {self.span_of_turn(at, level): at + 1 for at in spoken}

    def span_of_turn(self, index: int, level: str = "turn") -> Span:
        """The turn at that index, or the exchange that it opens."""
        if not self.has_times:
            return Span(turn=index + 1)
        return self.span_at(level, self._starts[index], self._turns[index].end)

    def span_at(self, level: str, start: float, end: float | None) -> Span:
        """An exchange, and a turn with no end, last until the next turn starts."""
        if level == "turn" and end is not None:
            return Span(start, end)
        following = bisect_right(self._starts, start)
        return Span(start, self._starts[following] if following < len(self._starts) else None)

    def turns_in(self, span: Span) -> range:
        """The indices of the turns that start in the span."""
        if span.turn is not None:
            return range(span.turn - 1, min(span.turn, len(self._turns)))
        if not self.has_times:
            return range(len(self._turns) if span == Span() else 0)
        last = len(self._starts) if span.end is None else bisect_left(self._starts, span.end)
        # A turn that lasts no time is still in its own span.
        return range(bisect_left(self._starts, span.start), max(last, bisect_right(self._starts, span.start)))


def spans_of(turns: Sequence[Turn], level: str) -> list[Span]:
    return Timetable(turns).spans(level)
