"""Scores of confusion matrices, shaped ``(..., true class, predicted class)``.

Leading axes are kept, so a thousand resamples are scored in one call. What is undefined is NaN.
"""

from collections.abc import Callable, Sequence

import numpy as np


def confusion(true: np.ndarray, predicted: np.ndarray, classes: Sequence[int]) -> np.ndarray:
    """Count over all of the rubric's ascending ``classes``: leaving one out would change kappa."""
    size = len(classes)
    pairs = np.searchsorted(classes, true) * size + np.searchsorted(classes, predicted)
    return np.bincount(pairs, minlength=size * size).reshape(size, size)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def accuracy(counts: np.ndarray) -> np.ndarray:
    return _ratio(np.trace(counts, axis1=-2, axis2=-1), counts.sum(axis=(-2, -1)))


def recalls(counts: np.ndarray) -> np.ndarray:
    return _ratio(np.diagonal(counts, axis1=-2, axis2=-1), counts.sum(axis=-1))


def harmonic_mean(counts: np.ndarray) -> np.ndarray:
    """Of the recalls of the classes that occur; 0 as soon as one of them is never found."""
    by_class = recalls(counts)
    with np.errstate(divide="ignore"):
        return _ratio(np.isfinite(by_class).sum(axis=-1), np.nansum(1 / by_class, axis=-1))


def qwk(counts: np.ndarray) -> np.ndarray:
    """Cohen's kappa with quadratic weights."""
    positions = np.arange(counts.shape[-1])
    weights = (positions[:, None] - positions) ** 2.0
    observed = (counts * weights).sum(axis=(-2, -1)) * counts.sum(axis=(-2, -1))
    by_chance = ((counts.sum(axis=-1) @ weights) * counts.sum(axis=-2)).sum(axis=-1)
    return 1 - _ratio(observed, by_chance)


OBJECTIVES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "accuracy": accuracy,
    "qwk": qwk,
    "harmonic_mean": harmonic_mean,
}
