"""Haar-like features (Viola and Jones 2001) of the two eye regions."""

from itertools import product

import cv2
import numpy as np

from callgauge_workers.video.landmarks import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS
from callgauge_workers.video.pictures import cut_region, region_to_picture, resize, to_gray

EYES = {"right": RIGHT_EYE_CORNERS, "left": LEFT_EYE_CORNERS}
WIDTH, HEIGHT = 24, 12
CUT_SIZE = (2 * WIDTH, 2 * HEIGHT)
"""Regions are cut large and averaged down, so that a camera's noise does not alias into them."""
_SURROUNDINGS = 1.4
_FLATTEST = 1.0

_PATTERNS = {
    "edge_x": [[1, -1]],
    "edge_y": [[1], [-1]],
    "line_x": [[-1, 2, -1]],
    "line_y": [[-1], [2], [-1]],
    "diagonal": [[1, -1], [-1, 1]],
}
FILTERS = [
    (pattern, left, top, width, height)
    for width, height, patterns in ((24, 12, 5), (12, 12, 5), (12, 6, 3))
    for top, left in product(range(0, HEIGHT - height + 1, 3), range(0, WIDTH - width + 1, 6))
    for pattern in list(_PATTERNS)[:patterns]
]


def _corner_weights(pattern: str, left: int, top: int, width: int, height: int) -> np.ndarray:
    """What each entry of the integral image adds to one filter's mean response."""
    boxes = np.array(_PATTERNS[pattern])
    weights = np.zeros((HEIGHT + 1, WIDTH + 1))
    rows = slice(top, top + height + 1, height // boxes.shape[0])
    columns = slice(left, left + width + 1, width // boxes.shape[1])
    weights[rows, columns] = np.diff(np.diff(np.pad(boxes, 1), axis=0), axis=1)
    return weights.ravel() / (width * height)


_CORNER_WEIGHTS = np.array([_corner_weights(*placed) for placed in FILTERS])


def eye_mappings(mesh: np.ndarray) -> list[np.ndarray]:
    """For each eye, the map from a region of ``CUT_SIZE``, level with its corners, to the picture."""
    mappings = []
    for corners in EYES.values():
        first, second = mesh[corners, :2]
        across, down = second - first
        scale = np.hypot(across, down) * _SURROUNDINGS / CUT_SIZE[0]
        mappings.append(region_to_picture((first + second) / 2, scale, np.arctan2(down, across), CUT_SIZE))
    return mappings


def haar_features(region: np.ndarray) -> np.ndarray:
    """The responses of ``FILTERS`` on a grey region, in units of its contrast, so that lighting drops out."""
    contrast = cv2.meanStdDev(region)[1].item()
    return _CORNER_WEIGHTS @ cv2.integral(region).ravel() / max(contrast, _FLATTEST)


def describe_eyes(rgb: np.ndarray, mesh: np.ndarray) -> np.ndarray:
    regions = (to_gray(cut_region(rgb, mapping, CUT_SIZE)) for mapping in eye_mappings(mesh))
    return np.concatenate([haar_features(resize(region, (WIDTH, HEIGHT))) for region in regions])
