"""The mel spectrogram that Whisper and DNSMOS were trained on: librosa's, without its seconds of start-up."""

from functools import cache

import numpy as np

from callgauge_workers.audio.framing import HOP
from callgauge_workers.spans import SAMPLE_RATE


def mel_power(padded: np.ndarray, *, width: int, bands: int) -> np.ndarray:
    """Frames by bands, a frame every 10 ms under a Hann window of ``width`` samples."""
    window, bank = _window_and_bank(width, bands)
    spectra = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(padded, width)[::HOP] * window)
    return (spectra.real**2 + spectra.imag**2) @ bank


@cache
def _window_and_bank(width: int, bands: int) -> tuple[np.ndarray, np.ndarray]:
    # Slaney's scale: linear up to 1 kHz, which is mel 15, and logarithmic above.
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(width, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], (0, 1, 0)) for band in range(bands)]
    bank = np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])
    return np.hanning(width + 1)[:-1].astype(np.float32), bank.astype(np.float32)
