"""Cutting a stream of samples into frames, and what is measured on the bare waveform."""

from collections.abc import Iterator

import numpy as np

from callgauge_workers.audio.compiling import kernel

HOP = 160
"""Samples from the start of one frame to the next."""

BLOCK_FRAMES = 256
"""Enough frames to spread the cost of a call, and few enough for their spectra to stay in cache."""


class Blocks:
    """Regroups pieces of any size into blocks that hold whole frames of ``width`` samples.

    A block comes with its number of frames, and its frame ``i`` starts at ``i * HOP``.
    """

    def __init__(self, width: int) -> None:
        self._samples = np.empty((BLOCK_FRAMES - 1) * HOP + width, np.float32)
        self._width = width
        self._filled = 0

    def push(self, samples: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
        """Yield the blocks that these samples fill. Each is valid until the next is asked for."""
        while len(samples):
            room = len(self._samples) - self._filled
            taken, samples = samples[:room], samples[room:]
            self._samples[self._filled : self._filled + len(taken)] = taken
            self._filled += len(taken)
            if len(taken) == room:
                yield from self.flush()

    def flush(self) -> Iterator[tuple[np.ndarray, int]]:
        """Yield the whole frames that are waiting, if any, as a smaller block."""
        count = (self._filled - self._width) // HOP + 1
        if count > 0:
            yield self._samples[: self._filled], count
            rest = self._samples[count * HOP : self._filled]
            self._samples[: len(rest)], self._filled = rest, len(rest)


@kernel
def _shape(samples: np.ndarray, window: np.ndarray, emphasis: np.float32, frames: np.ndarray) -> None:
    for index in range(len(frames)):
        source, frame = samples[index * HOP :], frames[index]
        frame[0] = (source[0] - emphasis * source[0]) * window[0]
        for at in range(len(window) - 1):
            frame[at + 1] = (source[at + 1] - emphasis * source[at]) * window[at + 1]
        padding = frame[len(window) :]
        for at in range(len(padding)):
            padding[at] = 0


def windowed(
    samples: np.ndarray, count: int, window: np.ndarray, *, size: int, emphasis: float = 0.0
) -> np.ndarray:
    """``count`` rows of ``size``: each frame pre-emphasised on its own, windowed, and padded with zeros."""
    frames = np.empty((count, size), np.float32)
    _shape(samples, window, np.float32(emphasis), frames)
    return frames


@kernel
def _weigh_squares(samples: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    for index in range(len(totals)):
        frame = samples[index * HOP :]
        total = np.float32(0)
        for at in range(len(weights)):
            total += weights[at] * frame[at] * frame[at]
        totals[index] = total


def intensity(samples: np.ndarray, count: int, window: np.ndarray) -> np.ndarray:
    """The mean square of each frame, weighted by the window."""
    totals = np.empty(count, np.float32)
    _weigh_squares(samples, window, totals)
    return totals / window.sum()


def loudness(intensities: np.ndarray) -> np.ndarray:
    """Stevens' power law, against an intensity of 1e-6."""
    return (intensities * 1e6) ** 0.3


@kernel
def _count_crossings(samples: np.ndarray, width: int, rates: np.ndarray) -> None:
    for index in range(len(rates)):
        frame = samples[index * HOP :]
        crossings = 0
        for at in range(width - 1):
            crossings += (frame[at] < 0) != (frame[at + 1] < 0)
        rates[index] = crossings / width


def zero_crossing_rate(samples: np.ndarray, count: int, width: int) -> np.ndarray:
    """Changes of sign per sample in each frame."""
    rates = np.empty(count, np.float32)
    _count_crossings(samples, width, rates)
    return rates
