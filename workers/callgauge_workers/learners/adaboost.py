"""AdaBoost over shallow randomised trees, which need no sorting and so cost far less than stumps."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import ExtraTreeClassifier

from callgauge_workers.learners.contract import Learner, Problem

# Turns shares of the weighted vote into rough probabilities.
_SHARPNESS = 16.0


class AdaBoost(AdaBoostClassifier):
    def fit(self, features: np.ndarray, labels: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        try:
            return super().fit(np.asfortranarray(features), labels, sample_weight)
        except ValueError:
            # When the first tree can do no better than chance, it is dropped, and every class ties.
            if getattr(self, "estimators_", None) != []:
                raise
            return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        """scikit-learn's own are all but uniform, which would put every expected value mid-scale."""
        votes = np.zeros((len(features), len(self.classes_)))
        for tree, weight in zip(self.estimators_, self.estimator_weights_, strict=False):
            votes += weight * (tree.predict(features)[:, None] == self.classes_)
        return softmax(_SHARPNESS * votes / (self.estimator_weights_.sum() or 1), axis=1)


def build(problem: Problem) -> AdaBoost:
    tree = ExtraTreeClassifier(max_depth=4)
    return AdaBoost(tree, n_estimators=100, learning_rate=0.5, random_state=problem.seed)


LEARNER = Learner(version=1, build=build, grid={"learning_rate": [0.1, 0.5, 1.0]}, max_columns=400)
