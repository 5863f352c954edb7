"""The caller's speech in each span, in windows short enough for a network."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.levels import Timetable
from callgauge_workers.spans import SAMPLE_RATE, Span, Turn, to_samples

SHORTEST_SECONDS = 0.02
_LONGEST_PAUSE = 3 * SAMPLE_RATE
_LONGEST = 25 * SAMPLE_RATE
_EARLIEST_CUT = 15 * SAMPLE_RATE
_CUT_WIDTH = SAMPLE_RATE // 5
_SAMPLED_SHARE, _MOST_SAMPLED, _FEWEST_SAMPLED = 0.75, 60 * SAMPLE_RATE, 4

Heard = TypeVar("Heard", covariant=True)


class Listener(Protocol[Heard]):
    """Takes one stretch of speech, a window at a time."""

    def hear(self, window: np.ndarray, *, is_last: bool) -> Heard: ...


class _Stretch(NamedTuple):
    first: int
    last: float
    """In samples; infinite when it lasts as long as the recording."""
    transcript: str | None


def _in_samples(span: Span) -> tuple[int, float]:
    return to_samples(span.start), np.inf if span.end is None else to_samples(span.end)


def _timed_turns(turns: Sequence[Turn]) -> list[tuple[Turn, tuple[int, float]]]:
    """Turns without times say nothing of where in the sound the caller is."""
    ordered = sorted(turns, key=lambda turn: turn.start or 0)
    times = Timetable(ordered)
    return [(turn, _in_samples(times.span_of_turn(at))) for at, turn in enumerate(ordered) if times.has_times]


def _stretches(
    span: Span, context: CallContext, timed_turns: list[tuple[Turn, tuple[int, float]]]
) -> list[_Stretch]:
    """The caller's responses in the span, or the span itself where there are none."""
    first, last = _in_samples(span)
    # The call's transcript does not say who said what, so it serves only where one party speaks.
    is_monologue = all(turn.speaker == "caller" and not turn.transcript for turn in context.turns)
    if span == Span() and context.transcript and is_monologue:
        return [_Stretch(first, last, context.transcript)]
    stretches: list[_Stretch] = []
    is_callers_floor = False
    for turn, (start, end) in timed_turns:
        if turn.speaker != "caller":
            is_callers_floor = False
        elif (start, end) == (first, last):
            return [_Stretch(first, last, turn.transcript or None)]
        elif start < last and end > first:
            # A turn that is cut off no longer matches its transcript.
            transcript = turn.transcript if first <= start and end <= last else None
            stretch = _Stretch(max(start, first), min(end, last), transcript or None)
            if is_callers_floor and (joined := _joined(stretches[-1], stretch)):
                stretches[-1] = joined
            else:
                stretches.append(stretch)
            is_callers_floor = True
    return stretches or [_Stretch(first, last, None)]


def _joined(earlier: _Stretch, later: _Stretch) -> _Stretch | None:
    """Turns are often split at every pause, and those pauses are what tells most about fluency."""
    if later.first - earlier.last > _LONGEST_PAUSE or bool(earlier.transcript) != bool(later.transcript):
        return None
    transcript = earlier.transcript and f"{earlier.transcript} {later.transcript}"
    return _Stretch(earlier.first, max(earlier.last, later.last), transcript)


def _sample(stretches: list[_Stretch]) -> list[_Stretch]:
    """The longest, in their order. A short response costs a network most for what it tells."""
    lengths = np.minimum([stretch.last - stretch.first for stretch in stretches], _MOST_SAMPLED)
    order = np.argsort(-lengths, kind="stable")
    enough = np.searchsorted(lengths[order].cumsum(), min(_SAMPLED_SHARE * lengths.sum(), _MOST_SAMPLED)) + 1
    return [stretches[at] for at in np.sort(order[: max(int(enough), _FEWEST_SAMPLED)])]


class _Cutter(Generic[Heard]):
    """Hands a stretch to its listener in windows of at most 25 s, cut where it is quietest."""

    def __init__(self, listener: Listener[Heard], heard: list[Heard]) -> None:
        self._listener, self._heard = listener, heard
        self._held = np.empty(0, np.float32)

    def push(self, samples: np.ndarray) -> None:
        self._held = np.concatenate((self._held, samples), dtype=np.float32)
        while len(self._held) > _LONGEST:
            powers = self._held[_EARLIEST_CUT:_LONGEST].reshape(-1, _CUT_WIDTH).var(axis=1)
            cut = _EARLIEST_CUT + int(powers.argmin()) * _CUT_WIDTH + _CUT_WIDTH // 2
            window, self._held = np.split(self._held, [cut])
            self._heard.append(self._listener.hear(window, is_last=False))

    def finish(self) -> None:
        if len(self._held) >= to_samples(SHORTEST_SECONDS):
            self._heard.append(self._listener.hear(self._held, is_last=True))


class OverCallerSpeech(Generic[Heard]):
    """An extractor that hears each of the caller's responses once, whichever spans it lies in.

    ``listen`` opens a listener for a transcript, or for None. ``describe`` takes what was heard in a
    span: for each response, a list with an item for each window. If ``sampled``, only a span's longest
    responses are heard: three quarters of its speech or a minute, whichever is less.
    """

    def __init__(
        self,
        spans: Sequence[Span],
        context: CallContext,
        listen: Callable[[str | None], Listener[Heard]],
        describe: Callable[[list[list[Heard]]], Outcome],
        *,
        sampled: bool = False,
    ) -> None:
        self._listen, self._describe = listen, describe
        timed_turns = _timed_turns(context.turns)
        self._of_spans = [_stretches(span, context, timed_turns) for span in spans]
        self._of_spans = list(map(_sample, self._of_spans)) if sampled else self._of_spans
        self._heard: dict[_Stretch, list[Heard]] = {one: [] for many in self._of_spans for one in many}
        self._waiting = sorted(self._heard, key=lambda stretch: stretch.first, reverse=True)
        self._open: dict[_Stretch, _Cutter[Heard]] = {}
        self._position = 0

    def push(self, piece: np.ndarray) -> None:
        offset, self._position = self._position, self._position + len(piece)
        while self._waiting and self._waiting[-1].first < self._position:
            stretch = self._waiting.pop()
            self._open[stretch] = _Cutter(self._listen(stretch.transcript), self._heard[stretch])
        for stretch, cutter in list(self._open.items()):
            cutter.push(piece[max(stretch.first - offset, 0) : int(min(stretch.last - offset, len(piece)))])
            if stretch.last <= self._position:
                self._open.pop(stretch).finish()

    def finish(self) -> list[Outcome]:
        for cutter in self._open.values():
            cutter.finish()
        return list(map(self._outcome, self._of_spans))

    def _outcome(self, stretches: list[_Stretch]) -> Outcome:
        if heard := [self._heard[stretch] for stretch in stretches if self._heard[stretch]]:
            return self._describe(heard)
        if all(stretch.first >= self._position for stretch in stretches):
            return Unusable("it starts after the recording ends")
        return Unusable(f"it is too short (under {SHORTEST_SECONDS} s)")
