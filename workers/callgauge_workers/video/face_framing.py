"""What the sets that follow the face share: one tracker, and the step from pictures to the audio clock."""

from collections.abc import Callable

import numpy as np

from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.extractors.routing import FRAME_RATE
from callgauge_workers.media.video import Frame, tick_of
from callgauge_workers.video.tracking import FaceTracker

_LONGEST_LAST_PICTURE = 1.0


class FaceFramer:
    """Describes the face in each picture, and holds that row on the 10 ms clock until the next picture.

    Rows are NaN before the first picture and while there is no face.
    """

    def __init__(
        self, context: CallContext, describe: Callable[[Frame, np.ndarray], np.ndarray], width: int
    ) -> None:
        self._tracker = context.shared.setdefault("face tracker", FaceTracker())
        self._describe = describe
        self._no_face = self._row = np.full(width, np.nan, np.float32)
        self._mesh: np.ndarray | None = None
        self._rows_given = 0
        self._time: float | None = None
        self._interval = 0.0

    def push(self, frame: Frame) -> np.ndarray:
        rows = self._rows_until(frame.time)
        if self._time is None or frame.time > self._time:
            self._interval = 0 if self._time is None else frame.time - self._time
            self._time = frame.time
        mesh = self._tracker.mesh(frame)
        if mesh is not self._mesh:
            self._mesh = mesh
            self._row = self._no_face if mesh is None else self._describe(frame, mesh).astype(np.float32)
        return rows

    def finish(self) -> np.ndarray:
        """The last picture lasts as long as the one before it."""
        if self._time is None:
            return self._rows_until(0)
        return self._rows_until(self._time + min(max(self._interval, 1 / FRAME_RATE), _LONGEST_LAST_PICTURE))

    def _rows_until(self, time: float) -> np.ndarray:
        count = max(-tick_of(-time, FRAME_RATE) - self._rows_given, 0)
        self._rows_given += count
        return self._row[None].repeat(count, axis=0)
