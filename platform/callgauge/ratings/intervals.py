"""Means and differences with 95% intervals that treat callers, and not ratings, as independent.

The variance is the bias-reduced cluster-robust one (CR2). It sets the effective size of a Wilson interval,
which stays on the scale and leans away from its ends, where ratings pile up. Intervals of differences are
put together from those of the two means (Newcombe's method), allowing for the callers that they share.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

_ROUNDING = 1e-20


@dataclass(frozen=True)
class Estimate:
    """``low`` and ``high`` are NaN with a single caller."""

    mean: float
    low: float
    high: float
    callers: np.ndarray
    influence: np.ndarray
    """How each of the ``callers`` pulls on the mean, scaled to length 1, or all 0."""


def estimate_mean(values: np.ndarray, callers: np.ndarray, bounds: tuple[int, int]) -> Estimate:
    """``callers`` numbers the caller of each value, and ``bounds`` are the ends of the values' scale."""
    bottom, span = bounds[0], bounds[1] - bounds[0]
    mean = float(values.mean())
    sizes = np.bincount(callers)
    present = np.flatnonzero(sizes)
    if len(present) == 1:
        return Estimate(mean, np.nan, np.nan, present, np.zeros(1))
    weights = sizes[present] / len(values)
    influence = np.bincount(callers, values - mean)[present] / (len(values) * span * np.sqrt(1 - weights))
    variance = influence @ influence
    share = (mean - bottom) / span
    # A few callers who made most of the calls leave fewer degrees of freedom than their number suggests.
    effective_callers = 1 / (weights @ weights)
    critical = stdtrit(max(effective_callers - 1, 1), 0.975)
    if variance > _ROUNDING:
        size, influence = share * (1 - share) / variance, influence / np.sqrt(variance)
    else:
        size, influence = effective_callers, np.zeros_like(influence)
    pull = critical**2 / size
    centre, reach = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = bottom + span * np.clip(np.array([centre - reach, centre + reach]) / (1 + pull), 0, 1)
    return Estimate(mean, low, high, present, influence)


def estimate_difference(this: Estimate, other: Estimate) -> tuple[float, float, float]:
    """``this`` less ``other``, and the ends of its interval."""
    others_influence = np.zeros(max(this.callers[-1], other.callers[-1]) + 1)
    others_influence[other.callers] = other.influence
    correlation = this.influence @ others_influence[this.callers]

    def reach(own: float, others: float) -> float:
        return np.sqrt(np.maximum(own**2 + others**2 - 2 * correlation * own * others, 0))

    difference = this.mean - other.mean
    return (
        difference,
        difference - reach(this.mean - this.low, other.high - other.mean),
        difference + reach(this.high - this.mean, other.mean - other.low),
    )
