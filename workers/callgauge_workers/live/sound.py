"""A live call's sound at 16 kHz, up to its very last sample."""

from math import gcd

import numpy as np
from numpy.typing import ArrayLike

from callgauge_workers.media.resampling import Resampler, to_mono_16k
from callgauge_workers.spans import SAMPLE_RATE

_FILTER_SECONDS = 0.05
"""Longer than the resampling filter reaches."""


class Sound:
    def __init__(self, sample_rate: int) -> None:
        self._resampler = Resampler(sample_rate)
        self._rate = sample_rate
        self._to_mono = Resampler(SAMPLE_RATE)
        self._recent = np.empty(0, np.float32)
        self._first = self._given = 0

    @property
    def seconds(self) -> float:
        return (self._first + len(self._recent)) / self._rate

    def push(self, chunk: ArrayLike) -> np.ndarray:
        # A copy, because sound cards reuse their buffer.
        mono = self._to_mono.push(np.array(chunk))
        samples = self._resampler.push(mono)
        self._given += len(samples)
        # Kept from an instant at which both rates have a sample, so that it resamples onto the same grid.
        period = self._rate // gcd(self._rate, SAMPLE_RATE)
        first = max(int((self._given / SAMPLE_RATE - _FILTER_SECONDS) * self._rate) // period * period, 0)
        self._recent, self._first = np.concatenate((self._recent, mono))[first - self._first :], first
        return samples

    def held_back(self) -> np.ndarray:
        """The samples that the resampler would still give if the call ended now. It is left as it is."""
        return to_mono_16k(self._recent, self._rate)[self._given - self._first * SAMPLE_RATE // self._rate :]
