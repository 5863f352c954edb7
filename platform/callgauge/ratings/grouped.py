"""Statistics of many groups at once. Groups are numbered from 0, and what is undefined is NaN."""

import numpy as np

_ROUNDING = 1e-9


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def group_means(groups: np.ndarray, values: np.ndarray, size: int = 0) -> np.ndarray:
    return ratio(np.bincount(groups, values, size), np.bincount(groups, minlength=size))


def group_correlations(groups: np.ndarray, left: np.ndarray, right: np.ndarray, size: int = 0) -> np.ndarray:
    left, right = (values - group_means(groups, values)[groups] for values in (left, right))
    spreads = [np.bincount(groups, values**2, size) for values in (left, right)]
    varies = np.minimum(*spreads) > _ROUNDING
    return ratio(np.bincount(groups, left * right, size), np.sqrt(spreads[0] * spreads[1]) * varies)


def others_mean(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, the mean of the rest of its group."""
    return ratio(np.bincount(groups, values)[groups] - values, np.bincount(groups)[groups] - 1)
