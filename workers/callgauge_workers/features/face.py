"""66 face landmarks every 10 ms, as in Bag-of-Behaviors."""

from collections.abc import Callable

import numpy as np

from callgauge_workers.extractors.contract import BagSettings, CallContext, FeatureSet
from callgauge_workers.extractors.routing import FramesPerSpan
from callgauge_workers.media.video import Frame
from callgauge_workers.video.face_framing import FaceFramer
from callgauge_workers.video.face_models import FACE_MODELS
from callgauge_workers.video.landmarks import PARTS, shape

_COLUMNS = tuple(
    f"{part}{number}_{axis}"
    for part, points in PARTS.items()
    for number in range(len(points))
    for axis in "xy"
)


def _shape(frame: Frame, mesh: np.ndarray) -> np.ndarray:
    return shape(mesh).ravel()


class _Movement:
    """The shape less its mean so far, which leaves what the caller does and not who they are."""

    def __init__(self) -> None:
        self._total = np.zeros(len(_COLUMNS))
        self._count = 0

    def __call__(self, frame: Frame, mesh: np.ndarray) -> np.ndarray:
        current = _shape(frame, mesh)
        self._total += current
        self._count += 1
        return current - self._total / self._count


def _feature_set(describer: Callable[[], Callable[[Frame, np.ndarray], np.ndarray]]) -> FeatureSet:
    def framer(context: CallContext) -> FaceFramer:
        return FaceFramer(context, describer(), len(_COLUMNS))

    return FeatureSet(
        version=1,
        needs=("picture",),
        columns=_COLUMNS,
        start=lambda spans, context: FramesPerSpan(spans, framer(context)),
        bag=BagSettings(standardise=False),
        framer=framer,
        models=(FACE_MODELS,),
    )


FEATURE_SET = _feature_set(_Movement)
WITH_MEAN_SHAPE = _feature_set(lambda: _shape)
