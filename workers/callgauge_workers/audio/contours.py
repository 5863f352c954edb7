"""Smoothing and differences along time. Each row is a contour; its ends are repeated as needed."""

import numpy as np

DELTA_REACH = 2


def _extended(contours: np.ndarray, reach: int) -> np.ndarray:
    return np.concatenate([contours[:, :1]] * reach + [contours] + [contours[:, -1:]] * reach, axis=1)


def smoothed(contours: np.ndarray) -> np.ndarray:
    """The moving average of three frames."""
    wide = _extended(contours, 1)
    return (wide[:, :-2] + wide[:, 1:-1] + wide[:, 2:]) / 3


def deltas(contours: np.ndarray) -> np.ndarray:
    """The slope, per frame, of the line fitted to five frames."""
    wide = _extended(contours, DELTA_REACH)
    return (wide[:, 3:-1] - wide[:, 1:-3] + 2 * (wide[:, 4:] - wide[:, :-4])) / 10
