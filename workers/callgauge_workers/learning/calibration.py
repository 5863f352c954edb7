"""Calibrated probabilities for any learner, fitted on its scores for groups that it never saw."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.threads import one_quiet_thread

_SCORE_FLOOR = 1e-3
_PENALTY = 0.5
# A class that no training row had keeps this many rows' worth of probability: unseen is not impossible.
_UNSEEN_ROWS = 0.1


@dataclass(frozen=True)
class Calibrator:
    """Temperature scaling with a bias for each class and, on a scale, a pull towards the expected value.

    It has few enough parameters for a few dozen rows, and falls back on the classes' shares when the
    scores say nothing.
    """

    problem: Problem
    slopes: np.ndarray
    biases: np.ndarray

    @classmethod
    def fit(cls, problem: Problem, scores: np.ndarray, labels: np.ndarray) -> "Calibrator":
        """``scores`` are out-of-fold, from ``Fitted.assess``."""
        evidence = _evidence(problem, scores)
        truth = labels[:, None] == np.array(problem.classes)
        log_counts = np.log(truth.sum(axis=0) + _UNSEEN_ROWS)
        kinds = evidence.shape[-1]

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(evidence @ parameters[:kinds] + parameters[kinds:] + log_counts, axis=1)
            excess = np.exp(logs) - truth
            gradient = np.append(np.einsum("rc,rck->k", excess, evidence), excess.sum(axis=0))
            return _PENALTY * parameters @ parameters / 2 - logs[
                truth
            ].sum(), _PENALTY * parameters + gradient

        # A higher score never lowers a probability, though on noise out-of-fold scores would suggest it.
        bounds = [(0, None)] * kinds + [(None, None)] * len(problem.classes)
        with one_quiet_thread():
            best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(problem, best[:kinds], best[kinds:] + log_counts)

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Rows by ``problem.classes``."""
        return softmax(_evidence(self.problem, scores) @ self.slopes + self.biases, axis=1)


def _evidence(problem: Problem, scores: np.ndarray) -> np.ndarray:
    """Rows by classes by kinds of evidence."""
    kinds = [np.log(scores + _SCORE_FLOOR), scores]
    if problem.ordered:
        points = np.array(problem.classes)
        kinds.append(-((points - (scores @ points)[:, None]) ** 2) / max(np.ptp(points), 1))
    return np.stack(kinds, axis=-1)
