"""Extractors that deal one pass over a recording out to its spans."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from callgauge_workers.extractors.contract import Framer, Outcome, Unusable
from callgauge_workers.spans import SAMPLE_RATE, Span

FRAME_RATE = 100
"""Frames a second on the clock that bags share."""


class SpanStream(Protocol):
    """Describes one span from consecutive pieces of it."""

    def push(self, rows: np.ndarray) -> None: ...

    def finish(self) -> Outcome: ...


class PerSpan:
    """Gives each span a stream of its own, and ends the stream as soon as the span has passed.

    The input is rows at a steady ``rate``: audio samples, or frames.
    """

    def __init__(
        self, spans: Sequence[Span], open_stream: Callable[[], SpanStream], rate: int = SAMPLE_RATE
    ) -> None:
        self._open_stream = open_stream
        self._bounds = [
            (round(span.start * rate), np.inf if span.end is None else round(span.end * rate))
            for span in spans
        ]
        self._waiting = sorted(range(len(spans)), key=self._bounds.__getitem__, reverse=True)
        self._streams: dict[int, SpanStream] = {}
        self._outcomes: list[Outcome] = [Unusable("it starts after the recording ends")] * len(spans)
        self._position = 0

    def push(self, rows: np.ndarray) -> None:
        first, self._position = self._position, self._position + len(rows)
        while self._waiting and self._bounds[self._waiting[-1]][0] < self._position:
            self._streams[self._waiting.pop()] = self._open_stream()
        for index, stream in list(self._streams.items()):
            start, end = self._bounds[index]
            stream.push(rows[max(start - first, 0) : int(min(end, self._position)) - first])
            if end <= self._position:
                self._outcomes[index] = self._streams.pop(index).finish()

    def finish(self) -> list[Outcome]:
        for index, stream in self._streams.items():
            self._outcomes[index] = stream.finish()
        return self._outcomes


class Gathered:
    """A span stream that keeps its rows, for descriptions that need the whole span at once."""

    def __init__(self, describe: Callable[[np.ndarray], Outcome] = np.asarray) -> None:
        self._describe = describe
        self._pieces: list[np.ndarray] = []

    def push(self, rows: np.ndarray) -> None:
        self._pieces.append(rows)

    def finish(self) -> Outcome:
        if not any(map(len, self._pieces)):
            return Unusable("it is too short")
        return self._describe(np.concatenate(self._pieces))


class FramesPerSpan:
    """Frames the whole call once, and cuts each span's frames out of that."""

    def __init__(self, spans: Sequence[Span], framer: Framer) -> None:
        self._framer = framer
        self._spans = PerSpan(spans, Gathered, FRAME_RATE)

    def push(self, piece: Any) -> None:
        self._spans.push(self._framer.push(piece))

    def finish(self) -> list[Outcome]:
        self._spans.push(self._framer.finish())
        return self._spans.finish()


class WithoutMedia:
    """The extractor of a set that reads only a call's context. ``describe`` gives one span's outcome."""

    def __init__(self, spans: Sequence[Span], describe: Callable[[Span], Outcome]) -> None:
        self._spans, self._describe = spans, describe

    def push(self, piece: Any) -> None:
        pass

    def finish(self) -> list[Outcome]:
        return list(map(self._describe, self._spans))
