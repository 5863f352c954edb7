"""scikit-learn's SVC on RBF kernels, searched over held-out groups.

Distances are computed once, by BLAS, and shared by every fit of the search.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.kernel_search import KernelSearch, coupled_shares, fit_machine

MAX_ROWS = 12_000
_SEARCH_ROWS = 1_500
_ROWS_AT_ONCE = 500


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    distances = rows @ others.T  # Scaled afterwards, since NumPy halves the work for rows with themselves.
    distances *= -2
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)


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
        search = KernelSearch(self.problem, distances, labels[sample], groups[sample])
        self.weights_ = search.stream_weights() if len(distances) > 1 else np.ones(1)
        self.gamma_, cost = search.width_and_cost(self.weights_)

        self.machine_ = fit_machine(self.problem, self._kernel(self.rows_), labels, cost)
        self.classes_ = self.machine_.classes_
        self.details_: dict[str, Any] = {"C": cost, "gamma": self.gamma_}
        if self.by_stream:
            weights = dict(zip(self._streams(), self.weights_.tolist(), strict=True))
            self.details_["stream_weights"] = {
                name: weights.get(name, 0.0) for name, _ in self.problem.streams
            }
        return self

    def predict_proba(self, features: np.ndarray) -> np.ndarray:
        pieces = np.split(features - self.centre_, range(_ROWS_AT_ONCE, len(features), _ROWS_AT_ONCE))
        return np.concatenate([coupled_shares(self.machine_, self._kernel(piece)) for piece in pieces])

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(features).argmax(axis=1)]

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
            for block in np.flatnonzero(self.weights_).tolist():
                distances = self._distances(rows[piece], self.rows_, block)
                kernel[piece] += self.weights_[block] * np.exp(-self.gamma_ * distances)
        return kernel
