"""A drawn head and shoulders, with just enough of a face for a face tracker to follow."""

from typing import NamedTuple

import cv2
import numpy as np

WIDTH, HEIGHT = 160, 224
NOSE = (80.0, 88.0)
# OpenCV draws at whole coordinates, less this many binary places.
_PLACES = 4
_DARK = (35, 25, 22)


class Expression(NamedTuple):
    mouth_open: float
    eyes_open: float
    gaze_right: float
    gaze_up: float
    brows_up: float
    smile: float


class Head:
    """One person's looks. Its pictures are RGB, and ``outline`` is 1 where they are not background."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._skin = np.array([236, 192, 165]) - rng.uniform() * np.array([85, 90, 90])
        self._hair = rng.uniform(0.25, 1) * np.array([90, 62, 40])
        self._eye_offset = rng.uniform(17, 20)
        self._mouth_width = rng.uniform(14, 18)
        self._mouth_y = rng.uniform(111, 115)
        half_width = rng.uniform(41, 46)

        picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        _oval(picture, (80, 215), (76, 62), rng.uniform(40, 170, 3))
        _oval(picture, (80, 138), (23, 32), 0.72 * self._skin)
        _oval(picture, (80, 62), (half_width + 6, 50), self._hair)
        for side in (-1, 1):
            _oval(picture, (80 + side * half_width, 84), (6, 13), 0.82 * self._skin)
        _oval(picture, (80, 86), (half_width, 56), self._skin)
        _oval(picture, (80, 33), (half_width - 8, 13), self._hair)
        self.outline = np.asarray(picture.any(axis=2), np.uint8)
        self._still = (picture * self._shading()[..., None]).clip(0, 255).astype(np.uint8)
        for side in (-1, 1):
            _oval(self._still, (80 + side * 5, 98), (2.8, 1.6), 0.35 * self._skin)

    def _shading(self) -> np.ndarray:
        """Hollows around the eyes, under the nose and towards the cheeks' edges."""
        light = np.full((HEIGHT, WIDTH), 185, np.uint8)
        _oval(light, (80, 82), (33, 50), 232)
        for side in (-1, 1):
            _oval(light, (80 + side * self._eye_offset, 72), (13, 8), 170)
            _oval(light, (80 + side * 9, 92), (3, 9), 165)
        _oval(light, (80, 84), (3.5, 13), 255)
        _oval(light, (80, 100), (9, 3), 150)
        _oval(light, (80, self._mouth_y + 11), (10, 2), 185)
        return cv2.GaussianBlur(light, (0, 0), 3) / 232

    def picture(self, expression: Expression) -> np.ndarray:
        picture = self._still.copy()
        for side in (-1, 1):
            self._draw_eye(picture, side, expression)
        self._draw_mouth(picture, expression)
        return picture

    def _draw_eye(self, picture: np.ndarray, side: int, expression: Expression) -> None:
        x, y = 80 + side * self._eye_offset, 73
        brow = y - 10 - 3.5 * expression.brows_up
        _lens(picture, (x + side, brow), 12, -4.5, -0.5, self._hair)
        _lens(picture, (x, y), 10, -5.8 * expression.eyes_open, 1.2, _DARK)
        if expression.eyes_open > 0.5:
            _lens(picture, (x, y), 9, -4.4, 3.6, (225, 218, 212))
            iris = (x + 4 * expression.gaze_right, y - 0.4 - 1.6 * expression.gaze_up)
            _oval(picture, iris, (3.6, 3.6), _DARK)

    def _draw_mouth(self, picture: np.ndarray, expression: Expression) -> None:
        gap, curve = 9 * expression.mouth_open, 3 * expression.smile
        centre, half_width = (80, self._mouth_y - curve / 2), self._mouth_width + curve - gap / 5
        _lens(picture, centre, half_width, curve - 4, curve + gap + 5, self._skin * (0.78, 0.56, 0.6))
        _lens(picture, centre, half_width - 1, curve - 0.2, curve + gap + 0.2, (60, 25, 28))


def _oval(
    picture: np.ndarray, centre: tuple[float, float], radii: tuple[float, float], colour: object
) -> None:
    x, y, across, down = (round(value * 2**_PLACES) for value in (*centre, *radii))
    cv2.ellipse(picture, (x, y), (across, down), 0, 0, 360, _ink(colour), -1, cv2.LINE_AA, _PLACES)


_ALONG = np.concatenate([np.linspace(-1, 1, 9), np.linspace(1, -1, 9)])


def _lens(
    picture: np.ndarray,
    centre: tuple[float, float],
    half_width: float,
    top: float,
    bottom: float,
    colour: object,
) -> None:
    """Between two arcs that meet at its corners, and pass ``top`` and ``bottom`` below its centre."""
    heights = np.repeat([top, bottom], len(_ALONG) // 2) * (1 - _ALONG**2)
    points = np.column_stack([centre[0] + half_width * _ALONG, centre[1] + heights]) * 2**_PLACES
    cv2.fillPoly(picture, [points.astype(np.int32)], _ink(colour), cv2.LINE_AA, _PLACES)


def _ink(colour: object) -> list[float]:
    return np.atleast_1d(np.asarray(colour, float)).tolist()
