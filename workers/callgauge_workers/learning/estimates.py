"""One reading of any fitted estimator, whether it gives probabilities, margins or its own estimates."""

from typing import Any

import numpy as np
from scipy.special import softmax

# Turns a support vector machine's margins into rough probabilities: 95% on the margin itself.
MARGIN_SHARPNESS = 3.0


def estimate(estimator: Any, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's predicted class, its expected value, and a share for each of ``estimator.classes_``."""
    if hasattr(estimator, "estimate"):
        return estimator.estimate(features)
    if hasattr(estimator, "predict_proba"):
        shares = estimator.predict_proba(features)
    else:
        margins = estimator.decision_function(features)
        margins = np.column_stack([-margins, margins]) / 2 if margins.ndim == 1 else margins
        shares = softmax(MARGIN_SHARPNESS * margins, axis=1)
    return estimator.classes_[shares.argmax(axis=1)], shares @ estimator.classes_, shares


def balancing_weights(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights under which every class counts the same: one for each class seen, and one for each row."""
    _, positions, members = np.unique(labels, return_inverse=True, return_counts=True)
    by_class = members.mean() / members
    return by_class, by_class[positions]
