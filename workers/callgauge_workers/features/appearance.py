"""One vector for a span's video: picture quality, and where the face is and what it does."""

from collections.abc import Sequence

import cv2
import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Outcome, Unusable
from callgauge_workers.media.video import Frame, tick_of
from callgauge_workers.spans import Span
from callgauge_workers.video import landmarks, quality
from callgauge_workers.video.face_models import FACE_MODELS
from callgauge_workers.video.pictures import resize, to_gray
from callgauge_workers.video.tracking import FaceTracker

_RATE = 2
_THUMBNAIL = (64, 48)
_FACE_SIZE = (96, 96)

_OF_PICTURE = {
    **dict.fromkeys(quality.LIGHT, "lighting"),
    **dict.fromkeys(quality.FOCUS, "focus"),
    "saturation": "lighting",
    **dict.fromkeys(quality.CODING, "noise and compression"),
    "face_found": "framing",
}
_OF_FACE = {
    **dict.fromkeys(("face_size", "face_x", "face_y", "face_off_centre", "face_in_view"), "framing"),
    **{f"face_{name}": "lighting" for name in quality.LIGHT},
    **{f"face_{name}": "focus" for name in quality.FOCUS},
    **dict.fromkeys(landmarks.POSE, "head pose"),
    **dict.fromkeys(landmarks.EXPRESSIONS, "expression"),
}
_OF_CHANGE = dict.fromkeys(("motion", "frozen"), "movement")
_MEASURES = _OF_PICTURE | _OF_FACE | _OF_CHANGE
"""Each measure's family."""
_STATISTICS = ("mean", "stddev", "percentile10", "percentile90")


class _Appearance:
    def __init__(self, spans: Sequence[Span], context: CallContext) -> None:
        self._spans = spans
        # Not the shared tracker, whose meshes depend on the pictures that other sets show it.
        self._tracker = FaceTracker()
        self._rows: list[np.ndarray] = []
        self._first_tick = 0
        self._thumbnail: np.ndarray | None = None

    def push(self, frame: Frame) -> None:
        tick = tick_of(frame.time, _RATE)
        if not self._rows:
            self._first_tick = tick
        missed = tick - self._first_tick - len(self._rows)
        if missed < 0:
            return
        if missed:
            # Through a gap, the last picture stands frozen.
            self._rows += [np.append(self._rows[-1][: -len(_OF_CHANGE)], (0, 1))] * missed
        rgb, mesh = frame.rgb(), self._tracker.mesh(frame)
        face = np.full(len(_OF_FACE), np.nan) if mesh is None else _measure_face(rgb, mesh)
        self._rows.append(
            np.hstack([quality.measure_picture(rgb), mesh is not None, face, self._change(rgb)])
        )

    def _change(self, rgb: np.ndarray) -> tuple[float, float]:
        before, self._thumbnail = self._thumbnail, resize(to_gray(rgb), _THUMBNAIL)
        if before is None:
            return np.nan, np.nan
        difference = cv2.absdiff(before, self._thumbnail)
        return difference.mean() / 255, difference.max() <= 1

    def finish(self) -> list[Outcome]:
        rows = np.array(self._rows)
        ticks = self._first_tick + np.arange(len(rows))
        outcomes: list[Outcome] = []
        for start, end, _ in self._spans:
            during = rows[
                (ticks >= tick_of(start, _RATE)) & (ticks < (np.inf if end is None else end * _RATE))
            ]
            outcomes.append(
                _summarise(during) if len(during) else Unusable("the video has no picture during it")
            )
        return outcomes


def _measure_face(rgb: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    size = np.array(rgb.shape[1::-1])
    points = mesh[:, :2]
    low, high = points.min(axis=0), points.max(axis=0)
    centre = (low + high) / 2 / size - 0.5
    in_view = ((points >= 0) & (points < size)).all(axis=1).mean()
    (left, top), (right, bottom) = np.clip([low, high], 0, size - 1).astype(int)
    face = resize(to_gray(rgb[top : bottom + 1, left : right + 1]), _FACE_SIZE)
    framing = (high - low)[1] / size[1], *centre, np.hypot(*centre), in_view
    return np.hstack(
        [framing, quality.light(face), quality.focus(face), landmarks.pose(mesh), landmarks.expression(mesh)]
    )


def _summarise(rows: np.ndarray) -> np.ndarray:
    """A measure that was never taken, as of a face never seen, stays NaN: learners fill it in."""
    summary = np.full((len(_MEASURES), len(_STATISTICS)), np.nan, np.float32)
    taken = np.isfinite(rows).any(axis=0)
    known = rows[:, taken]
    summary[taken] = np.vstack(
        [np.nanmean(known, axis=0), np.nanstd(known, axis=0), np.nanpercentile(known, (10, 90), axis=0)]
    ).T
    return summary.ravel()


FEATURE_SET = FeatureSet(
    version=1,
    needs=("picture",),
    columns=tuple(f"{measure}_{statistic}" for measure in _MEASURES for statistic in _STATISTICS),
    groups=tuple(family for family in _MEASURES.values() for _ in _STATISTICS),
    start=_Appearance,
    frame_rate=_RATE,
    models=(FACE_MODELS,),
)
