"""The members of a stack: each fits prepared columns, and also predicts its rows with their fold held out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from sklearn.ensemble import ExtraTreesRegressor

from callgauge_workers.learning.kernel_machine import squared_distances
from callgauge_workers.learning.ridge_path import solve_linear

_FEWEST_LANDMARKS, _MOST_LANDMARKS = 250, 1_500
_GROVES = 5
_CLEARLY_WORSE = 1.15
_TREES_A_GROVE = (20, 60)
"""The fewest and the most. Trees over few columns are much alike, so fewer do."""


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
    """With an RBF kernel as wide as the mean distance between rows.

    It is expanded around a sample of the rows (Nyström's method), which fits as well and far sooner.
    """

    rows: np.ndarray
    gamma: float
    duals: np.ndarray
    intercept: np.ndarray
    held_out: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, targets: np.ndarray, folds: list[np.ndarray]) -> "KernelRidge":
        landmarks = min(max(len(features) // 5, _FEWEST_LANDMARKS), _MOST_LANDMARKS, len(features))
        sample = np.linspace(0, len(features) - 1, landmarks).round().astype(int)
        distances = squared_distances(features, features[sample])
        gamma = 1 / float(distances.mean())
        kernel = np.exp(-gamma * distances)
        values, vectors = eigh(kernel[sample], driver="evd", check_finite=False)
        kept = values > 1e-6 * values[-1]
        whitening = vectors[:, kept] / np.sqrt(values[kept])
        line = LinearRidge.fit(kernel @ whitening, targets, folds)
        return cls(features[sample], gamma, whitening @ line.coefficients, line.intercept, line.held_out)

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
    def fit(
        cls, features: np.ndarray, targets: np.ndarray, folds: list[np.ndarray], seed: int, rival: np.ndarray
    ) -> "Trees | None":
        """None if the first grove is clearly worse than ``rival``, which is another member's ``held_out``."""
        groves, held_out = [], np.empty(targets.shape)
        for first in range(min(_GROVES, len(folds))):
            rest = np.concatenate(folds[first::_GROVES])
            rows, wanted = np.delete(features, rest, axis=0), np.delete(targets, rest, axis=0)
            grove = ExtraTreesRegressor(
                int(np.clip(features.shape[1], *_TREES_A_GROVE)),
                min_samples_leaf=max(len(rows) // 300, 2),
                max_features=1 / 3,
                random_state=seed + first,
            )
            groves.append(grove.fit(rows, wanted.squeeze()))
            predictors = (tree.predict for tree in grove.estimators_)
            held_out[rest] = mean_of_trees(predictors, features[rest]).reshape(len(rest), -1)
            if not first:
                ours, theirs = (np.sum((each[rest] - targets[rest]) ** 2) for each in (held_out, rival))
                if ours > _CLEARLY_WORSE * theirs:
                    return None
        return cls(groves, held_out)

    def predict(self, features: np.ndarray) -> np.ndarray:
        predictors = (tree.predict for grove in self.groves for tree in grove.estimators_)
        return mean_of_trees(predictors, features).reshape(len(features), -1)


def mean_of_trees(predictors: Iterable[Callable[..., np.ndarray]], features: np.ndarray) -> np.ndarray:
    """What a forest predicts, without its dispatch of each tree, which is most of a live estimate's time."""
    rows = np.ascontiguousarray(features, np.float32)
    return np.mean([predict(rows, check_input=False) for predict in predictors], axis=0)
