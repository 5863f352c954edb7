"""Speech-like sound: syllables with a pitch and formants, fricatives between them, and pauses."""

from dataclasses import dataclass
from functools import cache

import numpy as np

RATE = 16_000
# Pitch and level change once a millisecond, so most of the work is done on arrays this much shorter.
_STEP = RATE // 1000
_PERIOD = 1024
_HARMONICS = np.arange(1, 81)
_HIGHEST_HARMONIC_HZ = 6000
# The first four formants of a mid vowel, then of six others, in Hz.
_VOWELS = np.array(
    [
        (500, 1500, 2500, 3500),
        (280, 2250, 3000, 3700),
        (530, 1850, 2500, 3500),
        (660, 1700, 2400, 3400),
        (730, 1100, 2450, 3400),
        (570, 850, 2400, 3300),
        (310, 880, 2250, 3300),
    ]
)
_BANDWIDTHS = (80, 100, 140, 220)


@dataclass(frozen=True)
class Voice:
    """What stays the same whenever one person speaks."""

    pitch_hz: float
    formant_scale: float
    tilt: float
    """The power of its number by which a harmonic is weaker than the first."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Voice":
        # About four in five of the callers in both papers were men.
        pitch, scale = (118, 1.0) if rng.random() < 0.78 else (205, 1.16)
        return cls(pitch * rng.lognormal(0, 0.12), scale * rng.lognormal(0, 0.04), rng.uniform(1.0, 1.3))


@dataclass(frozen=True)
class Manner:
    """How one utterance is spoken."""

    level_db: float = -24
    syllables_per_second: float = 4.5
    pitch_shift: float = 0
    """In semitones, as are ``pitch_range`` and ``pitch_rise``."""
    pitch_range: float = 2
    pitch_rise: float = -2
    pause_share: float = 0.1
    breathiness: float = 0.03
    cutoff_hz: float = 7000
    articulated: bool = True
    """False for a filler or a hum: one held vowel, with no consonants."""


def utter(voice: Voice, manner: Manner, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Float32 samples at ``RATE``."""
    steps = max(round(seconds * 1000), 2)
    count = max(round(seconds * manner.syllables_per_second), 1) if manner.articulated else 1
    edges = np.concatenate([[0], rng.gamma(9, size=count).cumsum()])
    position = np.interp(np.arange(steps) / steps, edges / edges[-1], np.arange(count + 1))
    syllable = position.astype(np.intp)
    within = (position - syllable).astype(np.float32)

    accents = rng.normal(0, manner.pitch_range, count + 1) + manner.pitch_rise * (edges / edges[-1] - 0.5)
    pitches = voice.pitch_hz * 2 ** ((manner.pitch_shift + accents.clip(-6, 8)) / 12)
    contour = np.interp(position, np.arange(count + 1), pitches) * rng.normal(1, 0.01, steps)
    vowels = rng.integers(len(_VOWELS) if manner.articulated else 1, size=count + 1)
    periods = _periods(voice, manner.cutoff_hz, pitches, vowels).ravel()
    phase = np.repeat(contour * _PERIOD / RATE, _STEP).cumsum().astype(np.intp) & (_PERIOD - 1)
    index = phase.reshape(steps, _STEP) + syllable[:, None] * _PERIOD

    spoken = rng.random(count) >= manner.pause_share
    spoken[[0, -1]] = True
    level = (spoken * 10 ** (rng.normal(manner.level_db, 2, count) / 20)).astype(np.float32)[syllable]
    consonant = 0.3 if manner.articulated else 0.0
    voiced = level * np.sqrt(_arch((within - consonant) / (1 - consonant)))
    hissing = (rng.random(count) < 0.5 * manner.articulated)[syllable] * _arch(within / 0.3)
    unvoiced = (0.3 * level * hissing + manner.breathiness * voiced) * min(manner.cutoff_hz / 6000, 1)

    # Each vowel glides towards the next.
    glide = within**3
    sound = periods[index] * (voiced * (1 - glide))[:, None]
    sound += periods[index + _PERIOD] * (voiced * glide)[:, None]
    sound += noise(4500, steps * _STEP, rng).reshape(steps, _STEP) * unvoiced[:, None]
    return sound.ravel().astype(np.float32, copy=False)


def noise(peak_hz: int, samples: int, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit power, strongest around one frequency."""
    loop = _noise_loop(peak_hz)
    start = int(rng.integers(len(loop)))
    return looped(loop, start, samples)


def looped(loop: np.ndarray, start: int, samples: int) -> np.ndarray:
    """A copy of ``samples`` values from ``start`` on, going round as often as it takes."""
    head = loop[start : start + samples]
    laps, rest = divmod(samples - len(head), len(loop))
    return np.concatenate([head, *[loop] * laps, loop[:rest]])


@cache
def _noise_loop(peak_hz: int) -> np.ndarray:
    # Drawing and filtering fresh noise for forty hours would take longer than all the rest.
    white = np.random.default_rng(peak_hz).standard_normal(1 << 20)
    distance = (np.fft.rfftfreq(len(white), 1 / RATE) - peak_hz) / 1200
    coloured = np.fft.irfft(np.fft.rfft(white) / np.sqrt(1 + distance**2))
    return (coloured / coloured.std()).astype(np.float32)


def _periods(voice: Voice, cutoff_hz: float, pitches: np.ndarray, vowels: np.ndarray) -> np.ndarray:
    """One pitch period of each vowel, at unit power: (vowels, _PERIOD)."""
    hz = pitches[:, None] * _HARMONICS
    spectrum = (hz < _HIGHEST_HARMONIC_HZ) / _HARMONICS**voice.tilt / (1 + 1j * hz / cutoff_hz) ** 2
    for formants, bandwidth in zip(_VOWELS[vowels].T * voice.formant_scale, _BANDWIDTHS, strict=True):
        ratio = hz / formants[:, None]
        spectrum /= 1 - ratio**2 + 1j * ratio * bandwidth / formants[:, None]
    spectrum *= _PERIOD / np.sqrt(2) / np.linalg.norm(spectrum, axis=1, keepdims=True)
    return np.fft.irfft(np.pad(spectrum, ((0, 0), (1, 0))).astype(np.complex64), _PERIOD)


def _arch(position: np.ndarray) -> np.ndarray:
    """Rises from 0 to 1 and falls back, between positions 0 and 1."""
    return np.maximum(4 * position * (1 - position), 0)
