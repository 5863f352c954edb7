"""Estimates and their intervals, for ratings, measures and models' scores alike.

Callers and raters are samples; calls and ratings are not. Variances are cluster-robust in both ways (Cameron,
Gelbach and Miller 2011), with each cluster corrected for its leverage and Satterthwaite's degrees of freedom,
in the manner of Bell and McCaffrey (2002). Nothing is resampled. statsmodels has neither correction, which
five raters need.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from callgauge.ratings.grouped import ratio

Bounds = tuple[float, float]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    """A value with its standard ``error``, which is NaN where the data cannot give one."""

    value: float
    error: float = np.nan
    freedom: float = np.nan
    """The degrees of freedom of Student's t."""
    bounds: Bounds | None = None
    """The range of possible values. Near its ends the interval is lopsided, as Wilson's is."""
    from_raters: float = 0.0
    """The part of the variance that only more raters would shrink."""
    limit: float = np.inf
    """The largest size that is possible, at which the interval is cut."""

    def as_difference_within(self, bounds: Bounds | None) -> "Estimate":
        """For a difference of two means that each lie within ``bounds``, which cannot exceed their span."""
        if bounds is None:
            return self
        span = bounds[1] - bounds[0]
        return replace(self, value=float(np.clip(self.value, -span, span)), limit=span)

    def interval(self, confidence: float = 0.95) -> tuple[float, float]:
        critical = stdtrit(self.freedom, (1 + confidence) / 2)
        if self.bounds is None or np.isnan(self.error):
            reach = critical * self.error
            return np.maximum(self.value - reach, -self.limit), np.minimum(self.value + reach, self.limit)
        bottom, span = self.bounds[0], self.bounds[1] - self.bounds[0]
        share = np.clip((self.value - bottom) / span, 0, 1)
        spread = share * (1 - share)
        # Where nothing varies, each caller counts as one trial, which errs on the wide side.
        varies = min(self.error / span, spread) > _ROUNDING
        pull = critical**2 / (spread * (span / self.error) ** 2 if varies else self.freedom + 1)
        centre, reach = share + pull / 2, np.sqrt(pull * spread + pull**2 / 4)
        low, high = bottom + span * np.clip(np.array([centre - reach, centre + reach]) / (1 + pull), 0, 1)
        return float(low), float(high)

    @property
    def low(self) -> float:
        return self.interval()[0]

    @property
    def high(self) -> float:
        return self.interval()[1]

    def p_above(self, null: float = 0.0) -> float:
        """The one-sided p-value for "the truth is above ``null``"."""
        return float(stdtr(self.freedom, (null - self.value) / np.maximum(self.error, _ROUNDING)))

    def p_value(self, null: float = 0.0) -> float:
        """The two-sided p-value for "the truth is not ``null``"."""
        return float(2 * stdtr(self.freedom, -abs(null - self.value) / np.maximum(self.error, _ROUNDING)))


def estimate_mean(
    values: np.ndarray,
    callers: np.ndarray,
    bounds: Bounds | None = None,
    raters: np.ndarray | None = None,
    step: float = 0.0,
) -> Estimate:
    """The mean of ``values``. ``callers`` and ``raters`` number the people behind each; see ``Sampling``."""
    mean = float(values.mean())
    return Sampling.of_mean(callers, raters).estimate(mean, values - mean, bounds=bounds, step=step)


def estimate_statistic(
    statistic: Callable[[np.ndarray], np.ndarray],
    sums: np.ndarray,
    sizes: np.ndarray,
    bounds: Bounds | None = None,
) -> Estimate:
    """A smooth function of sums, such as a correlation, with the error from leaving out each caller in turn.

    ``sums`` is shaped ``(callers, k)``, and ``statistic`` turns ``(m, k)`` totals into ``(m,)`` values.
    ``sizes`` counts each caller's rows.
    """
    total = sums.sum(axis=0, keepdims=True)
    value = float(statistic(total)[0])
    if len(sums) < 2:
        return Estimate(value)
    shares = sizes / sizes.sum()
    variance = (1 - shares) @ (statistic(total - sums) - value) ** 2
    return Estimate(value, float(np.sqrt(variance)), max(1 / (shares @ shares) - 1, 1), bounds)


class Sampling:
    """How a weighted sum of rows would vary with other callers and other raters.

    ``callers`` and ``raters`` number the people behind each row. The residuals given to ``estimate`` are what
    a fit left over, which understates the noise: ``fitted`` numbers the rows by each grouping whose means
    were taken out, and ``sloped`` says that their slope on ``weights`` was too.
    """

    def __init__(
        self,
        weights: np.ndarray,
        callers: np.ndarray,
        raters: np.ndarray | None,
        fitted: Sequence[np.ndarray],
        sloped: bool = False,
    ) -> None:
        self.weights = weights
        self.callers = _Clusters(callers, weights, fitted, sloped)
        self._raters = None
        if raters is not None:
            by_rater = _Clusters(raters, weights, fitted, sloped, shared_effect=True)
            by_both = _Clusters(_pair(self.callers.codes, by_rater.codes), weights, fitted, sloped)
            # Raters who each heard one caller, as callers do who rate their own calls, add nothing.
            if len(by_both.names) > len(by_rater.names) and np.isfinite(by_rater.freedom):
                self._raters = by_rater, by_both

    @classmethod
    def of_mean(cls, callers: np.ndarray, raters: np.ndarray | None = None) -> "Sampling":
        return cls(np.full(len(callers), 1 / len(callers)), callers, raters, [np.zeros(len(callers), int)])

    def pulls(self, residuals: np.ndarray) -> pd.Series:
        """How far each caller moves the estimate. The squares add up to the callers' variance."""
        return pd.Series(self.callers.pulls(self.weights * residuals), self.callers.names)

    def estimate(
        self,
        value: float,
        residuals: np.ndarray,
        *,
        bounds: Bounds | None = None,
        step: float = 0.0,
        further: pd.Series | None = None,
    ) -> Estimate:
        """``value`` with its error.

        ``step`` is the least by which two values can differ: a few equal answers do not prove that the next
        will be the same. ``further`` are the ``pulls`` of another sum that is part of ``value``.
        """
        if np.isnan(self.callers.freedom):
            return Estimate(value)
        weighted = self.weights * residuals
        of_callers = self.callers.variance(weighted)
        of_raters, doubt = self._added_by_raters(weighted, of_callers)
        if further is not None:
            of_callers = (self.pulls(residuals).add(further, fill_value=0) ** 2).sum()
        squares = self.weights**2
        of_callers = max(of_callers, 2 * step**2 * (squares @ squares) / squares.sum())
        variance = of_callers + of_raters
        doubt += of_callers**2 / self.callers.freedom
        freedom = max(variance**2 / doubt, 1) if doubt else self.callers.freedom
        return Estimate(
            value, float(np.sqrt(variance)), min(freedom, self.callers.freedom), bounds, of_raters
        )

    def _added_by_raters(self, weighted: np.ndarray, of_callers: float) -> tuple[float, float]:
        """The variance that the choice of raters adds, and its term in Satterthwaite's formula."""
        if self._raters is None:
            return 0.0, 0.0
        by_rater, by_both = self._raters
        whole = by_rater.variance(weighted)
        # What all raters heard alike in a caller is fitted away, and so is not in their totals.
        counted_twice = (by_both.variance(weighted) - by_rater.leverage * of_callers) / (
            1 - by_rater.leverage
        )
        added = max(whole - max(counted_twice, 0), 0)
        # The doubt about the raters sets in with their share, so that raters who are alike cost little.
        return added, min(2 * added, whole) * whole / by_rater.freedom


class _Clusters:
    """The rows of a weighted sum, by who they came from."""

    def __init__(
        self,
        people: np.ndarray,
        weights: np.ndarray,
        fitted: Sequence[np.ndarray],
        sloped: bool,
        shared_effect: bool = False,
    ) -> None:
        self.codes, self.names = pd.factorize(people)
        squares = np.bincount(self.codes, weights**2)
        # How much of each cluster's own noise the fit took up. Every grouping holds the overall mean.
        taken = sum(self._explained(weights, levels) for levels in fitted)
        taken -= (len(fitted) - 1) * np.bincount(self.codes, weights) ** 2 / len(weights)
        leverages = np.nan_to_num(ratio(taken, squares)) + sloped * squares / squares.sum()
        telling = (leverages < 1 - _ROUNDING) & (squares > _ROUNDING * squares.max())
        self._scales = telling / np.sqrt(np.where(telling, 1 - leverages, 1))
        self.leverage = self.freedom = np.nan
        if telling.any():
            sizes = (np.bincount(self.codes, abs(weights)) ** 2 if shared_effect else squares) * telling
            shares = sizes / sizes.sum()
            self.leverage = shares @ leverages
            # A few people who gave most of the rows leave fewer degrees than their number suggests.
            self.freedom = max((1 - self.leverage) / (shares @ shares), 1)

    def _explained(self, weights: np.ndarray, levels: np.ndarray) -> np.ndarray:
        cells, pairs = pd.factorize(_pair(levels, self.codes))
        level, cluster = np.divmod(pairs, len(self.names))
        return np.bincount(cluster, np.bincount(cells, weights) ** 2 / np.bincount(levels)[level])

    def pulls(self, weighted: np.ndarray) -> np.ndarray:
        return np.bincount(self.codes, weighted) * self._scales

    def variance(self, weighted: np.ndarray) -> float:
        pulls = self.pulls(weighted)
        return float(pulls @ pulls)


def _pair(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.astype(np.int64) * (second.max() + 1) + second
