"""From an estimate on a scale to one of its points."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import softmax

from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.metrics import OBJECTIVES, confusion


def objective_score(problem: Problem, labels: np.ndarray, predicted: np.ndarray) -> float:
    """The objective, with ties broken by mean recall: a harmonic mean is often 0 for every candidate."""
    counts = confusion(labels, predicted, problem.classes)
    members = counts.sum(axis=1)
    mean_recall = np.mean(counts.diagonal()[members > 0] / members[members > 0])
    return float(np.nan_to_num(OBJECTIVES[problem.objective](counts)) + 1e-6 * mean_recall)


@dataclass(frozen=True)
class Rounding:
    points: np.ndarray
    cuts: np.ndarray
    """The estimates at which one point gives way to the next."""
    scatter: float
    """The mean squared error of held-out estimates."""

    @classmethod
    def fit(cls, problem: Problem, held_out: np.ndarray, labels: np.ndarray) -> "Rounding":
        """Choose, by the objective, among a few ways to cut ``held_out`` estimates.

        Moving each cut freely would fit the noise in them.
        """
        points, members = np.unique(labels, return_counts=True)
        halfway = (points[:-1] + points[1:]) / 2
        shrinkage = held_out.std() / max(labels.std(), 1e-9)
        candidates = [
            halfway,
            held_out.mean() + (halfway - labels.mean()) * shrinkage,
            np.quantile(held_out, np.cumsum(members)[:-1] / len(labels)),
            _likeliest_cuts(held_out, labels, points, members),
            _likeliest_cuts(held_out, labels, points, np.ones(len(points))),
        ]
        scatter = max(float(np.mean((held_out - labels) ** 2)), 0.05)
        roundings = [cls(points, cuts, scatter) for cuts in candidates]
        if problem.objective == "accuracy":
            # Exact hits are a noisy guide, so among cuts that they cannot tell apart, near misses decide.
            hits = np.array([rounding.apply(held_out) == labels for rounding in roundings], dtype=float)
            losses = hits[hits.sum(axis=1).argmax()] - hits
            close = losses.mean(axis=1) <= losses.std(axis=1) / np.sqrt(len(labels))
            roundings, problem = list(compress(roundings, close)), replace(problem, objective="qwk")
        return max(roundings, key=lambda rounding: objective_score(problem, labels, rounding.apply(held_out)))

    def estimate(self, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What ``learning.estimates.estimate`` returns, for a regression's estimates."""
        shares = softmax(-((estimates[:, None] - self.points) ** 2) / (2 * self.scatter), axis=1)
        return self.apply(estimates), estimates, shares

    def apply(self, estimates: np.ndarray) -> np.ndarray:
        return self.points[np.searchsorted(self.cuts, estimates, side="right")]


def _likeliest_cuts(
    held_out: np.ndarray, labels: np.ndarray, points: np.ndarray, priors: np.ndarray
) -> np.ndarray:
    """Bayes' cuts, if estimates scatter normally about a line. With no signal, the commonest point wins."""
    centred = labels - labels.mean()
    slope = max(centred @ held_out / max(centred @ centred, 1e-9), 1e-9)
    centres = held_out.mean() + slope * (points - labels.mean())
    scatter = max(np.var(held_out - slope * centred), 1e-6)
    cuts = []
    for cut in range(1, len(points)):
        below, above = centres[:cut, None], centres[cut:]
        crossings = (below + above) / 2 + scatter * np.log(priors[:cut, None] / priors[cut:]) / (
            slope * (points[cut:] - points[:cut, None])
        )
        cuts.append(crossings.max(axis=0).min())
    return np.array(cuts)
