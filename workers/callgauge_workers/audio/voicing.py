"""Whether a sound holds speech. It needs no download, and stops listening once it has heard some.

Speech has syllables: stretches with several harmonics, whose pitch glides, and whose level rises and falls.
Noise has no harmonics, and tones and chords hold their pitch.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from callgauge_workers.audio.cycles import CORRELATION_WIDTH, correlation_pitch
from callgauge_workers.audio.framing import Blocks, windowed
from callgauge_workers.audio.spectra import power_rows
from callgauge_workers.spans import SAMPLE_RATE

_WIDTH, _SIZE = 800, 2048
_WINDOW = np.hanning(_WIDTH).astype(np.float32)
_ORDERS = np.arange(1, 21)
_FEWEST_HARMONICS = 2
_CLEAR_OF_VALLEYS = 5.0
_FAINTEST_HARMONIC = 1e-3
"""Of the strongest, in power."""
_QUIETEST_DB = -65.0
_GLIDE_FRAMES = 5
_LEAST_STEP, _LARGEST_STEP = 0.0005, 0.08
"""In the logarithm of the pitch, from one frame of a glide to the next."""
_SYLLABLE_FRAMES = 30
_LEAST_SWELL_DB = 6.0
_ONE_WORD_FRAMES = 80
"""A turn so short may be one word on one pitch."""


def _describe(samples: np.ndarray, count: int) -> np.ndarray:
    """Frames by: log pitch (NaN without harmonics) and level in dB."""
    pitch = correlation_pitch(samples[(_WIDTH - CORRELATION_WIDTH) // 2 :], count)
    power = power_rows(windowed(samples, count, _WINDOW, size=_SIZE)) + 1e-20
    frames, spacing = np.arange(count)[:, None], pitch[:, None] * _SIZE / SAMPLE_RATE

    def at(orders: np.ndarray) -> np.ndarray:
        return power[frames, np.rint(orders * spacing).astype(int).clip(0, _SIZE // 2)]

    peaks, valleys = at(_ORDERS), np.maximum(at(_ORDERS - 0.5), at(_ORDERS + 0.5))
    floor = _FAINTEST_HARMONIC * power.max(axis=1, keepdims=True)
    harmonics = (peaks > np.maximum(_CLEAR_OF_VALLEYS * valleys, floor)).sum(axis=1)
    level = 10 * np.log10(2 * power[:, 8:].sum(axis=1) / (_SIZE * np.vecdot(_WINDOW, _WINDOW)))
    is_voice = (harmonics >= _FEWEST_HARMONICS) & (level > _QUIETEST_DB)
    return np.column_stack([np.log(np.where(is_voice, pitch, np.nan)), level])


def _has_syllable(frames: np.ndarray, *, may_hold_pitch: bool) -> bool:
    if len(frames) < _GLIDE_FRAMES:
        return False
    pitch, level = frames.T
    steps = sliding_window_view(np.diff(pitch), _GLIDE_FRAMES - 1)
    glides = (np.abs(steps) < _LARGEST_STEP).all(axis=1) & (
        (steps > _LEAST_STEP).all(axis=1) | (steps < -_LEAST_STEP).all(axis=1) | may_hold_pitch
    )
    around = sliding_window_view(
        np.pad(level, _SYLLABLE_FRAMES, "edge"), 2 * _SYLLABLE_FRAMES + _GLIDE_FRAMES
    )
    return bool((np.ptp(around[glides], axis=1) > _LEAST_SWELL_DB).any())


class SpeechListener:
    """The answer is the same however the sound is cut up."""

    def __init__(self) -> None:
        self._blocks: Blocks | None = Blocks(_WIDTH)
        self._recent, self._frames = np.empty((0, 2)), 0
        self._has_word = False

    def push(self, samples: np.ndarray) -> None:
        if self._blocks and any(self._hears(*block) for block in self._blocks.push(samples)):
            self._blocks = None

    def finish(self) -> tuple[bool, bool]:
        """Whether it was speech; and whether it could be, if it is known to be a turn."""
        heard = not self._blocks or any(self._hears(*block) for block in self._blocks.flush())
        return heard, heard or self._has_word

    def _hears(self, samples: np.ndarray, count: int) -> bool:
        frames = np.concatenate([self._recent, _describe(samples, count)])
        self._recent, self._frames = frames[-_SYLLABLE_FRAMES - _GLIDE_FRAMES :], self._frames + count
        self._has_word = self._frames <= _ONE_WORD_FRAMES and _has_syllable(frames, may_hold_pitch=True)
        return _has_syllable(frames, may_hold_pitch=False)
