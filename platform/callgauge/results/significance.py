"""The level at which a result counts, and the correction for how many were looked at."""

import numpy as np

SIGNIFICANCE = 0.05


def holm(p_values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Holm's correction: each p-value as it stands once all of them have been looked at.

    The allowed error is shared out by ``weights``, which must not depend on the results.
    """
    weights = np.ones(len(p_values)) if weights is None else weights
    order = np.argsort(p_values / weights, kind="stable")
    remaining = weights[order][::-1].cumsum()[::-1]
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] / weights[order] * remaining)
    return np.minimum(corrected, 1)
