"""One grey picture for each second of a call: the volume that interest points are taken from."""

import math
import weakref
from collections.abc import Sequence
from tempfile import SpooledTemporaryFile

import numpy as np

from callgauge_workers.media.video import Frame, tick_of
from callgauge_workers.spans import Span
from callgauge_workers.video.pictures import fitted_size, resize, to_gray

STILLS_A_SECOND = 1
_LONGER_SIDE = 320
_THUMBNAIL = (32, 24)
_BYTES_IN_MEMORY = 32 << 20


class Stills:
    """Numbered pictures, all of the first one's size. Those of a long call go to a nameless file."""

    def __init__(self) -> None:
        self.size = (0, 0)
        self._file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._seconds: list[int] = []
        self._thumbnails: list[np.ndarray] = []

    def __len__(self) -> int:
        return len(self._seconds)

    def rows(self, number: int, top: int, bottom: int) -> np.ndarray:
        """A band of one still, which is all that a descriptor needs read."""
        width, height = self.size
        self._file.seek(int(number * height + top) * width)
        return np.frombuffer(self._file.read(int(bottom - top) * width), np.uint8).reshape(-1, width)

    def push(self, frame: Frame) -> None:
        """Keep ``frame`` if it is the first of its second. Pushing it again changes nothing."""
        second = tick_of(frame.time, STILLS_A_SECOND)
        if self._seconds and second <= self._seconds[-1]:
            return
        if not self._seconds:
            self.size = fitted_size(frame.rgb(), _LONGER_SIDE)
        still = resize(to_gray(frame.rgb()), self.size)
        self._file.seek(len(self) * still.size)
        self._file.write(still.tobytes())
        self._seconds.append(second)
        self._thumbnails.append(resize(still, _THUMBNAIL))

    def during(self, span: Span) -> np.ndarray:
        """The number of the still for each second that ``span`` touches, less the outliers."""
        stop = self._seconds[-1] + 1 if self._seconds else 0
        if span.end is not None:
            stop = min(math.ceil(span.end * STILLS_A_SECOND), stop)
        seconds = np.arange(tick_of(span.start, STILLS_A_SECOND), stop)
        # A picture stays on screen through a gap.
        numbers = np.searchsorted(self._seconds, seconds, side="right") - 1
        numbers = numbers[numbers >= 0]
        if not len(numbers):
            return numbers
        return numbers[~are_outliers([self._thumbnails[number] for number in numbers])]


def are_outliers(pictures: Sequence[np.ndarray]) -> np.ndarray:
    """Which pictures lie more than three standard deviations from the mean picture."""
    deviations = np.array(pictures, np.float32).reshape(len(pictures), -1)
    deviations -= deviations.mean(axis=0)
    squared_distances = np.vecdot(deviations, deviations)
    return squared_distances > 3**2 * squared_distances.mean()
