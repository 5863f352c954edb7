"""Nearest neighbours."""

from typing import Self

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from callgauge_workers.learners.contract import Learner, Problem


class Neighbours(KNeighborsClassifier):
    """Asks no more than a quarter of the training rows, so that it also works on a handful."""

    def fit(self, features: np.ndarray, labels: np.ndarray) -> Self:
        self.n_neighbors: int = max(1, min(self.n_neighbors, len(labels) // 4))
        return super().fit(features, labels)


def build(problem: Problem) -> Neighbours:
    return Neighbours(n_neighbors=15, weights="distance", algorithm="brute")


LEARNER = Learner(
    version=1, build=build, scaled=True, grid={"n_neighbors": [5, 15, 45]}, max_columns=400, votes=True
)
