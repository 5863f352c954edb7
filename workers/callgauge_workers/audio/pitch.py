"""Pitch and voicing strength of each frame."""

from functools import cache

import numpy as np

from callgauge_workers.audio.compiling import kernel
from callgauge_workers.audio.framing import windowed
from callgauge_workers.audio.spectra import LinearMap, inverse_transform, power_rows, power_spectra
from callgauge_workers.spans import SAMPLE_RATE

LOWEST, HIGHEST = 52, 620
SUBHARMONIC_WIDTH = 960
CEPSTRAL_WIDTH = 640

_SIZE = 1024
_BINS = _SIZE // 2 + 1
_GAUSSIAN = np.exp(-0.5 * (np.linspace(-1, 1, SUBHARMONIC_WIDTH) / 0.25) ** 2).astype(np.float32)
_SCALE_START = 25.0
_POINTS_PER_OCTAVE = (_BINS - 1) / float(np.log2(SAMPLE_RATE / 2 / _SCALE_START))
_FIRST_POINT = int(_POINTS_PER_OCTAVE * np.log2(LOWEST / _SCALE_START))
_LAST_POINT = int(_POINTS_PER_OCTAVE * np.log2(HIGHEST / _SCALE_START)) + 1
_HARMONICS = 15
_HARMONIC_DECAY = 0.85
_NEGLIGIBLE_WEIGHT = 0.004
_SUBHARMONIC_VOICED_FROM = 0.70

_HAMMING = np.hamming(CEPSTRAL_WIDTH).astype(np.float32)
_SHORTEST_LAG, _LONGEST_LAG = SAMPLE_RATE // 500, SAMPLE_RATE // LOWEST
_AUTOCORRELATION_VOICED_FROM = 0.55
_CEPSTRAL_FLOOR = 1e-3
# High harmonics make a peak so narrow that whole lags miss it, and find twice the period instead.
_FADE = np.linspace(1, 0, _BINS // 2, endpoint=False, dtype=np.float32)


@kernel
def _climb(curves: np.ndarray, heights: np.ndarray, places: np.ndarray) -> None:
    for point in range(1, len(curves) - 1):
        before, here, after = curves[point - 1], curves[point], curves[point + 1]
        for at in range(len(heights)):
            higher = (here[at] > before[at]) & (here[at] >= after[at]) & (here[at] > heights[at])
            heights[at] = here[at] if higher else heights[at]
            places[at] = np.float32(point) if higher else places[at]
    for at in range(len(heights)):
        point = int(places[at])
        if point:
            rise, fall = heights[at] - curves[point - 1, at], heights[at] - curves[point + 1, at]
            offset = (rise - fall) / (rise + fall) / 2
            places[at] += offset
            heights[at] += (rise - fall) * offset / 4


def highest_peaks(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place and height, by a parabola, of each column's highest positive peak; zeros if it has none."""
    places, heights = np.zeros((2, curves.shape[1]), np.float32)
    _climb(curves, heights, places)
    return places, heights


def _natural_spline(knots: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The matrix that takes values at the knots to their natural cubic spline at the points."""
    gaps = np.diff(knots)
    identity = np.eye(len(knots))
    bends = np.diff(np.diff(identity, axis=0) / gaps[:, None], axis=0)
    system = np.diag(2 * (gaps[:-1] + gaps[1:])) + np.diag(gaps[1:-1], 1) + np.diag(gaps[1:-1], -1)
    curvature = np.pad(np.linalg.solve(system, bends), ((1, 1), (0, 0)))
    left = np.minimum(np.searchsorted(knots, points, side="right") - 1, len(gaps) - 1)
    gap = gaps[left, None]
    past = (points - knots[left])[:, None] / gap
    before, after = (
        share * identity[knot] + (share**3 - share) * gap**2 * curvature[knot]
        for share, knot in ((1 - past, left), (past, left + 1))
    )
    return before + after


@cache
def _subharmonic_maps() -> tuple[LinearMap, LinearMap]:
    """From a spectrum to an octave scale, and from that to each pitch's score, then the mean score."""
    octaves = np.log2(np.arange(1, _BINS) * SAMPLE_RATE / _SIZE / _SCALE_START)
    spline = _natural_spline(octaves, np.arange(_BINS) / _POINTS_PER_OCTAVE)
    spline[np.abs(spline) < _NEGLIGIBLE_WEIGHT] = 0
    scores = np.zeros((_BINS, _BINS))
    for harmonic in range(_HARMONICS):
        points = np.arange(shift := round(_POINTS_PER_OCTAVE * np.log2(harmonic + 1)), _BINS)
        scores[points - shift, points] += _HARMONIC_DECAY**harmonic
    wanted = np.vstack((scores[_FIRST_POINT : _LAST_POINT + 1], scores.mean(axis=0)))
    return LinearMap(np.pad(spline, ((0, 0), (1, 0)))), LinearMap(wanted)


def subharmonic_pitch(samples: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each 60 ms frame's pitch by subharmonic summation (Hz, 0 if unvoiced), and its voicing (0 to 1)."""
    to_octaves, to_scores = _subharmonic_maps()
    spectra = power_spectra(windowed(samples, count, _GAUSSIAN, size=_SIZE))
    scores = to_scores(to_octaves(np.sqrt(spectra, out=spectra)))
    places, heights = highest_peaks(scores[:-1])
    voicing = np.maximum(heights - scores[-1], 0) / np.maximum(heights, 1e-20)
    pitch = _SCALE_START * np.exp2((places + _FIRST_POINT) / _POINTS_PER_OCTAVE)
    return pitch * (voicing > _SUBHARMONIC_VOICED_FROM), voicing


def cepstral_pitch(samples: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each 40 ms frame's pitch by its cepstrum (Hz, 0 if unvoiced), and its voicing by autocorrelation."""
    power = power_rows(windowed(samples, count, _HAMMING, size=_SIZE))
    lags = inverse_transform(power, size=_SIZE, lags=_LONGEST_LAG)
    voicing = highest_peaks(np.abs(lags[_SHORTEST_LAG - 1 :]))[1] / np.maximum(lags[0], 1e-20)
    pitch = np.zeros(count, np.float32)
    if (voiced := voicing > _AUTOCORRELATION_VOICED_FROM).any():
        # The floor follows the frame's level, so that the pitch does not.
        relative = power[voiced, : len(_FADE)] / (_CEPSTRAL_FLOOR * lags[0, voiced, None])
        cepstra = inverse_transform(np.log(relative + 1) * _FADE, size=_SIZE, lags=_LONGEST_LAG)
        places, _ = highest_peaks(cepstra[_SHORTEST_LAG - 1 :])
        pitch[voiced] = (places > 0) * SAMPLE_RATE / (places + (_SHORTEST_LAG - 1))
    return pitch, voicing


def without_blips(pitch: np.ndarray) -> np.ndarray:
    """A running median of three: drops lone voiced frames, lone gaps and one-frame octave jumps."""
    before, here, after = pitch[:-2], pitch[1:-1], pitch[2:]
    median = np.maximum(np.minimum(before, here), np.minimum(np.maximum(before, here), after))
    return np.concatenate((median[:1], median, median[-1:]))


@kernel
def _follow(pitch: np.ndarray, level: float, levels: np.ndarray) -> None:
    for at in range(len(pitch)):
        if pitch[at] > 0:
            level = pitch[at] if level < 0 else 0.75 * level + 0.25 * pitch[at]
        levels[at] = max(level, 0.0)


def envelope(pitch: np.ndarray, *, from_zero: bool = False) -> np.ndarray:
    """Follows the pitch slowly, from its first value or from zero, and holds through unvoiced frames."""
    levels = np.empty_like(pitch)
    _follow(pitch, 0.0 if from_zero else -1.0, levels)
    return levels
