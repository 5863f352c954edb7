"""Choosing a kernel machine's width, cost and stream weights on held-out groups."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.svm import SVC

from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.estimates import MARGIN_SHARPNESS, balancing_weights
from callgauge_workers.learning.folds import inner_splits
from callgauge_workers.learning.rounding import objective_score

# Gammas are relative to a stream's mean squared distance. The first setting wins a tie. A narrow kernel
# barely feels the cost and a wide one needs it high, so the other corners of the grid are left out.
_GAMMA, _COST = 1.0, 2.0
_COSTS_BY_GAMMA = {_GAMMA: (_COST, 0.5, 16.0), 0.25: (2.0, 16.0), 4.0: (2.0,)}
_MAX_WEIGHT_STEPS = 10
_CONVINCING_EVIDENCE = 3.5


def _row_weights(problem: Problem, labels: np.ndarray) -> np.ndarray | None:
    return balancing_weights(labels)[1] if problem.objective == "harmonic_mean" else None


def fit_machine(problem: Problem, kernel: np.ndarray, labels: np.ndarray, cost: float) -> SVC:
    machine = SVC(kernel="precomputed", C=cost, random_state=problem.seed)
    return machine.fit(kernel, labels, _row_weights(problem, labels))


def coupled_shares(machine: SVC, kernel: np.ndarray) -> np.ndarray:
    """Rough probabilities from the one-against-one margins, which say more than their votes do."""
    classes = len(machine.classes_)
    # The same as decision_function, whose checks take far longer than this product.
    margins = kernel @ duals_by_pair(machine, kernel.shape[1]) + machine.intercept_
    # scikit-learn turns the sign round when there are two classes.
    margins = -margins if classes == 2 else margins
    first, second = np.triu_indices(classes, 1)
    leads = np.zeros((len(kernel), classes, classes))
    leads[:, first, second], leads[:, second, first] = margins, -margins
    shares = 1 / np.exp(np.clip(-MARGIN_SHARPNESS * leads, -30, 30)).sum(axis=2)
    return shares / shares.sum(axis=1, keepdims=True)


def duals_by_pair(machine: SVC, rows: int) -> np.ndarray:
    """Unpack libsvm's coefficients: training rows by one-against-one machines."""
    members = np.split(np.arange(len(machine.support_)), np.cumsum(machine.n_support_)[:-1])
    pairs = list(combinations(range(len(members)), 2))
    duals = np.zeros((rows, len(pairs)))
    for pair, (first, second) in enumerate(pairs):
        duals[machine.support_[members[first]], pair] = machine.dual_coef_[second - 1, members[first]]
        duals[machine.support_[members[second]], pair] = machine.dual_coef_[first, members[second]]
    return duals


@dataclass
class KernelSearch:
    problem: Problem
    distances: np.ndarray
    """Streams by rows by rows."""
    labels: np.ndarray
    groups: np.ndarray

    def __post_init__(self) -> None:
        self.splits = inner_splits(self.labels, self.groups, self.problem.seed)

    def width_and_cost(self, weights: np.ndarray) -> tuple[float, float]:
        scores = {}
        for gamma, costs in _COSTS_BY_GAMMA.items():
            kernel = np.tensordot(weights[weights > 0], np.exp(-gamma * self.distances[weights > 0]), 1)
            for cost in costs:
                scores[gamma, cost] = self._score(kernel, cost)
        return max(scores, key=scores.__getitem__)

    def stream_weights(self) -> np.ndarray:
        """Two-norm multiple kernel learning, with each kernel held to its alignment with the labels.

        The plain loop favours noise, whose kernel lets a machine memorise its training errors.
        """
        kernels = np.exp(-_GAMMA * self.distances)
        alignments, evidence = self._alignments(kernels)
        priors = np.where(evidence >= min(_CONVINCING_EVIDENCE, 0.75 * evidence.max()), alignments, 0)
        if np.count_nonzero(priors > 0) < 2:
            return np.eye(len(kernels))[evidence.argmax()]
        weights = priors / priors.sum()
        for _ in range(_MAX_WEIGHT_STEPS):
            machine = fit_machine(self.problem, np.tensordot(weights, kernels, 1), self.labels, _COST)
            duals = duals_by_pair(machine, len(self.labels))
            norms = np.maximum((kernels @ duals * duals).sum(axis=(1, 2)), 1e-12)
            previous, weights = weights, np.cbrt(priors * weights**2 * norms)
            weights /= weights.sum()
            if np.abs(weights - previous).max() < 0.01:
                break
        return weights

    def _alignments(self, kernels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How alike each kernel finds rows that share a label but no group; also in standard errors."""
        targets = self.labels[:, None] == np.unique(self.labels)
        centred_targets = targets - targets.mean(axis=0)
        if self.problem.ordered:
            centred_targets = np.cumsum(centred_targets, axis=1)
        agreement = centred_targets @ centred_targets.T
        # A handful of groups gives too few pairs to judge by, so their rows are paired instead.
        units = self.groups if len(np.unique(self.groups)) >= 8 else np.arange(len(self.groups))
        order = np.argsort(units, kind="stable")
        starts = np.unique(units[order], return_index=True)[1]
        sums = []
        for kernel in kernels:
            centre = kernel.mean(axis=0)
            products = ((kernel - centre - centre[:, None] + centre.mean()) * agreement)[np.ix_(order, order)]
            by_pair = np.triu(np.add.reduceat(np.add.reduceat(products, starts), starts, axis=1), 1)
            sums.append((by_pair.sum(), np.linalg.norm(by_pair) or 1))
        alignments, errors = np.array(sums).T
        return alignments, alignments / errors

    def _score(self, kernel: np.ndarray, cost: float) -> float:
        predicted = np.empty_like(self.labels)
        for training, rest in self.splits:
            if not np.ptp(self.labels[training]):
                predicted[rest] = self.labels[training[0]]
                continue
            columns = kernel.take(training, axis=1)
            machine = fit_machine(self.problem, columns[training], self.labels[training], cost)
            predicted[rest] = machine.classes_[coupled_shares(machine, columns[rest]).argmax(axis=1)]
        return objective_score(self.problem, self.labels, predicted)
