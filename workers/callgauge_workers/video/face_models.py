"""Google's BlazeFace detector and Face Mesh landmark networks, run on ONNX Runtime."""

from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from callgauge_workers.pretrained import locate
from callgauge_workers.pretrained.converted import GRAPH_CODE, converted
from callgauge_workers.pretrained.onnx import new_session
from callgauge_workers.video.pictures import cut_region, region_to_picture

FACE_MODELS = "face-mesh"
DETECTOR, MESH = "face_detection_short_range.tflite", "face_landmark.tflite"
_DETECTOR_SIDE = 128
_MESH_SIDE = 192
_SURROUNDINGS = 1.5
"""The mesh network expects a square this many times the face's size."""

_ANCHORS = np.concatenate(
    [
        (np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5).repeat(each, axis=0)
        * _DETECTOR_SIDE
        / cells
        for cells, each in ((16, 2), (8, 6))
    ]
)


class Region(NamedTuple):
    """A tilted square around a face, in pixels and radians."""

    centre: np.ndarray
    side: float
    angle: float


@cache
def _session(file_name: str) -> Any:
    def build() -> bytes:
        from callgauge_workers.pretrained.tflite_graph import graph_from_tflite

        return graph_from_tflite(locate(FACE_MODELS) / file_name)

    code = (GRAPH_CODE.with_name("tflite_graph.py"), GRAPH_CODE)
    return converted(locate(FACE_MODELS) / "graph.onnx", build, new_session, code=code, settings=file_name)


def run_network(file_name: str, rgb: np.ndarray, *, darkest: float) -> list[np.ndarray]:
    """A network's outputs for a picture of its size, whose values are scaled from ``darkest`` to 1."""
    planes = np.array(cv2.split(rgb)) * np.float32((1 - darkest) / 255)
    if darkest:
        planes += darkest
    return _session(file_name).run(None, {"picture": planes[None]})


def detect_face(rgb: np.ndarray) -> Region | None:
    """The largest face, which is taken to be the caller's."""
    height, width = rgb.shape[:2]
    scale = max(height, width) / _DETECTOR_SIDE
    size = max(round(width / scale), 1), max(round(height / scale), 1)
    left, top = (_DETECTOR_SIDE - size[0]) // 2, (_DETECTOR_SIDE - size[1]) // 2
    square = np.zeros((_DETECTOR_SIDE, _DETECTOR_SIDE, 3), np.uint8)
    square[top : top + size[1], left : left + size[0]] = cv2.resize(rgb, size)
    found, logits = run_network(DETECTOR, square, darkest=-1)
    likely = np.flatnonzero(logits.ravel() > 0)
    if not len(likely):
        return None
    # For each anchor: the centre, the size, the two eyes, and four more points.
    points = found.reshape(len(_ANCHORS), 8, 2)[likely]
    centres, sides = points[:, 0] + _ANCHORS[likely], points[:, 1].max(axis=1)
    largest = sides.argmax()
    same_face = np.linalg.norm(centres - centres[largest], axis=1) < abs(sides[largest]) / 3
    eye_line = (points[same_face, 3] - points[same_face, 2]).mean(axis=0)
    return Region(
        (centres[same_face].mean(axis=0) - (left, top)) * scale,
        float(sides[same_face].mean()) * scale,
        float(np.arctan2(eye_line[1], eye_line[0])),
    )


def fit_mesh(rgb: np.ndarray, region: Region) -> np.ndarray | None:
    """468 points by (x, y, depth) in pixels, or None if the region holds no face."""
    size, scale = (_MESH_SIDE, _MESH_SIDE), region.side * _SURROUNDINGS / _MESH_SIDE
    mapping = region_to_picture(region.centre, scale, region.angle, size)
    found, logit = run_network(MESH, cut_region(rgb, mapping, size), darkest=0)
    if not logit.item() > 0:
        return None
    points = found.reshape(-1, 3)
    return np.column_stack([points[:, :2] @ mapping[:, :2].T + mapping[:, 2], points[:, 2] * scale])
