"""Bringing pictures of any size to a common one."""

import math

import cv2
import numpy as np

# Work is spread over processes, one for each core.
cv2.setNumThreads(1)

_SHORTEST_SIDE = 48


def fitted_size(picture: np.ndarray, longer_side: int) -> tuple[int, int]:
    """The width and height that keep the picture's shape."""
    height, width = picture.shape[:2]
    scale = longer_side / max(height, width)
    return max(round(width * scale), _SHORTEST_SIDE), max(round(height * scale), _SHORTEST_SIDE)


def resize(picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    shrinks = size[0] < picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def to_gray(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def region_to_picture(centre: np.ndarray, scale: float, angle: float, size: tuple[int, int]) -> np.ndarray:
    """The 2 x 3 map from the pixels of a tilted region to the picture's, at ``scale`` to a region pixel."""
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    (x, y), across, down = centre.tolist(), size[0] / 2, size[1] / 2
    return np.array([[cos, -sin, x - cos * across + sin * down], [sin, cos, y - sin * across - cos * down]])


def cut_region(picture: np.ndarray, mapping: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(picture, mapping, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
