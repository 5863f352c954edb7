"""Small synthetic problems for the tests of learners."""

from dataclasses import dataclass, replace

import numpy as np

from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.fitting import fit


@dataclass
class Rows:
    problem: Problem
    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray

    def __getitem__(self, rows):
        return Rows(self.problem, self.features[rows], self.labels[rows], self.groups[rows])

    def fit(self, learner, **settings):
        problem = replace(self.problem, **settings)
        return fit(
            LEARNERS[learner],
            problem,
            self.features,
            self.labels,
            means=self.labels * 1.0,
            groups=self.groups,
        )

    def accuracy_of(self, fitted):
        return np.mean(fitted.predict(self.features).predicted == self.labels)


def synthetic(rows=240, *, signals=(1.5,), shares=(1, 1, 1), width=6, ordered=True, seed=0):
    """Streams s0, s1, ... whose columns move by ``signals`` deviations a class. Labels count from 1."""
    random = np.random.default_rng(seed)
    labels = 1 + random.choice(len(shares), rows, p=np.divide(shares, sum(shares)))
    features = random.normal(size=(rows, width * len(signals))) + np.outer(labels, np.repeat(signals, width))
    streams = tuple((f"s{index}", width) for index in range(len(signals)))
    problem = Problem(tuple(range(1, len(shares) + 1)), ordered, streams)
    return Rows(problem, features.astype(np.float32), labels, np.arange(rows) // 4)
