"""Regressions on blocks of columns, weighted by how well they predict held-out groups.

On a scale they predict the raters' mean; otherwise, each label against the rest.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.optimize import nnls
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.estimates import balancing_weights
from callgauge_workers.learning.preparation import Preparation
from callgauge_workers.learning.regressions import KernelRidge, LinearRidge, Trees
from callgauge_workers.learning.ridge_path import small_folds
from callgauge_workers.learning.rounding import Rounding

_MIN_ROWS = 3
_MIN_ROWS_TO_WEIGH = 20
# With fewer rows, trees add next to nothing, and take most of the time.
_MIN_TREE_ROWS = 500
_MAX_TREE_COLUMNS = 512
_SHARE_WORTH_A_LINE = 0.2
# Turns regressions on labels into rough probabilities.
_SHARPNESS = 6.0

Regression = LinearRidge | KernelRidge | Trees
_KINDS = {LinearRidge: "ridge", KernelRidge: "kernel ridge", Trees: "trees"}


@dataclass(frozen=True)
class Member:
    name: str
    columns: slice
    preparation: Preparation
    regression: Regression
    trained_on: np.ndarray
    """Which training rows had its stream."""

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.regression.predict(self.preparation.apply(features[:, self.columns]))


def _has_stream(features: np.ndarray, columns: slice) -> np.ndarray:
    return np.isfinite(features[:, columns]).any(axis=1)


class Stack(ClassifierMixin, BaseEstimator):
    """A linear ridge for each of ``blocks``. With ``kernels``, also a kernel ridge and, if narrow, trees."""

    blend_penalty = 0.0

    def __init__(
        self, problem: Problem, blocks: Mapping[str, slice], kernels: bool = False, blend_penalty: float = 0.0
    ) -> None:
        self.problem = problem
        self.blocks = blocks
        self.kernels = kernels
        self.blend_penalty = blend_penalty

    def fit(self, features: np.ndarray, labels: np.ndarray, *, means: np.ndarray, groups: np.ndarray) -> Self:
        self.classes_ = np.unique(labels)
        targets = means[:, None] if self.problem.ordered else labels[:, None] == self.classes_
        self.average_ = targets.mean(axis=0, dtype=float)
        self.targets_ = targets - self.average_
        members = [each for name in self.blocks for each in self._fit_members(name, features, labels, groups)]
        self._set_members(members)
        if waiting := [
            each for each in members if self._defers_line(each.name, each.trained_on, each.preparation)
        ]:
            shares = self._describe(self._blend(self.held_out_)[1])["stream_weights"]
            earned = (each for each in waiting if shares[each.name] >= _SHARE_WORTH_A_LINE)
            self._set_members([*members, *(self._with_line(each, features, groups) for each in earned)])

        blended, weights = self._blend(self.held_out_)
        if self.problem.ordered:
            self.rounding_ = Rounding.fit(self.problem, blended[:, 0], labels)
        balanced = self.problem.objective == "harmonic_mean"
        self.class_weights_ = balancing_weights(labels)[0] if balanced else np.ones(len(self.classes_))
        self.details_ = self._describe(weights)
        return self

    def estimate(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        predictions = np.full((len(features), *self.held_out_.shape[1:]), np.nan)
        for index, member in enumerate(self.members_):
            present = _has_stream(features, member.columns)
            predictions[present, index] = member.predict(features)[present]
        blended = self._blend(predictions)[0]
        if self.problem.ordered:
            return self.rounding_.estimate(blended[:, 0])
        shares = softmax(_SHARPNESS * blended, axis=1)
        return self.classes_[(blended * self.class_weights_).argmax(axis=1)], shares @ self.classes_, shares

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.estimate(features)[0]

    def _fit_members(
        self, name: str, features: np.ndarray, labels: np.ndarray, groups: np.ndarray
    ) -> list[Member]:
        columns = self.blocks[name]
        present = _has_stream(features, columns)
        if present.sum() < _MIN_ROWS:
            return []
        block = features[present, columns]
        one_unit = name in self.problem.one_unit
        scale = not one_unit if self.problem.scale is None else self.problem.scale
        preparation = Preparation.fit(block, labels[present], scale=scale)
        if not len(preparation.columns):
            return []
        block = preparation.apply(block)
        folds = small_folds(groups[present])
        targets = self.targets_[present]
        # Over the axes of one space, a line adds only noise to the kernel's fit.
        has_line = not (one_unit and self.kernels) and not self._defers_line(name, present, preparation)
        regressions: list[Regression] = [LinearRidge.fit(block, targets, folds)] if has_line else []
        if self.kernels:
            regressions.append(KernelRidge.fit(block, targets, folds))
        if (
            self.kernels
            and not one_unit
            and len(block) >= _MIN_TREE_ROWS
            and block.shape[1] <= _MAX_TREE_COLUMNS
        ):
            trees = Trees.fit(block, targets, folds, self.problem.seed, regressions[-1].held_out)
            regressions += [trees] if trees else []
        return [Member(name, columns, preparation, regression, present) for regression in regressions]

    def _defers_line(self, name: str, present: np.ndarray, preparation: Preparation) -> bool:
        """A line over many rows and columns is the slowest member, so its stream must first earn it."""
        is_large = min(present.sum(), len(preparation.columns)) > _MAX_TREE_COLUMNS
        return bool(self.kernels and is_large and name not in self.problem.one_unit)

    def _with_line(self, member: Member, features: np.ndarray, groups: np.ndarray) -> Member:
        rows = member.trained_on
        block = member.preparation.apply(features[rows, member.columns])
        line = LinearRidge.fit(block, self.targets_[rows], small_folds(groups[rows]))
        return replace(member, regression=line)

    def _set_members(self, members: list[Member]) -> None:
        self.members_ = members
        self.held_out_ = np.full((len(self.targets_), len(members), self.targets_.shape[1]), np.nan)
        for index, member in enumerate(members):
            self.held_out_[member.trained_on, index] = member.regression.held_out

    def _blend(self, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Blend rows by members by targets. Also return each member's weight, averaged over the rows."""
        blended = np.tile(self.average_, (len(predictions), 1))
        used = np.zeros(len(self.members_))
        patterns, pattern_of_row = np.unique(np.isfinite(predictions[:, :, 0]), axis=0, return_inverse=True)
        for index, available in enumerate(patterns):
            if available.any():
                rows, weights = pattern_of_row == index, self._weights(available)
                blended[rows] += np.einsum("rmt,m->rt", predictions[rows][:, available], weights)
                used[available] += weights * rows.mean()
        if self.problem.ordered:
            np.clip(blended, self.problem.classes[0], self.problem.classes[-1], out=blended)
        return blended, used

    def _weights(self, available: np.ndarray) -> np.ndarray:
        """Weights for just these members, so that a weaker stream steps in when a better one is missing."""
        held_out = self.held_out_[:, available]
        complete = np.isfinite(held_out[:, :, 0]).all(axis=1)
        if complete.sum() < _MIN_ROWS_TO_WEIGH:
            return np.full(available.sum(), 1 / available.sum())
        by_member = held_out[complete].transpose(0, 2, 1).reshape(-1, available.sum())
        # The penalty shares the weight among members that are nearly as good, where noise would pick one.
        penalty = np.sqrt(self.blend_penalty * complete.sum() * self.targets_.var()) * np.eye(available.sum())
        wanted = np.append(self.targets_[complete].ravel(), np.zeros(len(penalty)))
        return nnls(np.vstack([by_member, penalty]), wanted)[0]

    def _describe(self, weights: np.ndarray) -> dict[str, Any]:
        # A heavily penalised member predicts faintly, so its weight counts only together with its spread.
        influence = weights * [member.regression.held_out.std(axis=0).mean() for member in self.members_]
        shares = influence / (influence.sum() or 1)
        streams = dict.fromkeys(self.blocks, 0.0)
        chosen = []
        for member, share in zip(self.members_, shares.tolist(), strict=True):
            streams[member.name] += share
            if share:
                kind = _KINDS[type(member.regression)]
                chosen.append({"stream": member.name, "learner": kind, "weight": share})
        return {"stream_weights": streams, "chosen": chosen} if len(streams) > 1 or self.kernels else {}
