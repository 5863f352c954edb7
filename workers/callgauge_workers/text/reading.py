"""Which words describe a span: those of its own turns and, less and less, of the turns before it."""

from collections.abc import Iterator
from typing import NamedTuple

from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.levels import Timetable
from callgauge_workers.spans import Span

NO_WORDS = Unusable("it has no words")

_WEIGHTS_BEFORE = (0.5, 0.25, 0.125)


class Passage(NamedTuple):
    speaker: str
    text: str
    weight: float


class Reader:
    def __init__(self, context: CallContext) -> None:
        self._context = context
        self._timetable = Timetable(context.turns)

    def passages(self, span: Span) -> list[Passage]:
        """In order. A call's own transcript stands in for its turns', as the caller's words."""
        turns, inside = self._context.turns, self._timetable.turns_in(span)
        own = list(self._written(inside, [1.0] * len(inside)))
        if own:
            before = range(max(inside.start - len(_WEIGHTS_BEFORE), 0), inside.start)
            return [*self._written(before, list(_WEIGHTS_BEFORE[: len(before)])[::-1]), *own]
        whole = self._context.transcript
        return [Passage("caller", whole, 1.0)] if whole and len(inside) == len(turns) else []

    def _written(self, indices: range, weights: list[float]) -> Iterator[Passage]:
        for at, weight in zip(indices, weights, strict=True):
            turn = self._context.turns[at]
            if turn.transcript:
                yield Passage(turn.speaker, turn.transcript, weight)


def sentences_of(context: CallContext) -> list[str]:
    """Every text that ``Reader`` may give for the call."""
    return [text for text in (context.transcript, *(turn.transcript for turn in context.turns)) if text]
