"""The members of a stack: each fits prepared columns, and also predicts its rows with their fold held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor

from callgauge_workers.learning.kernel_machine import squared_distances
from callgauge_workers.learning.ridge_path import solve_kernel, solve_linear

_GROVES = 5
_RANDOMISED_TREES = 50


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
    """Boosted and extremely randomised trees, which find the thresholds and interactions in a few columns.

    Each grove leaves out one fold, so the same fits give both the held-out and the final predictions.
    """

    groves: list[tuple[Any, list[Any]]]
    """Each one's randomised trees, and on a scale its boosted trees."""
    held_out: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, targets: np.ndarray, folds: list[np.ndarray], seed: int) -> "Trees":
        groves, held_out = [], np.empty(targets.shape)
        for first in range(min(_GROVES, len(folds))):
            rest = np.concatenate(folds[first::_GROVES])
            known = np.delete(features, rest, axis=0), np.delete(targets, rest, axis=0)
            groves.append(_fit_grove(*known, seed + first))
            held_out[rest] = _predict_grove(*groves[-1], features[rest])
        return cls(groves, held_out)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return np.mean([_predict_grove(*grove, features) for grove in self.groves], axis=0)


def _fit_grove(features: np.ndarray, targets: np.ndarray, seed: int) -> tuple[Any, list[Any]]:
    rows, kinds = targets.shape
    randomised = ExtraTreesRegressor(
        _RANDOMISED_TREES, min_samples_leaf=max(rows // 300, 2), max_features=1 / 3, random_state=seed
    )
    boosting = HistGradientBoostingRegressor(
        max_iter=80,
        learning_rate=0.06,
        max_leaf_nodes=6,
        min_samples_leaf=int(np.clip(rows // 20, 2, 20)),
        max_features=0.2,
        max_bins=32,
        early_stopping=False,
        random_state=seed,
    )
    # Boosting takes one target at a time, which pays only on a scale.
    boosted = [boosting.fit(features, targets[:, 0])] if kinds == 1 else []
    return randomised.fit(features, targets if kinds > 1 else targets[:, 0]), boosted


def _predict_grove(randomised: Any, boosted: list[Any], features: np.ndarray) -> np.ndarray:
    return np.mean(
        [each.predict(features).reshape(len(features), -1) for each in (randomised, *boosted)], axis=0
    )
