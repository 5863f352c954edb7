"""Line spectral frequencies of an order-8 linear predictor."""

import numpy as np

from callgauge_workers.audio.compiling import kernel

ORDER = 8

# A trace of white noise keeps the predictor stable on pure tones, and makes silence a flat spectrum.
_RELATIVE_NOISE = 1e-6
_ABSOLUTE_NOISE = 1e-20
_ROOT_STEPS = 5


@kernel
def _lag_products(frames: np.ndarray, lags: np.ndarray) -> None:
    for index in range(len(frames)):
        frame = frames[index]
        for lag in range(len(lags)):
            later = frame[lag:]
            total = np.float32(0)
            for at in range(len(later)):
                total += frame[at] * later[at]
            lags[lag, index] = total


def autocorrelation(frames: np.ndarray) -> np.ndarray:
    """Lags 0 to 8 by frames, from a frame in each row."""
    lags = np.empty((ORDER + 1, len(frames)), np.float32)
    _lag_products(frames, lags)
    return lags


@kernel
def _predict(lags: np.ndarray, taps: np.ndarray, work: np.ndarray) -> None:
    """The Levinson-Durbin recursion, on all frames at once. ``taps`` starts as zeros."""
    frames = lags.shape[1]
    error, reflection = work[0], work[1]
    for at in range(frames):
        taps[0, at] = 1
        error[at] = lags[0, at] * (1 + _RELATIVE_NOISE) + _ABSOLUTE_NOISE
    for order in range(1, len(lags)):
        for at in range(frames):
            reflection[at] = 0
        for tap in range(order):
            weights, products = taps[tap], lags[order - tap]
            for at in range(frames):
                reflection[at] -= weights[at] * products[at]
        for at in range(frames):
            reflection[at] /= error[at]
            error[at] *= 1 - reflection[at] * reflection[at]
        for tap in range(order // 2 + 1):
            front, back = taps[tap], taps[order - tap]
            for at in range(frames):
                first, second = front[at], back[at]
                front[at] = first + reflection[at] * second
                back[at] = second + reflection[at] * first


@kernel
def _find_cosines(taps: np.ndarray, sign: float, cosines: np.ndarray) -> None:
    """Roots, in falling order, of the predictor plus ``sign`` times its mirror image.

    Less its fixed root at -sign, that polynomial is a quartic in x = 2 cos(frequency) with four real
    roots. It splits into two quadratics by the largest root of its resolvent cubic (Ferrari).
    """
    for at in range(taps.shape[1]):
        c1 = taps[1, at] + sign * taps[8, at] - sign
        c2 = taps[2, at] + sign * taps[7, at] - sign * c1
        c3 = taps[3, at] + sign * taps[6, at] - sign * c2
        c4 = taps[4, at] + sign * taps[5, at] - sign * c3
        b, c, d = c2 - 4, c3 - 3 * c1, c4 - 2 * c2 + 2
        # With x = y - shift, the quartic is y^4 + p y^2 + q y + r.
        shift = c1 / 4
        p = b - 6 * shift * shift
        q = c - 2 * b * shift + 8 * shift * shift * shift
        r = d - c * shift + (b - 3 * shift * shift) * shift * shift
        # The resolvent's roots are positive and add up to -2p, so Newton's method falls from there.
        linear = p * p - 4 * r
        z = (-2 * p + 2 * np.sqrt(abs(4 * p * p - 3 * linear))) / 3
        for _ in range(_ROOT_STEPS):
            z -= (((z + 2 * p) * z + linear) * z - q * q) / ((3 * z + 4 * p) * z + linear)
        split = np.sqrt(z)
        upper = np.sqrt(abs(-z - 2 * p - 2 * q / split))
        lower = np.sqrt(abs(-z - 2 * p + 2 * q / split))
        cosines[0, at] = (split + upper) / 4 - shift / 2
        cosines[1, at] = (split - upper) / 4 - shift / 2
        cosines[2, at] = (lower - split) / 4 - shift / 2
        cosines[3, at] = (-lower - split) / 4 - shift / 2


def line_spectral_frequencies(lags: np.ndarray) -> np.ndarray:
    """Eight rising frequencies, in radians, by frames, from ``autocorrelation``'s lags."""
    frames = lags.shape[1]
    taps = np.zeros((ORDER + 1, frames))
    _predict(lags, taps, np.empty((2, frames)))
    cosines = np.empty((2, ORDER // 2, frames), np.float32)
    _find_cosines(taps, 1.0, cosines[0])
    _find_cosines(taps, -1.0, cosines[1])
    interleaved = cosines.swapaxes(0, 1).reshape(ORDER, frames)
    return np.arccos(np.fmax(np.fmin(interleaved, 1), -1))
