"""Bringing samples of any type, rate and number of channels to mono float32 at 16 kHz."""

import numpy as np
import soxr

from callgauge_workers.errors import MediaError
from callgauge_workers.media.container import SAMPLE_RATES
from callgauge_workers.spans import SAMPLE_RATE

_MAX_CHANNELS = 8
_LOUDEST = 4.0
"""A codec or a filter may overshoot full scale, but not by 12 dB."""
_GLITCH_SHARE = 0.001


def to_float(samples: np.ndarray) -> np.ndarray:
    """Finite float32 of the same shape, with full scale at 1."""
    if samples.dtype.kind == "f":
        if samples.size and not -_LOUDEST <= float(samples.min()) <= float(samples.max()) <= _LOUDEST:
            samples = np.nan_to_num(samples, posinf=0, neginf=0)
            if np.mean(np.abs(samples) > _LOUDEST) > _GLITCH_SHARE:
                raise MediaError(
                    f"float samples run from -1 to 1, and these reach {np.abs(samples).max():,.6g}. "
                    "If they are 16-bit values, divide them by 32768 or keep them as int16"
                )
            samples = samples.clip(-_LOUDEST, _LOUDEST)
        return samples.astype(np.float32, copy=False)
    if samples.dtype.kind not in "iu" or samples.itemsize > 4:
        raise MediaError(f"samples must be floats, or integers of 8 to 32 bits, not {samples.dtype}")
    scaled = samples.astype(np.float32)
    scaled *= 2.0 ** (1 - 8 * samples.itemsize)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def mix_down(channels: np.ndarray) -> np.ndarray:
    """The mean of channels by samples."""
    if len(channels) == 1:
        return channels[0]
    # Adding whole channels is many times faster than a mean across interleaved samples.
    return sum(channels[1:], channels[0]) / np.float32(len(channels))


class Resampler:
    """Converts a stream piece by piece. The samples are the same however it is cut up."""

    def __init__(self, sample_rate: int) -> None:
        if not SAMPLE_RATES[0] <= sample_rate <= SAMPLE_RATES[-1]:
            raise MediaError(
                f"the sample rate must be {SAMPLE_RATES[0]} to {SAMPLE_RATES[-1]} Hz, not {sample_rate}"
            )
        self._filter = None
        if sample_rate != SAMPLE_RATE:
            self._filter = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1, quality="HQ")

    def push(self, samples: np.ndarray) -> np.ndarray:
        """Take samples, or samples by channels. The filter holds the last few back until more come."""
        samples = to_float(np.asarray(samples))
        if samples.ndim == 2 and samples.shape[1] > _MAX_CHANNELS:
            samples = samples.T
        if samples.ndim == 2 and 0 < samples.shape[1] <= _MAX_CHANNELS:
            samples = mix_down(samples.T)
        if samples.ndim != 1:
            raise MediaError(f"audio must be samples, or samples by channels, not of shape {samples.shape}")
        samples = np.ascontiguousarray(samples)
        return samples if self._filter is None else self._filter.resample_chunk(samples)

    def finish(self) -> np.ndarray:
        nothing = np.empty(0, np.float32)
        return nothing if self._filter is None else self._filter.resample_chunk(nothing, last=True)


def to_mono_16k(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Convert a whole array: floats or integers; mono, samples by channels, or channels by samples."""
    resampler = Resampler(sample_rate)
    return np.concatenate([resampler.push(samples), resampler.finish()])
