"""scikit-learn's SVC on RBF kernels, searched over held-out groups.

Distances are computed once, by BLAS, and shared by every fit of the search.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learners.contract import Problem
from callgauge_workers.learning.estimates import balancing_weights, estimate
from callgauge_workers.learning.folds import inner_splits
from callgauge_workers.learning.rounding import objective_score

MAX_ROWS = 12_000
_SEARCH_ROWS = 1_500
_ROWS_AT_ONCE = 500
# Widths are relative to a stream's mean squared distance. The first of each grid wins a tie.
_GAMMAS = (1.0, 0.25, 4.0)
_COSTS = (2.0, 0.5, 16.0)
_MAX_WEIGHT_STEPS = 10


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    distances = -2 * rows @ others.T
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


def _machine(problem: Problem, kernel: np.ndarray, labels: np.ndarray, cost: float) -> SVC:
    weights = balancing_weights(labels)[1] if problem.objective == "harmonic_mean" else None
    return SVC(kernel="precomputed", C=cost, random_state=problem.seed).fit(kernel, labels, weights)


@dataclass(frozen=True)
class _Search:
    problem: Problem
    distances: np.ndarray
    """Streams by rows by rows."""
    labels: np.ndarray
    splits: list[tuple[np.ndarray, np.ndarray]]

    def held_out(self, kernel: np.ndarray, cost: float) -> tuple[np.ndarray, np.ndarray]:
        """Each row's prediction by a machine that never saw its group, and the share of its true class."""
        predicted, right = np.empty_like(self.labels), np.zeros(len(self.labels))
        for training, rest in self.splits:
            if not np.ptp(self.labels[training]):
                predicted[rest] = self.labels[training[0]]
                continue
            columns = kernel.take(training, axis=1)
            machine = _machine(self.problem, columns[training], self.labels[training], cost)
            predicted[rest], _, shares = estimate(machine, columns[rest])
            right[rest] = (shares * (self.labels[rest, None] == machine.classes_)).sum(axis=1)
        return predicted, right

    def width_and_cost(self, weights: np.ndarray) -> tuple[float, float]:
        scores = {}
        for gamma in _GAMMAS:
            kernel = np.tensordot(weights[weights > 0], np.exp(-gamma * self.distances[weights > 0]), 1)
            for cost in _COSTS:
                scores[gamma, cost] = objective_score(
                    self.problem, self.labels, self.held_out(kernel, cost)[0]
                )
        return max(scores, key=scores.__getitem__)

    def stream_weights(self) -> np.ndarray:
        """Two-norm multiple kernel learning (Kloft et al. 2011) over the streams that help."""
        kernels = np.exp(-_GAMMAS[0] * self.distances)
        useful = self._useful_streams(kernels)
        weights = np.isin(np.arange(len(kernels)), useful) / len(useful)
        for _ in range(_MAX_WEIGHT_STEPS if len(useful) > 1 and np.ptp(self.labels) else 0):
            machine = _machine(self.problem, np.tensordot(weights, kernels, 1), self.labels, _COSTS[0])
            duals = _duals_by_pair(machine, len(self.labels))
            norms = np.maximum((kernels @ duals * duals).sum(axis=(1, 2)), 1e-12)
            previous, weights = weights, np.cbrt(weights**2 * norms)
            weights /= weights.sum()
            if np.abs(weights - previous).max() < 0.02:
                break
        return weights

    def _useful_streams(self, kernels: np.ndarray) -> list[int]:
        """Add streams while each helps held-out groups by more than its standard error.

        The weight loop alone favours noise, whose kernel lets a machine memorise its training errors.
        """
        balanced = self.problem.objective == "harmonic_mean"
        row_weights = balancing_weights(self.labels)[1] if balanced else 1.0
        useful: list[int] = []
        best = np.zeros(len(self.labels))
        while len(useful) < len(kernels):
            trials = {
                stream: row_weights * self.held_out(kernels[[*useful, stream]].mean(axis=0), _COSTS[0])[1]
                for stream in range(len(kernels))
                if stream not in useful
            }
            stream = max(trials, key=lambda each: trials[each].sum())
            gains = trials[stream] - best
            if useful and gains.mean() <= gains.std() / np.sqrt(len(gains)):
                break
            useful.append(stream)
            best = trials[stream]
        return useful


def _duals_by_pair(machine: SVC, rows: int) -> np.ndarray:
    """Unpack libsvm's coefficients: training rows by one-against-one machines."""
    members = np.split(np.arange(len(machine.support_)), np.cumsum(machine.n_support_)[:-1])
    pairs = list(combinations(range(len(members)), 2))
    duals = np.zeros((rows, len(pairs)))
    for pair, (first, second) in enumerate(pairs):
        duals[machine.support_[members[first]], pair] = machine.dual_coef_[second - 1, members[first]]
        duals[machine.support_[members[second]], pair] = machine.dual_coef_[first, members[second]]
    return duals


class KernelMachine(ClassifierMixin, BaseEstimator):
    """With ``by_stream``, a weighted sum of one equal-width kernel for each stream."""

    def __init__(self, problem: Problem, by_stream: bool = False) -> None:
        self.problem = problem
        self.by_stream = by_stream

    def fit(self, features: np.ndarray, labels: np.ndarray, *, means: np.ndarray, groups: np.ndarray) -> Self:
        if len(labels) > MAX_ROWS:
            raise CallgaugeError(
                f"rbf-svm and mkl-svm take at most {MAX_ROWS:,} training rows, and here are {len(labels):,}. "
                "Use svc, ridge or late-fusion."
            )
        self.centre_ = features.mean(axis=0)
        self.rows_ = features - self.centre_
        self.spreads_ = np.array(
            [2 * self.rows_[:, block].var(axis=0).sum() or 1 for block in self._blocks()]
        )

        sample = np.sort(np.random.default_rng(self.problem.seed).permutation(len(labels))[:_SEARCH_ROWS])
        rows = self.rows_[sample]
        distances = np.array(
            [self._distances(rows, rows, block) for block in range(len(self.spreads_))], float
        )
        splits = inner_splits(labels[sample], groups[sample], self.problem.seed)
        search = _Search(self.problem, distances, labels[sample], splits)
        self.weights_ = search.stream_weights() if len(distances) > 1 else np.ones(1)
        self.gamma_, cost = search.width_and_cost(self.weights_)

        self.machine_ = _machine(self.problem, self._kernel(self.rows_), labels, cost)
        self.classes_ = self.machine_.classes_
        self.details_: dict[str, Any] = {"C": cost, "gamma": self.gamma_}
        if self.by_stream:
            weights = dict(zip(self._streams(), self.weights_.tolist(), strict=True))
            self.details_["stream_weights"] = {
                name: weights.get(name, 0.0) for name, _ in self.problem.streams
            }
        return self

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        pieces = np.split(features - self.centre_, range(_ROWS_AT_ONCE, len(features), _ROWS_AT_ONCE))
        return np.concatenate([self.machine_.decision_function(self._kernel(piece)) for piece in pieces])

    def predict(self, features: np.ndarray) -> np.ndarray:
        return estimate(self, features)[0]

    def _streams(self) -> dict[str, slice]:
        return {name: each for name, each in self.problem.stream_columns.items() if each.stop > each.start}

    def _blocks(self) -> list[slice]:
        return list(self._streams().values()) if self.by_stream else [slice(None)]

    def _distances(self, rows: np.ndarray, others: np.ndarray, block: int) -> np.ndarray:
        columns = self._blocks()[block]
        return squared_distances(rows[:, columns], others[:, columns]) / self.spreads_[block]

    def _kernel(self, rows: np.ndarray) -> np.ndarray:
        kernel = np.zeros((len(rows), len(self.rows_)))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            piece = slice(start, start + _ROWS_AT_ONCE)
            for block in np.flatnonzero(self.weights_):
                distances = self._distances(rows[piece], self.rows_, block)
                kernel[piece] += self.weights_[block] * np.exp(-self.gamma_ * distances)
        return kernel
