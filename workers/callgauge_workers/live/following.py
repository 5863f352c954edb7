"""The features of spans whose bounds become known only as the call goes on.

They come from the extractors and framers that read recordings. To read a span that is still going,
copies of those are finished, and the originals go on.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from callgauge_workers.extractors.contract import CallContext, Extractor, FeatureSet, Outcome, Unusable
from callgauge_workers.extractors.routing import FRAME_RATE
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.bag import Bag
from callgauge_workers.learning.blocks import side_by_side
from callgauge_workers.learning.streams import Stream
from callgauge_workers.media.video import Frame
from callgauge_workers.models.inputs import Inputs, Row
from callgauge_workers.spans import OTHER_PARTY, SAMPLE_RATE, Span

_FRAMES_UNCOUNTED = FRAME_RATE
"""So many stay queued, since pictures may arrive ahead of the sound by which spans are timed."""


class Features(NamedTuple):
    outcomes: dict[str, Outcome]
    """By set."""
    encoded: Row
    """The streams that were counted into their bags as the frames came."""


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


def source_of(feature_set: FeatureSet) -> str | None:
    """What is pushed to the set: the sound of the ``caller`` or the ``system``, or ``video``."""
    return feature_set.side if feature_set.medium == "audio" else feature_set.medium


class Follower:
    def __init__(self, inputs: Inputs, streams: list[Stream]) -> None:
        """``streams`` are those of ``inputs`` that need nothing but sound and pictures."""
        self._inputs = inputs
        self.spans: list[OpenSpan] = []
        self._heard = dict.fromkeys(OTHER_PARTY, 0)
        context = CallContext()
        names = [name for stream in streams for name in stream.sets]
        sets = {name: FEATURE_SETS[name] for name in (*names, *inputs.speech_checks)}
        self._sources = {name: source_of(each) for name, each in sets.items()}
        self._framers = {name: each.framer(context) for name, each in sets.items() if each.framer}
        self._bags = {
            stream: bag
            for stream in streams
            if stream.sets[0] in self._framers and isinstance(bag := inputs.encoders[stream], Bag)
        }
        self._queues = {
            stream: {name: np.empty((0, len(sets[name].columns)), np.float32) for name in stream.sets}
            for stream in self._bags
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

    def hear(self, samples: np.ndarray, speaker: str = "caller") -> None:
        first = self._heard[speaker]
        self._heard[speaker] += len(samples)
        for span in self.spans:
            part, end = span.part_of(samples, first, SAMPLE_RATE), span.bounds.end
            for name in [name for name in span.extractors if self._sources[name] == speaker]:
                if len(part):
                    span.extractors[name].push(part)
                if end is not None and round(end * SAMPLE_RATE) <= self._heard[speaker]:
                    span.finished[name] = span.extractors.pop(name).finish()[0]
        if len(samples):
            self._frame(speaker, samples)

    def see(self, frame: Frame) -> None:
        for watcher in self._watchers.values():
            watcher.push(frame)
        self._frame("video", frame)

    def features(self, span: OpenSpan, last_samples: Mapping[str | None, np.ndarray]) -> Features:
        """As if the recording ended after each speaker's ``last_samples``."""
        outcomes = dict(span.finished)
        for name, extractor in deepcopy(span.extractors).items():
            speaker = FEATURE_SETS[name].side
            if len(part := span.part_of(last_samples[speaker], self._heard[speaker], SAMPLE_RATE)):
                extractor.push(part)
            outcomes[name] = extractor.finish()[0]
        self._asked[0] = span.bounds
        outcomes |= {name: watcher.finish()[0] for name, watcher in self._watchers.items()}
        last_frames = {}
        for name, framer in deepcopy(self._framers).items():
            last = last_samples.get(self._sources[name], ())
            last_frames[name] = [*([framer.push(last)] if len(last) else []), framer.finish()]
        return Features(outcomes, {stream: self._bagged(stream, span, last_frames) for stream in self._bags})

    def _frame(self, source: str, piece: np.ndarray | Frame) -> None:
        new = {
            name: each.push(piece) for name, each in self._framers.items() if self._sources[name] == source
        }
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
        return span.tallies.get(stream, 0) + self._bags[stream].count(frames)

    def _bagged(self, stream: Stream, span: OpenSpan, last_frames: dict[str, list[np.ndarray]]) -> Outcome:
        queues = self._queues[stream].items()
        frames = side_by_side([np.concatenate([queue, *last_frames[name]]) for name, queue in queues])
        tally = self._tally(stream, span, frames)
        return self._bags[stream].normalise(tally) if tally[-1] else Unusable("it is too short")
