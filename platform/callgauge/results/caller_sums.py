"""Hands a score that follows from sums to the interval engine, caller by caller."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from callgauge.ratings.intervals import Estimate, estimate_statistic
from callgauge.results.baselines import Values, one_hot

Statistic = Callable[[np.ndarray], np.ndarray]
"""From rows of sums to a score for each row."""

_MOST_SUMS = 1_000_000
_FEWEST_CALLERS = 5


def estimate_score(statistic: Statistic, terms: Values, callers: np.ndarray) -> Estimate:
    """``terms`` has a row for each span, and ``callers`` numbers their callers from 0, with no gaps."""
    # Very many callers are taken in bundles, which gives the same error in far less memory.
    units = callers % max(_MOST_SUMS // terms.shape[1], 100)
    sums = one_hot(units).T @ terms
    with np.errstate(divide="ignore", invalid="ignore"):
        found = estimate_statistic(
            statistic, sums.toarray() if sparse.issparse(sums) else sums, np.bincount(units)
        )
    return found if units.max() + 1 >= _FEWEST_CALLERS else Estimate(found.value)


def ends_of(estimate: Estimate) -> np.ndarray | None:
    """The 95% interval. None where the callers are too few, or all alike."""
    return np.array(estimate.interval()) if estimate.error > 1e-9 else None
