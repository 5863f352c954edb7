"""The mel spectrogram that Whisper and DNSMOS were trained on: librosa's.

Only the filter bank is asked of librosa, since its spectrogram takes seconds to compile on first use.
"""

import warnings
from functools import cache

import numpy as np
from scipy.fft import rfft

from callgauge_workers.audio.framing import HOP
from callgauge_workers.spans import SAMPLE_RATE


def mel_power(padded: np.ndarray, *, width: int, bands: int) -> np.ndarray:
    """Frames by bands, a frame every 10 ms under a Hann window of ``width`` samples."""
    window, bank = _window_and_bank(width, bands)
    spectra = rfft(np.lib.stride_tricks.sliding_window_view(padded, width)[::HOP] * window)
    return (spectra.real**2 + spectra.imag**2) @ bank


@cache
def _window_and_bank(width: int, bands: int) -> tuple[np.ndarray, np.ndarray]:
    from librosa.filters import get_window, mel

    # DNSMOS has more bands than its frames can fill, and was trained so.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        bank = mel(sr=SAMPLE_RATE, n_fft=width, n_mels=bands)
    return get_window("hann", width).astype(np.float32), bank.T
