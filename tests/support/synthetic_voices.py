"""Vowels at 16 kHz whose pitch, jitter and shimmer are known, cycle by cycle."""

from typing import NamedTuple

import numpy as np
from scipy import signal

RATE = 16_000
_OVERSAMPLING = 16


class Vowel(NamedTuple):
    samples: np.ndarray
    periods: np.ndarray
    amplitudes: np.ndarray


def vowel(pitch, seconds=1.0, *, jitter=0.0, shimmer=0.0, formants=(600, 1200, 2500), seed=0):
    """Pulses through resonators. ``jitter`` and ``shimmer`` are relative standard deviations."""
    random = np.random.default_rng(seed)
    count = int(pitch * seconds * 1.2) + 2
    periods = (1 + jitter * random.standard_normal(count)) / pitch
    amplitudes = 1 + shimmer * random.standard_normal(count)
    pulses = np.zeros(round(seconds * RATE) * _OVERSAMPLING)
    places = np.round(np.cumsum(periods) * RATE * _OVERSAMPLING).astype(int)
    heard = places < len(pulses)
    pulses[places[heard]] = amplitudes[heard]
    samples = signal.lfilter([1, -1], np.poly([0.95, 0.9]), signal.resample_poly(pulses, 1, _OVERSAMPLING))
    for formant in formants:
        pole = np.exp((-np.pi * 150 + 2j * np.pi * formant) / RATE)
        samples = signal.lfilter([1], np.poly([pole, pole.conjugate()]), samples)
    return Vowel(
        (0.5 * samples / np.abs(samples).max()).astype(np.float32), periods[heard], amplitudes[heard]
    )


def noise(seconds=1.0, level=0.1, seed=0):
    return (level * np.random.default_rng(seed).standard_normal(round(seconds * RATE))).astype(np.float32)


def utterance():
    """Three seconds: three vowels between noise and silence."""
    parts = [
        noise(0.3),
        vowel(110, 0.8, jitter=0.01, shimmer=0.05).samples,
        np.zeros(RATE // 5, np.float32),
        vowel(230, 0.9, jitter=0.005, formants=(400, 2100, 2900)).samples,
        noise(0.3, 0.02),
        vowel(150, 0.5, shimmer=0.03).samples,
    ]
    return np.concatenate(parts)


def cut_at_random(samples, seed, pieces=40):
    """Pieces of any size, some of them empty or a single sample."""
    cuts = np.random.default_rng(seed).integers(0, len(samples), pieces)
    return np.split(samples, np.sort([*cuts, cuts[0], cuts[0] + 1]))
