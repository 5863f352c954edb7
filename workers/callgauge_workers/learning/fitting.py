"""Fit any learner on training rows, and apply it to others."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import has_fit_parameter

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learning.contract import Learner, Problem
from callgauge_workers.learning.estimates import balancing_weights, estimate
from callgauge_workers.learning.folds import inner_splits
from callgauge_workers.learning.preparation import Preparation
from callgauge_workers.learning.rounding import Rounding, objective_score
from callgauge_workers.learning.threads import one_quiet_thread


class Estimates(NamedTuple):
    predicted: np.ndarray
    """A class code for each row."""
    expected: np.ndarray
    """The expected value on a scale; NaN for unordered labels."""


@dataclass(frozen=True)
class Fitted:
    problem: Problem
    preparation: Preparation | None
    """None for a learner that prepares each stream itself."""
    estimator: Any
    details: dict[str, Any] = field(default_factory=dict)
    """What was chosen inside the training rows, fit for JSON."""
    vote_weights: np.ndarray | None = None
    rounding: Rounding | None = None

    @property
    def takes_missing_streams(self) -> bool:
        return self.preparation is None

    def predict(self, features: np.ndarray) -> Estimates:
        return self.assess(features)[0]

    def assess(self, features: np.ndarray) -> tuple[Estimates, np.ndarray]:
        """Also return scores: rows by ``problem.classes``, which sum to 1 but are not calibrated."""
        scores = np.zeros((len(features), len(self.problem.classes)))
        if not len(features):
            return Estimates(np.empty(0, dtype=int), np.empty(0)), scores
        with one_quiet_thread():
            prepared = self.preparation.apply(features) if self.preparation else features
            predicted, expected, shares = estimate(self.estimator, prepared)
        seen = self.estimator.classes_
        if self.vote_weights is not None:
            predicted = seen[np.argmax(shares * self.vote_weights, axis=1)]
        if self.rounding:
            predicted = self.rounding.apply(expected)
        scores[:, np.searchsorted(self.problem.classes, seen)] = shares
        expected = expected.astype(float) if self.problem.ordered else np.full(len(features), np.nan)
        return Estimates(predicted.astype(int), expected), scores


class _Rows(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    means: np.ndarray
    groups: np.ndarray

    def take(self, rows: np.ndarray) -> "_Rows":
        return _Rows(*(column[rows] for column in self))


def fit(
    learner: Learner,
    problem: Problem,
    features: np.ndarray,
    labels: np.ndarray,
    *,
    means: np.ndarray,
    groups: np.ndarray,
) -> Fitted:
    """``labels`` and ``groups`` are integer codes; ``means`` are the raters' means, or the labels."""
    if learner.needs_order and not problem.ordered:
        raise CallgaugeError("This learner needs a rubric with a scale. Choose another learner for labels.")
    rows = _Rows(features, labels, means, groups)
    searched = problem.tune and bool(learner.grid)
    rounded = (
        problem.objective == "qwk" and problem.ordered and not _pursues_objective(learner.build(problem))
    )
    with one_quiet_thread():
        if not (searched or rounded) or not np.ptp(labels):
            return _fit_once(learner, problem, rows, {})
        splits = inner_splits(labels, groups, problem.seed)
        # Placing the cuts takes only a sample of held-out estimates, which one fold gives.
        splits = splits if searched else splits[:1]
        trials = [
            _try(learner, problem, rows, parameters, splits, rounded)
            for parameters in ParameterGrid(dict(learner.grid) if searched else {})
        ]
        _, parameters, rounding = max(trials, key=lambda trial: trial[0])
        return replace(_fit_once(learner, problem, rows, parameters), rounding=rounding)


def _pursues_objective(estimator: Any) -> bool:
    return has_fit_parameter(estimator, "groups")


def _try(
    learner: Learner,
    problem: Problem,
    rows: _Rows,
    parameters: dict[str, Any],
    splits: list[tuple[np.ndarray, np.ndarray]],
    rounded: bool,
) -> tuple[float, dict[str, Any], Rounding | None]:
    by_fold = [
        _fit_once(learner, problem, rows.take(training), parameters).predict(rows.features[rest])
        for training, rest in splits
    ]
    predicted, expected = (np.concatenate(parts) for parts in zip(*by_fold, strict=True))
    true = rows.labels[np.concatenate([rest for _, rest in splits])]
    rounding = Rounding.fit(problem, expected, true) if rounded else None
    score = objective_score(problem, true, rounding.apply(expected) if rounding else predicted)
    return score, parameters, rounding


def _fit_once(learner: Learner, problem: Problem, rows: _Rows, parameters: dict[str, Any]) -> Fitted:
    features, labels = rows.features, rows.labels
    preparation, narrowed = None, problem
    if not learner.takes_missing_streams:
        scale = learner.scaled if problem.scale is None else problem.scale
        preparation = Preparation.fit(features, labels, scale=scale, max_columns=learner.max_columns)
        features = preparation.apply(features)
        narrowed = replace(problem, streams=_streams_left(problem, preparation.columns))
    if not (features.shape[1] and np.ptp(labels)):
        return Fitted(problem, preparation, DummyClassifier().fit(features, labels))

    estimator = learner.build(narrowed)
    if parameters:
        estimator.set_params(**parameters)
    extras, vote_weights = {}, None
    if _pursues_objective(estimator):
        extras = {"means": rows.means, "groups": rows.groups}
    elif problem.objective == "harmonic_mean":
        class_weights, row_weights = balancing_weights(labels)
        if learner.votes or not has_fit_parameter(estimator, "sample_weight"):
            vote_weights = class_weights
        else:
            extras = {"sample_weight": row_weights}
    estimator.fit(features, labels, **extras)
    details = parameters | getattr(estimator, "details_", {})
    return Fitted(problem, preparation, estimator, details, vote_weights)


def _streams_left(problem: Problem, kept: np.ndarray) -> tuple[tuple[str, int], ...]:
    return tuple(
        (name, int(np.count_nonzero((columns.start <= kept) & (kept < columns.stop))))
        for name, columns in problem.stream_columns.items()
    )
