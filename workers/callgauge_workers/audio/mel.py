"""Mel bands and cepstra of 25 ms frames, by HTK's conventions."""

from collections.abc import Sequence

import numpy as np

from callgauge_workers.audio.framing import windowed
from callgauge_workers.audio.spectra import LinearMap, power_spectra
from callgauge_workers.spans import SAMPLE_RATE

WIDTH = 400
SIZE = 512
EMPHASIS = 0.97
HAMMING = np.hamming(WIDTH).astype(np.float32)

_CEPSTRUM_BANDS = 26
_LIFTER = 22


def short_spectra(samples: np.ndarray, count: int) -> np.ndarray:
    """Power spectra, 257 bins by ``count``, of pre-emphasised 25 ms frames under a Hamming window."""
    return power_spectra(windowed(samples, count, HAMMING, size=SIZE, emphasis=EMPHASIS))


def _mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.divide(hertz, 700))


def filter_bank(bands: int, *, low: float, high: float) -> np.ndarray:
    """Bands by bins: triangles of height 1, evenly spaced and straight-sided on the mel scale."""
    edges, spacing = np.linspace(_mel(low), _mel(high), bands + 2, retstep=True)
    bins = _mel(np.arange(SIZE // 2 + 1) * SAMPLE_RATE / SIZE)
    bank = np.maximum(1 - np.abs(bins - edges[1:-1, None]) / spacing, 0)
    bank[:, : round(low * SIZE / SAMPLE_RATE) + 1] = 0  # HTK starts above the bin nearest the low edge.
    return bank


class LogBands:
    """The natural log of each mel band's power, taken as at least ``floor``. A sample of 1 is ``unit``."""

    def __init__(self, bands: int, *, low: float, high: float, floor: float, unit: float = 1) -> None:
        self._bank = LinearMap(filter_bank(bands, low=low, high=high) * unit**2)
        self._floor = floor

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        return np.log(np.maximum(self._bank(spectra), self._floor))


class Cepstra:
    """The liftered mel cepstral coefficients of the given orders, from 26 bands."""

    def __init__(
        self, orders: Sequence[int], *, low: float = 0, floor: float = 1, unit: float = 32767
    ) -> None:
        """The defaults are HTK's. See ``LogBands``."""
        self._bands = LogBands(_CEPSTRUM_BANDS, low=low, high=SAMPLE_RATE / 2, floor=floor, unit=unit)
        order = np.array(orders)[:, None]
        cosines = np.cos(np.pi * order * (np.arange(_CEPSTRUM_BANDS) + 0.5) / _CEPSTRUM_BANDS)
        lifter = 1 + _LIFTER / 2 * np.sin(np.pi * order / _LIFTER)
        self._transform = LinearMap(np.sqrt(2 / _CEPSTRUM_BANDS) * lifter * cosines)

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        return self._transform(self._bands(spectra))
