"""Ridge regression with its penalty chosen on held-out groups, from one eigendecomposition.

scikit-learn's ``RidgeCV`` has this shortcut only for leaving out single rows, which lets a model
that recognises callers choose the penalty.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh

# In units of the mean squared length of a row, strongest first, so that a tie goes to the simpler model.
_PENALTIES = 10.0 ** np.arange(4.0, -2.6, -0.5)
_MIN_FOLDS = 20
_ROWS_A_FOLD = 50


class Solution(NamedTuple):
    duals: np.ndarray
    """Rows by targets: the weight of each centred training row in a prediction."""
    held_out: np.ndarray
    """Rows by targets: what a fit without the row's fold predicts, with its own intercept."""
    penalty: float


def small_folds(groups: np.ndarray) -> list[np.ndarray]:
    """The rows of many small folds, for which the shortcut is cheapest. One group alone is split by row."""
    units = np.unique(groups, return_inverse=True)[1] if np.ptp(groups) else np.arange(len(groups))
    assigned = units % max(_MIN_FOLDS, len(groups) // _ROWS_A_FOLD)
    return [np.flatnonzero(assigned == fold) for fold in range(assigned.max() + 1)]


def _solve_kernel(kernel: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]) -> Solution:
    """``kernel`` holds the inner products of centred rows."""
    values, vectors = eigh(kernel, driver="evd", check_finite=False)
    kept = values > 1e-6 * values[-1]
    return _solve(vectors[:, kept], values[kept], targets, folds)


def solve_linear(centred: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]) -> Solution:
    if len(centred) <= centred.shape[1]:
        return _solve_kernel(centred @ centred.T, targets, folds)
    values, vectors = eigh(centred.T @ centred, driver="evd", check_finite=False)
    kept = values > 1e-6 * values[-1]
    basis = centred @ (vectors[:, kept] / np.sqrt(values[kept]))
    return _solve(basis, values[kept], targets, folds)


def _solve(basis: np.ndarray, values: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]) -> Solution:
    rows, targets = len(targets), targets.astype(basis.dtype)
    penalties = _PENALTIES * values.sum() / rows
    # The intercept is one more direction, which no penalty shrinks.
    basis = np.column_stack([basis - basis.mean(axis=0), np.full(rows, rows**-0.5, basis.dtype)])
    kept = np.column_stack([values / (values + penalties[:, None]), np.ones(len(penalties))]).astype(
        basis.dtype
    )
    loadings = basis.T @ targets
    errors = np.stack([targets - basis @ (shares[:, None] * loadings) for shares in kept])
    for fold in folds:
        part = basis[fold]
        for index, shares in enumerate(kept):
            errors[index, fold] = _errors_without(part * np.sqrt(shares), errors[index, fold])
    best = int(np.argmin((errors**2).sum(axis=(1, 2))))
    duals = basis[:, :-1] @ (loadings[:-1] / (values + float(penalties[best]))[:, None])
    return Solution(duals, targets - errors[best], float(_PENALTIES[best]))


def _errors_without(part: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Solve ``(I - part @ part.T) @ errors = residuals`` on the shorter side of ``part``."""
    rows, rank = part.shape
    if rows <= rank:
        return np.linalg.solve(np.eye(rows) - part @ part.T, residuals)
    return residuals + part @ np.linalg.solve(np.eye(rank) - part.T @ part, part.T @ residuals)
