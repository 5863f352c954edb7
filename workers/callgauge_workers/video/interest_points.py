"""Choosing where in a span's stills to look.

Points are rows of (position among the span's ``numbers``, y, x), at least ``margin`` from every edge.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from callgauge_workers.video.stills import Stills

_SEED = 0
"""The same for every span, so that its features do not depend on what else is extracted."""
_STILLS_SEARCHED = 10
_BLOB_SIGMAS = (2.0, 3.2)
_FAINTEST_BLOB = 0.5


def at_random(stills: Stills, numbers: np.ndarray, count: int, margin: int) -> np.ndarray:
    width, height = stills.size
    low, high = np.array([0, margin, margin]), np.array([len(numbers), height - margin, width - margin])
    return (low + np.random.default_rng(_SEED).random((count, 3)) * (high - low)).astype(int)


def at_blobs(stills: Stills, numbers: np.ndarray, count: int, margin: int) -> np.ndarray:
    """The strongest peaks of a difference of Gaussians in space and time. Random points fill any lack."""
    searched = min(len(numbers), _STILLS_SEARCHED)
    found = []
    for position in ((np.arange(searched) + 0.5) * len(numbers) / searched).astype(int):
        around = numbers.take([position - 1, position, position + 1], mode="clip")
        before, now, after = (stills.rows(number, 0, stills.size[1]).astype(np.float32) for number in around)
        narrow = cv2.GaussianBlur(now, (0, 0), _BLOB_SIGMAS[0])
        wide = cv2.GaussianBlur((before + 2 * now + after) / 4, (0, 0), _BLOB_SIGMAS[1])
        response = np.abs(narrow - wide)
        peaks = (response == cv2.dilate(response, np.ones((7, 7)))) & (response > _FAINTEST_BLOB)
        ys, xs = np.add(np.nonzero(peaks[margin:-margin, margin:-margin]), margin)
        found.append(np.column_stack([-response[ys, xs], np.full(len(ys), position), ys, xs]))
    blobs = np.concatenate(found)
    strongest = blobs[np.argsort(blobs[:, 0], kind="stable"), 1:].astype(int)
    return np.concatenate([strongest, at_random(stills, numbers, count, margin)])[:count]


def in_boxes(
    boxes: Sequence[np.ndarray | None], stills: Stills, numbers: np.ndarray, count: int, margin: int
) -> np.ndarray:
    """Random points in each still's box, if it has one: corners by (x, y), in shares of the picture."""
    positions = [position for position, number in enumerate(numbers) if boxes[number] is not None]
    if not positions:
        return np.empty((0, 3), int)
    draws = np.random.default_rng(_SEED).random((count, 3))
    chosen = np.take(positions, (draws[:, 0] * len(positions)).astype(int))
    corners = np.array([boxes[number] for number in numbers[chosen]]) * stills.size
    places = corners[:, 0] + draws[:, 1:] * (corners[:, 1] - corners[:, 0])
    xs, ys = places.clip(margin, np.subtract(stills.size, margin + 1)).astype(int).T
    return np.column_stack([chosen, ys, xs])
