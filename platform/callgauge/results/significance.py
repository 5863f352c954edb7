"""The level at which a result counts, and the correction for how many were looked at."""

import numpy as np

SIGNIFICANCE = 0.05


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's correction: each p-value as it stands once all of them have been looked at."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(p_values), 0, -1))
    return np.minimum(corrected, 1)
