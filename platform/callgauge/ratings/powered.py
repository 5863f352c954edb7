"""Prediction-powered inference: a difference in ratings, sharpened by predictions for the unrated calls.

The rated calls of each side were, by chance, a little better or worse than all its calls. Predictions show by
how much, and the difference is corrected by that, times the weight that makes it most precise (Angelopoulos,
Duchi and Zrnic 2023). The correction averages 0 however poor or biased the predictions are.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from callgauge.ratings.contrasts import Contrast, FixedEffects
from callgauge.ratings.intervals import Estimate, Sampling

_FEWEST_RATED = 10
_ROUNDING = 1e-18
_STEPS = 100
# The square of Student's t at 95% exceeds the normal's by about this share, over the degrees of freedom.
_COST_OF_T = 2.4
_RISK_OF_FALSE_DOUBT = 0.01


@dataclass(frozen=True)
class AllCalls:
    """Both sides' calls, rated or not. Each array has an entry for each call."""

    side: np.ndarray
    strata: np.ndarray
    callers: np.ndarray
    predictions: np.ndarray
    """NaN where there is none. No call's may have been fitted on its caller's ratings."""


@dataclass(frozen=True)
class PoweredEstimate(Estimate):
    worth: float = 1.0
    """How many times the ratings would give as narrow an interval without predictions.

    They would be of these same calls, by these same raters. It holds on average over random draws.
    """


def estimate_powered(
    contrast: Contrast, values: np.ndarray, rated: np.ndarray, calls: AllCalls, step: float = 0.0
) -> PoweredEstimate | None:
    """The contrast's difference in ``values``, or None if too few calls have predictions to help.

    ``rated`` has the position in ``calls`` of each value's call.
    """
    known = np.isfinite(calls.predictions)
    weights = np.bincount(rated, contrast.weights, len(known))[known]
    is_rated = np.bincount(rated, minlength=len(known))[known] > 0
    side, strata, callers = calls.side[known], calls.strata[known], calls.callers[known]
    if is_rated.all() or np.bincount(side[is_rated], minlength=2).min() < _FEWEST_RATED:
        return None
    # Rated calls stand for those of their own task and side, and of their caller if callers are controls.
    own = contrast.caller_levels(callers)
    alike = [2 * strata + side, *own]
    among_all, among_rated = _fit(alike), _fit([levels[is_rated] for levels in alike])
    surprises = among_all.residuals(calls.predictions[known])
    # Evened out, since how many ratings a call got may depend on the call.
    of_all = weights - among_all.residuals(weights)
    of_rated = weights[is_rated] - among_rated.residuals(weights[is_rated])
    correction = -of_rated @ surprises[is_rated]

    as_ratings = _fit([levels[is_rated] for levels in (strata, side, *own)])
    left_over = as_ratings.residuals(surprises[is_rated])
    difference, residuals = contrast.fit(values)
    # The weight is tuned call by call, since a few busy callers would decide it otherwise.
    by_call = of_all * surprises
    by_call[is_rated] -= of_rated * left_over
    if (spread := by_call @ by_call) < _ROUNDING:
        return None
    of_ratings = np.bincount(rated, contrast.weights * residuals, len(known))
    weight = -of_ratings[known] @ by_call / spread
    pulls = Sampling(of_all, callers, None, among_all.groupings).pulls(surprises)
    sampled = Sampling(of_rated, callers[is_rated], None, as_ratings.groupings).pulls(left_over)
    further = weight * pulls.sub(sampled, fill_value=0)
    found = contrast.sampling.estimate(
        difference + weight * correction, residuals, step=step, further=further
    )
    # Tuning on the same ratings both flatters the error and adds to it, each by one call's share.
    share = (of_rated**4).sum() / (of_rated @ of_rated) ** 2
    of_tuning = 2 * share * found.error**2
    # Rating more of these calls shrinks only what each adds by itself, not what callers and raters add.
    # It also adds degrees of freedom, which predictions do not.
    before = of_ratings @ of_ratings + _COST_OF_T * share * found.error**2
    after = before - weight**2 * spread + of_tuning
    worth = _times_the_ratings(before / after if after > _ROUNDING else 1, contrast, rated, calls)
    error = float(np.sqrt(found.error**2 + of_tuning))
    return PoweredEstimate(found.value, error, found.freedom, from_raters=found.from_raters, worth=worth)


def _times_the_ratings(precision: float, contrast: Contrast, rated: np.ndarray, calls: AllCalls) -> float:
    """How many times the rated calls it takes for that many times the ``precision``: at most all calls.

    A caller who is their own control spends one rated call on that, so the later ones tell more.
    """
    own = contrast.caller_levels(calls.callers)
    if not own:
        return float(min(precision, len(calls.side) / len(np.unique(rated))))
    sizes, callers = np.unique(np.unique(own[0], return_counts=True)[1], return_counts=True)
    now = len(np.unique(rated)) / len(calls.side)
    shares = np.geomspace(now / 2, 1, _STEPS)
    telling = shares * len(calls.side) - (1 - (1 - shares[:, None]) ** sizes) @ callers
    return float(np.interp(precision * np.interp(now, shares, telling), telling, shares) / now)


def looks_random(rated: np.ndarray, calls: AllCalls, facts: list[np.ndarray]) -> bool:
    """Whether each side's rated calls resemble its others, task by task, in predictions and in ``facts``."""
    is_rated = np.bincount(rated, minlength=len(calls.side)) > 0
    p_values = [p for fact in (calls.predictions, *facts) for p in _p_values(is_rated, calls, fact)]
    return not any(p_value < _RISK_OF_FALSE_DOUBT / len(p_values) for p_value in p_values)


def _p_values(is_rated: np.ndarray, calls: AllCalls, fact: np.ndarray) -> Iterator[float]:
    for side in (calls.side, ~calls.side):
        kept = side & np.isfinite(fact)
        if np.bincount(is_rated[kept], minlength=2).min() < _FEWEST_RATED:
            continue
        # Ranks, since a few very long calls would otherwise decide.
        fit = _fit([calls.strata[kept]])
        varying, ranks = fit.residuals(is_rated[kept]), fit.residuals(pd.Series(fact[kept]).rank().to_numpy())
        if (information := varying @ varying) > 1:
            gap = varying @ ranks / information
            sampling = Sampling(varying / information, calls.callers[kept], None, fit.groupings, sloped=True)
            yield sampling.estimate(gap, ranks - gap * varying).p_value()


def _fit(groupings: list[np.ndarray]) -> FixedEffects:
    return FixedEffects([pd.factorize(levels)[0] for levels in groupings])
