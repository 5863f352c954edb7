"""The members of a stack: each fits prepared columns, and also predicts its rows with their fold held out."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from callgauge_workers.learning.kernel_machine import squared_distances
from callgauge_workers.learning.ridge_path import solve_kernel, solve_linear

_GROVES = 5
_TREES_A_GROVE = 60


@dataclass(frozen=True)
class LinearRidge:
    coefficients: np.ndarray
    intercept: np.ndarray
    held_out: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]) -> "LinearRidge":
        centre = features.mean(axis=0)
        centred = features - centre
        solution = solve_linear(centred, targets, folds)
        coefficients = centred.T @ solution.duals
        return cls(coefficients, targets.mean(axis=0) - centre @ coefficients, solution.held_out)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return features @ self.coefficients + self.intercept


@dataclass(frozen=True)
class KernelRidge:
    """With an RBF kernel as wide as the mean distance between rows."""

    rows: np.ndarray
    gamma: float
    duals: np.ndarray
    intercept: np.ndarray
    held_out: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]) -> "KernelRidge":
        distances = squared_distances(features, features)
        gamma = 1 / float(distances.mean())
        kernel = np.exp(-gamma * distances)
        centre = kernel.mean(axis=0)
        solution = solve_kernel(kernel - centre - centre[:, None] + centre.mean(), targets, folds)
        intercept = targets.mean(axis=0) - centre @ solution.duals
        return cls(features, gamma, solution.duals, intercept, solution.held_out)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.exp(-self.gamma * squared_distances(features, self.rows)) @ self.duals + self.intercept


@dataclass(frozen=True)
class Trees:
    """Extremely randomised trees, which find the thresholds and interactions in a few columns.

    Each grove leaves out one fold, so the same fits give both the held-out and the final predictions.
    """

    groves: list[ExtraTreesRegressor]
    held_out: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, targets: np.ndarray, folds: list[np.ndarray], seed: int) -> "Trees":
        groves, held_out = [], np.empty(targets.shape)
        for first in range(min(_GROVES, len(folds))):
            rest = np.concatenate(folds[first::_GROVES])
            rows, wanted = np.delete(features, rest, axis=0), np.delete(targets, rest, axis=0)
            grove = ExtraTreesRegressor(
                _TREES_A_GROVE,
                min_samples_leaf=max(len(rows) // 300, 2),
                max_features=1 / 3,
                random_state=seed + first,
            )
            groves.append(grove.fit(rows, wanted.squeeze()))
            held_out[rest] = grove.predict(features[rest]).reshape(len(rest), -1)
        return cls(groves, held_out)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.mean([grove.predict(features) for grove in self.groves], axis=0).reshape(len(features), -1)
