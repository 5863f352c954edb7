"""How well a picture is lit, focused and coded, judged without an original to compare with."""

import cv2
import numpy as np

from callgauge_workers.video.pictures import fitted_size, resize, to_gray

LIGHT = ("brightness", "contrast", "dark_share", "bright_share")
FOCUS = ("sharpness", "blur")
CODING = ("noise", "blockiness", "flat_share", "resolution")

_VIEWING_SIDE = 480
_DETAIL_SIDE = 512
_BLOCK = 8
_LEVELS = np.arange(256) / 255
_NOISE_KERNEL = np.outer([1, -2, 1], [1, -2, 1]) / 6
"""Blind to edges along either axis, and passes white noise unchanged (Immerkaer 1996)."""


def measure_picture(rgb: np.ndarray) -> np.ndarray:
    """``LIGHT``, ``FOCUS``, saturation and ``CODING``. Focus is judged at the size of a viewer's window."""
    gray = to_gray(rgb)
    viewed = resize(gray, fitted_size(gray, _VIEWING_SIDE))
    # Scaling wipes out noise and the codec's grid, so those are measured in the middle of the original.
    top, left = (max(side - _DETAIL_SIDE, 0) // 2 for side in gray.shape)
    detail = gray[top : top + _DETAIL_SIDE, left : left + _DETAIL_SIDE]
    saturation = cv2.mean(cv2.cvtColor(cv2.resize(rgb, (64, 48)), cv2.COLOR_RGB2HSV))[1] / 255
    return np.array(
        [*light(viewed), *focus(viewed), saturation, noise(detail), *blocking(detail), np.log2(gray.size) / 2]
    )


def light(gray: np.ndarray) -> tuple[float, ...]:
    shares = cv2.calcHist([gray], [0], None, [256], [0, 256]).ravel() / gray.size
    brightness = float(shares @ _LEVELS)
    contrast = float(np.sqrt(shares @ (_LEVELS - brightness) ** 2))
    return brightness, contrast, shares[:32].sum(), shares[240:].sum()


def focus(gray: np.ndarray) -> tuple[float, float]:
    """Fine detail against contrast, as a log; and the share of the slopes that survives more blurring."""
    fine = cv2.meanStdDev(cv2.Laplacian(gray, cv2.CV_16S))[1].item()
    contrast = cv2.meanStdDev(gray)[1].item()
    # In floats: rounding would add slopes of its own to a dim picture.
    levels = gray.astype(np.float32)
    blurred = cv2.GaussianBlur(levels, (0, 0), 2)
    return np.log((fine + 0.1) / (contrast + 1)), (_slope_energy(blurred) + 1) / (_slope_energy(levels) + 1)


def _slope_energy(levels: np.ndarray) -> float:
    return cv2.norm(levels[1:], levels[:-1]) + cv2.norm(levels[:, 1:], levels[:, :-1])


def noise(gray: np.ndarray) -> float:
    """The standard deviation of the noise, in grey levels."""
    return (
        cv2.norm(cv2.filter2D(gray, cv2.CV_32F, _NOISE_KERNEL), cv2.NORM_L1) / gray.size * np.sqrt(np.pi / 2)
    )


def blocking(gray: np.ndarray) -> tuple[float, float]:
    """How much steps on an 8-pixel grid stand out, as a log ratio; and the share of equal neighbours."""
    if min(gray.shape) <= _BLOCK:
        return 0.0, 0.0
    ratios, flat_shares = [], []
    for picture in (gray, cv2.transpose(gray)):
        steps = cv2.absdiff(picture[1:], picture[:-1])
        # Large steps are the scene's own edges.
        rows = np.minimum(steps, 16).mean(axis=1, dtype=np.float32) + 0.01
        # Cropping or turning a picture moves its grid, so every offset is tried.
        by_offset = rows[: len(rows) // _BLOCK * _BLOCK].reshape(-1, _BLOCK).mean(axis=0)
        ratios.append(np.log(by_offset.max() / np.median(by_offset)))
        flat_shares.append(1 - cv2.countNonZero(steps) / steps.size)
    return float(np.mean(ratios)), float(np.mean(flat_shares))
