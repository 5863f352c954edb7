"""A forest of extremely randomised trees."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from callgauge_workers.learners.contract import Learner, Problem
from callgauge_workers.learning.folds import inner_splits
from callgauge_workers.learning.regressions import mean_of_trees
from callgauge_workers.learning.rounding import Rounding

_GROVES = 4


def _forest_size(features: np.ndarray) -> dict[str, int]:
    """More rows make steadier trees, so fewer are needed."""
    rows, columns = features.shape
    return {
        "n_estimators": int(np.clip(100_000 // rows, 60, 200)),
        "max_features": min(columns, round(2.5 * columns**0.5)),
    }


class LabelForest(ExtraTreesClassifier):
    def fit(self, features: np.ndarray, labels: np.ndarray) -> Self:
        self.set_params(**_forest_size(features))
        return super().fit(np.asfortranarray(features), labels)

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        return mean_of_trees((tree.predict_proba for tree in self.estimators_), features)


class ScaleForest(BaseEstimator):
    """Splits on the raters' mean, since a split between classes ignores their order.

    Each grove of trees leaves out some groups. That gives held-out estimates to fit the rounding on,
    at no further cost.
    """

    def __init__(self, problem: Problem, min_samples_leaf: int) -> None:
        self.problem = problem
        self.min_samples_leaf = min_samples_leaf

    def fit(self, features: np.ndarray, labels: np.ndarray, *, means: np.ndarray, groups: np.ndarray) -> Self:
        size = _forest_size(features)
        size["n_estimators"] //= _GROVES
        held_out = np.empty(len(labels))
        self.groves_ = []
        for index, (training, rest) in enumerate(inner_splits(labels, groups, self.problem.seed, _GROVES)):
            seed = (self.problem.seed + index) % 2**32
            grove = ExtraTreesRegressor(min_samples_leaf=self.min_samples_leaf, random_state=seed, **size)
            self.groves_.append(grove.fit(np.asfortranarray(features[training]), means[training]))
            held_out[rest] = grove.predict(features[rest])
        self.rounding_ = Rounding.fit(self.problem, held_out, labels)
        self.classes_ = self.rounding_.points
        return self

    def estimate(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        predictors = (tree.predict for grove in self.groves_ for tree in grove.estimators_)
        return self.rounding_.estimate(mean_of_trees(predictors, features))


def build(problem: Problem) -> ScaleForest | LabelForest:
    if problem.ordered:
        return ScaleForest(problem, min_samples_leaf=3)
    return LabelForest(min_samples_leaf=2, random_state=problem.seed)


LEARNER = Learner(version=1, build=build, grid={"min_samples_leaf": [1, 3, 9]}, max_columns=700, votes=True)
