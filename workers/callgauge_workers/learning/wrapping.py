"""Makes a learner of any scikit-learn classifier or regressor."""

import hashlib
import textwrap
import uuid
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import cloudpickle
import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier, is_clusterer, is_outlier_detector
from sklearn.pipeline import Pipeline

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learning.contract import Learner, Problem
from callgauge_workers.learning.estimates import estimate
from callgauge_workers.learning.folds import inner_splits
from callgauge_workers.learning.rounding import Rounding

_LONGEST_NAME = 60


class WrappedClassifier(BaseEstimator):
    """Learns the labels.

    It is given them as 0, 1, 2 and so on, which some libraries insist on. An estimator whose parameters name
    classes, as in ``class_weight={5: 10}``, is given the rubric's own codes.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, features: np.ndarray, labels: np.ndarray) -> Self:
        self.classes_, positions = np.unique(labels, return_inverse=True)
        given = labels if _names_classes(self.estimator.get_params()) else positions
        self.given_classes_ = np.unique(given)
        self.estimator_ = _fit(self.estimator, features, given)
        return self

    def estimate(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        positions = np.searchsorted(self.given_classes_, np.ravel(self.estimator_.predict(features)))
        if hasattr(self.estimator_, "predict_proba") or hasattr(self.estimator_, "decision_function"):
            shares = estimate(self.estimator_, features)[2]
        else:
            shares = np.eye(len(self.classes_))[positions]
        return self.classes_[positions], shares @ self.classes_, shares


class WrappedRegressor(BaseEstimator):
    """Learns the raters' mean. Estimates on inner folds decide how it is rounded to the scale's points."""

    def __init__(self, estimator: Any, problem: Problem) -> None:
        self.estimator = estimator
        self.problem = problem

    def fit(self, features: np.ndarray, labels: np.ndarray, *, means: np.ndarray, groups: np.ndarray) -> Self:
        held_out = np.empty(len(labels))
        for training, rest in inner_splits(labels, groups, self.problem.seed):
            inner = _fit(self.estimator, features[training], means[training])
            held_out[rest] = np.ravel(inner.predict(features[rest]))
        self.rounding_ = Rounding.fit(self.problem, held_out, labels)
        self.classes_ = self.rounding_.points
        self.estimator_ = _fit(self.estimator, features, means)
        return self

    def estimate(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        predicted, expected, shares = self.rounding_.estimate(np.ravel(self.estimator_.predict(features)))
        return predicted, expected.clip(self.problem.classes[0], self.problem.classes[-1]), shares


def as_learner(estimator: Any) -> tuple[str, Learner]:
    """A name for the estimator, such as ``Ridge(alpha=3) #5d41f0``, and a learner that fits copies of it."""
    predicts = isinstance(estimator, BaseEstimator) and hasattr(estimator, "predict")
    if not predicts or is_clusterer(estimator) or is_outlier_detector(estimator):
        raise CallgaugeError(
            f"{estimator!r} is no learner. Give a name such as 'ridge', or a scikit-learn classifier or "
            "regressor such as Ridge()."
        )
    unfitted = clone(estimator)
    classifies = is_classifier(unfitted) or hasattr(unfitted, "predict_proba")
    code = hashlib.sha256(cloudpickle.dumps(unfitted)).hexdigest()[:6]
    # Its class may have been edited since an earlier run, so no finished cell is ever reused for it.
    learner = Learner(uuid.uuid4().int, partial(_build, unfitted, classifies), needs_order=not classifies)
    return f"{_name(unfitted)} #{code}", learner


def _name(estimator: Any) -> str:
    if isinstance(estimator, Pipeline):
        return f"Pipeline to {_name(estimator[-1])}"
    shown = textwrap.shorten(repr(estimator), _LONGEST_NAME, placeholder=" ...)")
    return shown if "(" in shown else type(estimator).__name__


def _fit(estimator: Any, features: np.ndarray, targets: np.ndarray) -> Any:
    # Runs skip these checks for speed, but a user's parameters may be wrong, and their steps may make NaNs.
    with config_context(assume_finite=False, skip_parameter_validation=False):
        return clone(estimator).fit(features, targets)


def _names_classes(parameters: Any) -> bool:
    """Whether any of the parameters, or of a search's grids among them, can refer to a class."""
    if isinstance(parameters, list):
        return any(map(_names_classes, parameters))
    return isinstance(parameters, Mapping) and any(
        (str(name).endswith(("class_weight", "constant")) and value is not None) or _names_classes(value)
        for name, value in parameters.items()
    )


def _build(estimator: Any, classifies: bool, problem: Problem) -> WrappedClassifier | WrappedRegressor:
    unseeded = (
        name
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    )
    seeded = clone(estimator).set_params(**dict.fromkeys(unseeded, problem.seed))
    return WrappedClassifier(seeded) if classifies else WrappedRegressor(seeded, problem)
