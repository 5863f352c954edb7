"""The paired test of a cell against its baseline, and its correction for the number of cells."""

import numpy as np

SIGNIFICANCE = 0.05


def sign_flip_p_value(gains: np.ndarray) -> float:
    """The chance of a total gain at least as large, if each caller's were as likely to be a loss.

    ``gains`` are whole numbers: for each caller, the spans that the model got right less those that the
    baseline did. The distribution is computed exactly, since a sampled p-value cannot go low enough to
    survive a correction for hundreds of cells.
    """
    sizes, callers = np.unique(np.abs(gains[gains != 0]), return_counts=True)
    points = int(sizes @ callers) + 1
    turns = np.arange(points // 2 + 1) / points
    spectrum = np.ones(len(turns), dtype=complex)
    for size, count in zip(sizes, callers, strict=True):
        spectrum *= ((1 + np.exp(-2j * np.pi * size * turns)) / 2) ** count
    chance_of_positive_part = np.fft.irfft(spectrum, points)
    return float(np.clip(chance_of_positive_part[gains[gains > 0].sum() :].sum(), 1e-12, 1))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction: each p-value as it stands once all of them have been looked at."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(corrected, 1)
