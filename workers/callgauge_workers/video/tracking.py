"""Following the caller's face from picture to picture."""

import numpy as np

from callgauge_workers.media.video import Frame
from callgauge_workers.video.face_models import Region, detect_face, fit_mesh
from callgauge_workers.video.landmarks import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS

_SHORTEST_INTERVAL = 0.02
"""Of faster video, every second picture is enough."""


class FaceTracker:
    """Looks where the face last was, and searches the picture only when it is no longer there."""

    def __init__(self) -> None:
        self._mesh: np.ndarray | None = None
        self._time = -np.inf

    def mesh(self, frame: Frame) -> np.ndarray | None:
        """The face's 468 points. Asking again about one frame costs nothing, so sets can share a tracker."""
        if frame.time - self._time > _SHORTEST_INTERVAL + 1e-6:
            self._time = frame.time
            if self._mesh is not None:
                self._mesh = fit_mesh(frame.rgb(), _region_around(self._mesh))
            if self._mesh is None and (region := detect_face(frame.rgb())):
                # The detector frames a face loosely: unrefined, the mesh would jump in the next picture.
                rough = fit_mesh(frame.rgb(), region)
                self._mesh = None if rough is None else fit_mesh(frame.rgb(), _region_around(rough))
        return self._mesh


def _region_around(mesh: np.ndarray) -> Region:
    flat = mesh[:, :2].T.copy()  # Along rows, the extremes are found several times sooner.
    low, high = flat.min(axis=1), flat.max(axis=1)
    across, down, _ = mesh[LEFT_EYE_CORNERS[1]] - mesh[RIGHT_EYE_CORNERS[0]]
    return Region((low + high) / 2, float((high - low).max()), float(np.arctan2(down, across)))
