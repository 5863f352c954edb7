"""The extractor of the sets that describe interest points, as frames for a bag of visual words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.media.video import Frame
from callgauge_workers.spans import Span
from callgauge_workers.video.face_models import detect_face
from callgauge_workers.video.interest_points import at_random, in_boxes
from callgauge_workers.video.stills import Stills

_CORNERS = np.array([[-0.5], [0.5]])


@dataclass(frozen=True)
class Descriptor:
    describe: Callable[[Stills, np.ndarray, np.ndarray], np.ndarray]
    radius: int
    points: int
    """How many a span gets."""


class AtPoints:
    def __init__(
        self,
        descriptor: Descriptor,
        spans: Sequence[Span],
        context: CallContext,
        choose: Callable[[Stills, np.ndarray, int, int], np.ndarray] = at_random,
    ) -> None:
        self._descriptor, self._spans, self._choose = descriptor, spans, choose
        self._stills: Stills = context.shared.setdefault("stills", Stills())

    def push(self, frame: Frame) -> None:
        self._stills.push(frame)

    def finish(self) -> list[Outcome]:
        return [self._describe(self._stills.during(span)) for span in self._spans]

    def _describe(self, numbers: np.ndarray) -> Outcome:
        if not len(numbers):
            return Unusable("the video has no picture during it")
        # Gradients reach one pixel past the window.
        points = self._choose(self._stills, numbers, self._descriptor.points, self._descriptor.radius + 1)
        if not len(points):
            return Unusable("no face was found")
        return self._descriptor.describe(self._stills, numbers, points)


class OnFace(AtPoints):
    def __init__(self, descriptor: Descriptor, spans: Sequence[Span], context: CallContext) -> None:
        self._boxes: list[np.ndarray | None] = []
        super().__init__(descriptor, spans, context, partial(in_boxes, self._boxes))

    def push(self, frame: Frame) -> None:
        super().push(frame)
        if len(self._stills) > len(self._boxes):
            face, size = detect_face(frame.rgb()), frame.rgb().shape[1::-1]
            self._boxes.append(None if face is None else (face.centre + face.side * _CORNERS) / size)
