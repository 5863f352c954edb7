"""The difference between two groups, like with like: a regression on the group, with fixed effects."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.special import stdtrit

from callgauge.ratings.intervals import Estimate, Sampling

_ROUNDING = 1e-9
# People are their own controls unless that would more than double the variance.
_MOST_COST = 2.0


class FixedEffects:
    """Least squares on one or more groupings of the rows, each numbered from 0 without gaps."""

    def __init__(self, groupings: Sequence[np.ndarray]) -> None:
        self.groupings = list(groupings)
        starts = np.cumsum([0, *(levels.max() + 1 for levels in groupings)])
        columns = (np.column_stack(self.groupings) + starts[:-1]).ravel()
        # Columns of length 1 make the solver converge in a few steps.
        entries = 1 / np.sqrt(np.bincount(columns))[columns]
        self._design = sparse.csr_array((entries, columns, np.arange(0, len(columns) + 1, len(groupings))))
        self._normal = self._design.T.tocsr() @ self._design

    def residuals(self, values: np.ndarray) -> np.ndarray:
        """What the groupings do not explain."""
        centred = values - values.mean()
        tolerance = _ROUNDING * np.linalg.norm(centred)
        effects, _ = cg(self._normal, self._design.T @ centred, rtol=0, atol=tolerance)
        return centred - self._design @ effects


class Contrast:
    """The difference of the rows where ``side`` is true from the rest, for any values that those rows have.

    Rows are compared within their stratum, such as a task; some stratum must hold both sides. Raters and
    callers who saw both sides are compared with themselves. If they are enough, the answer rests on them
    alone, and otherwise everyone else counts as one more such person. No value enters that choice.
    """

    def __init__(
        self, side: np.ndarray, strata: np.ndarray, callers: np.ndarray, raters: np.ndarray | None = None
    ) -> None:
        self.side = side
        people = {"caller": pd.factorize(callers)[0]}
        if raters is not None and not np.array_equal(numbers := pd.factorize(raters)[0], people["caller"]):
            people = {"rater": numbers} | people
        self.controls = {"stratum": pd.factorize(strata)[0]}
        """The groupings that the difference is taken within: stratum, and perhaps rater and caller."""
        self.compared = np.ones(len(side), bool)
        """False for the rows of people who saw one side, where the answer rests on those who saw both."""
        self._pooled_except: dict[str, np.ndarray] = {}
        self._fit = FixedEffects([self.controls["stratum"]])
        self._varying = self._fit.residuals(side)
        for name in people:
            self._control_for(name, people)
        self.weights = self._varying / (self._varying @ self._varying)
        self._people = callers, people.get("rater")
        self.sampling = Sampling(self.weights, *self._people, self._fit.groupings, sloped=True)
        self.too_few = next((name for name in reversed(people) if self._lacks(name, people[name])), None)
        """``caller`` or ``rater`` if a side has only one, who cannot be told from the side itself."""

    def fit(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """The difference, and what it and the controls leave unexplained in each row."""
        adjusted = self._fit.residuals(values)
        difference = float(self.weights @ adjusted)
        return difference, adjusted - difference * self._varying

    def estimate(self, values: np.ndarray, step: float = 0.0) -> Estimate:
        """The difference with its error. ``step`` is as in ``Sampling.estimate``."""
        difference, residuals = self.fit(values)
        if self.too_few:
            return Estimate(difference)
        return self.sampling.estimate(difference, residuals, step=step)

    def slope(self, values: np.ndarray, predictor: np.ndarray) -> Estimate:
        """How far ``values`` rise with one more of ``predictor``, the side and the controls held equal."""
        varying, unexplained = self.fit(predictor)[1], self.fit(values)[1]
        if varying @ varying <= _ROUNDING * (predictor @ predictor):
            return Estimate(np.nan)
        weights = varying / (varying @ varying)
        slope = float(weights @ unexplained)
        sampling = Sampling(weights, *self._people, self._fit.groupings, sloped=True)
        return sampling.estimate(slope, unexplained - slope * varying)

    def caller_levels(self, callers: np.ndarray) -> list[np.ndarray]:
        """How it would group other rows of these ``callers``: one way, or none if they are no controls."""
        if "caller" not in self.controls:
            return []
        if (apart := self._pooled_except.get("caller")) is None:
            return [callers]
        return [np.where(np.isin(callers, self._people[0][apart]), callers, -1)]

    def _control_for(self, name: str, people: dict[str, np.ndarray]) -> None:
        levels = people[name]
        on_side = np.bincount(levels, self.side)
        saw_both = (on_side > 0) & (on_side < np.bincount(levels))
        if not saw_both.any():
            return
        choices = [pd.factorize(np.where(saw_both[levels], levels, -1))[0]]
        if not saw_both.all():
            choices.insert(0, levels)
        allowed = _MOST_COST * _likely_variance(self._varying, people)
        for choice in choices:
            fit = FixedEffects([*self._fit.groupings, choice])
            varying = fit.residuals(self.side)
            if _likely_variance(varying, people) <= allowed:
                self._fit, self._varying, self.controls[name] = fit, varying, choice
                if choice is levels:
                    self.compared &= saw_both[levels]
                elif not saw_both.all():
                    self._pooled_except[name] = saw_both[levels]
                return

    def _lacks(self, name: str, levels: np.ndarray) -> bool:
        counted = abs(self.weights) > _ROUNDING**0.5 * abs(self.weights).max()
        sides = [levels[counted & (self.side == which)] for which in (True, False)]
        alone = any(not len(people) or not np.ptp(people) for people in sides)
        # One rater who heard both sides is a fair judge, though no sample.
        return alone and not (name == "rater" and name in self.controls)


def _likely_variance(varying: np.ndarray, people: dict[str, np.ndarray]) -> float:
    """The difference's variance, if each kind of person mattered as much as the noise of one row.

    It is widened as Student's t would widen the interval, so that a few callers do not pass for enough.
    """
    information = varying @ varying
    if information < _ROUNDING:
        return np.inf
    by_people = sum((np.bincount(levels, varying) ** 2).sum() for levels in people.values())
    shares = np.bincount(people["caller"], varying**2) / information
    return (information + by_people) * (stdtrit(max(1 / (shares @ shares) - 1, 1), 0.975) / information) ** 2
