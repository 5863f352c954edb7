"""The features of spans whose bounds become known only as the call goes on.

They come from the extractors and framers that read recordings. To read a span that is still going,
copies of those are finished, and the originals go on.
"""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from callgauge_workers.extractors.contract import CallContext, Extractor, Outcome, Unusable
from callgauge_workers.extractors.routing import FRAME_RATE
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.bag import Bag
from callgauge_workers.learning.blocks import side_by_side
from callgauge_workers.learning.streams import Stream
from callgauge_workers.media.video import Frame
from callgauge_workers.models.inputs import Inputs, Row
from callgauge_workers.spans import SAMPLE_RATE, Span

_FRAMES_UNCOUNTED = FRAME_RATE
"""So many stay queued, since pictures may arrive ahead of the sound by which spans are timed."""


@dataclass(eq=False)
class OpenSpan:
    bounds: Span
    extractors: dict[str, Extractor]
    """Of the audio sets that describe a span whole, until they have heard all of it."""
    finished: dict[str, Outcome] = field(default_factory=dict)
    tallies: dict[Stream, np.ndarray] = field(default_factory=dict)

    def part_of(self, rows: np.ndarray, first: int, rate: int) -> np.ndarray:
        """Those of ``rows``, which start at row ``first`` of the call, that lie in the span."""
        start, end = (None if at is None else max(round(at * rate) - first, 0) for at in self.bounds[:2])
        return rows[start:end]


class Follower:
    def __init__(self, inputs: Inputs, streams: list[Stream]) -> None:
        """``streams`` are those of ``inputs`` that can be had live."""
        self._inputs, self._streams = inputs, streams
        self.spans: list[OpenSpan] = []
        self._heard = 0
        context = CallContext()
        sets = {name: FEATURE_SETS[name] for stream in streams for name in stream.sets}
        self._media = {name: each.medium for name, each in sets.items()}
        self._framers = {name: each.framer(context) for name, each in sets.items() if each.framer}
        self._queues = {
            stream: {name: np.empty((0, len(sets[name].columns)), np.float32) for name in stream.sets}
            for stream in streams
            if stream.sets[0] in self._framers
        }
        self._counted = dict.fromkeys(self._queues, 0)
        whole = {name: each for name, each in sets.items() if not each.framer}
        self._per_span = {name: each for name, each in whole.items() if each.medium == "audio"}
        # These sets keep what they need of the call, and look at their spans only when asked to finish.
        self._asked = [Span()]
        self._watchers = {
            name: each.start(self._asked, context) for name, each in whole.items() if each.medium == "video"
        }

    def open(self, start: float) -> OpenSpan:
        extractors = {name: each.start([Span()], CallContext()) for name, each in self._per_span.items()}
        self.spans.append(OpenSpan(Span(start), extractors))
        return self.spans[-1]

    def hear(self, samples: np.ndarray) -> None:
        first, self._heard = self._heard, self._heard + len(samples)
        for span in self.spans:
            if len(part := span.part_of(samples, first, SAMPLE_RATE)):
                for extractor in span.extractors.values():
                    extractor.push(part)
            if span.bounds.end is not None and round(span.bounds.end * SAMPLE_RATE) <= self._heard:
                span.finished |= {name: each.finish()[0] for name, each in span.extractors.items()}
                span.extractors.clear()
        if len(samples):
            self._frame("audio", samples)

    def see(self, frame: Frame) -> None:
        for watcher in self._watchers.values():
            watcher.push(frame)
        self._frame("video", frame)

    def row(self, span: OpenSpan, last_samples: np.ndarray) -> Row:
        """The span's features, as if the recording ended after ``last_samples``."""
        outcomes = dict(span.finished)
        for name, extractor in deepcopy(span.extractors).items():
            if len(part := span.part_of(last_samples, self._heard, SAMPLE_RATE)):
                extractor.push(part)
            outcomes[name] = extractor.finish()[0]
        self._asked[0] = span.bounds
        outcomes |= {name: watcher.finish()[0] for name, watcher in self._watchers.items()}
        last_frames = {}
        for name, framer in deepcopy(self._framers).items():
            pushed = [framer.push(last_samples)] if self._media[name] == "audio" and len(last_samples) else []
            last_frames[name] = [*pushed, framer.finish()]
        return {
            stream: self._bagged(stream, span, last_frames)
            if stream in self._queues
            else self._inputs.columns(stream, outcomes)
            for stream in self._streams
        }

    def _frame(self, medium: str, piece: np.ndarray | Frame) -> None:
        new = {name: each.push(piece) for name, each in self._framers.items() if self._media[name] == medium}
        for stream, queues in self._queues.items():
            for name in queues.keys() & new.keys():
                queues[name] = np.concatenate((queues[name], new[name]))
            # Counting a few frames costs nearly as much as counting a second of them.
            if (count := min(map(len, queues.values())) - _FRAMES_UNCOUNTED) >= FRAME_RATE:
                frames = side_by_side([queue[:count] for queue in queues.values()])
                for span in self.spans:
                    span.tallies[stream] = self._tally(stream, span, frames)
                queues |= {name: queue[count:] for name, queue in queues.items()}
                self._counted[stream] += count

    def _tally(self, stream: Stream, span: OpenSpan, uncounted: np.ndarray) -> np.ndarray:
        frames = span.part_of(uncounted, self._counted[stream], FRAME_RATE)
        return span.tallies.get(stream, 0) + self._bag(stream).count(frames)

    def _bag(self, stream: Stream) -> Bag:
        bag = self._inputs.bags[stream]
        assert isinstance(bag, Bag)
        return bag

    def _bagged(self, stream: Stream, span: OpenSpan, last_frames: dict[str, list[np.ndarray]]) -> Outcome:
        queues = self._queues[stream].items()
        frames = side_by_side([np.concatenate([queue, *last_frames[name]]) for name, queue in queues])
        tally = self._tally(stream, span, frames)
        return self._bag(stream).normalise(tally) if tally[-1] else Unusable("it is too short")
