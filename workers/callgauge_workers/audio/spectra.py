"""Spectra of frames, and fixed linear maps of them."""

import cv2
import numpy as np

from callgauge_workers.audio.compiling import kernel

cv2.setNumThreads(1)  # Each core has a worker of its own.


@kernel
def _square_packed(packed: np.ndarray, power: np.ndarray) -> None:
    """OpenCV packs a spectrum as the first bin, pairs of real and imaginary parts, and the last bin."""
    last = power.shape[1] - 1
    for index in range(len(packed)):
        parts, bins = packed[index], power[index]
        bins[0] = parts[0] * parts[0]
        for at in range(last - 1):
            bins[at + 1] = parts[2 * at + 1] * parts[2 * at + 1] + parts[2 * at + 2] * parts[2 * at + 2]
        bins[last] = parts[2 * last - 1] * parts[2 * last - 1]


def power_rows(frames: np.ndarray) -> np.ndarray:
    """The power spectrum of each row. Overwrites ``frames``."""
    power = np.empty((len(frames), frames.shape[1] // 2 + 1), np.float32)
    # OpenCV's transform takes under half the time of NumPy's or SciPy's.
    _square_packed(cv2.dft(frames, frames, cv2.DFT_ROWS), power)
    return power


def power_spectra(frames: np.ndarray) -> np.ndarray:
    """``power_rows`` as bins by frames."""
    return cv2.transpose(power_rows(frames))


@kernel
def _pack(rows: np.ndarray, packed: np.ndarray) -> None:
    for index in range(len(rows)):
        bins, parts = rows[index], packed[index]
        parts[0] = bins[0]
        for at in range(len(bins) - 1):
            parts[2 * at + 1] = bins[at + 1]


def inverse_transform(rows: np.ndarray, *, size: int, lags: int) -> np.ndarray:
    """Lags by frames, unscaled, from the lowest bins of a real spectrum in each row.

    Of power, that is the autocorrelation; of log power, the cepstrum.
    """
    packed = np.zeros((len(rows), size), np.float32)
    _pack(rows, packed)
    return cv2.transpose(cv2.idft(packed, packed, cv2.DFT_ROWS | cv2.DFT_REAL_OUTPUT)[:, :lags])


@kernel
def _multiply(
    starts: np.ndarray, inputs: np.ndarray, weights: np.ndarray, values: np.ndarray, result: np.ndarray
) -> None:
    for row in range(len(result)):
        for frame in range(values.shape[1]):
            result[row, frame] = 0
        for term in range(starts[row], starts[row + 1]):
            a, b, c, d = inputs[term, 0], inputs[term, 1], inputs[term, 2], inputs[term, 3]
            p, q, r, s = weights[term, 0], weights[term, 1], weights[term, 2], weights[term, 3]
            for frame in range(values.shape[1]):
                result[row, frame] += (
                    p * values[a, frame] + q * values[b, frame] + r * values[c, frame] + s * values[d, frame]
                )


class LinearMap:
    """``matrix @ values`` for a matrix that is mostly zeros.

    Unlike BLAS it skips the zeros, starts no threads, and rounds a column the same way in any company.
    """

    def __init__(self, matrix: np.ndarray) -> None:
        # Terms are taken four at a time, to save on stores; zero weights fill a row's last four.
        rows, columns = np.nonzero(matrix)
        counts = np.count_nonzero(matrix, axis=1)
        self._starts = np.concatenate(([0], np.cumsum(-(-counts // 4))))
        places = 4 * self._starts[rows] + np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
        self._inputs = np.zeros((self._starts[-1], 4), np.uint32)
        self._weights = np.zeros((self._starts[-1], 4), np.float32)
        self._inputs.flat[places] = columns
        self._weights.flat[places] = matrix[rows, columns]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        result = np.empty((len(self._starts) - 1, values.shape[1]), np.float32)
        _multiply(self._starts, self._inputs, self._weights, values, result)
        return result
