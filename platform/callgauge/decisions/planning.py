"""How large a study must be to show a difference, judged by how noisy the present one is."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil, isfinite

import numpy as np
import pandas as pd
from scipy.special import nctdtr, stdtrit

from callgauge.decisions.differences import Pair
from callgauge.decisions.groups import Grouping, group_calls, pairs_of
from callgauge.decisions.outcomes import Outcome, choose_outcome
from callgauge.home import Home
from callgauge.ratings.contrasts import FixedEffects
from callgauge.ratings.intervals import Estimate, Sampling
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge_workers.errors import CallgaugeError

_FEWEST_CALLS, _MOST_CALLS = 3, 10**9
_RATINGS_TO_KNOW_A_RATER = 10


@dataclass(frozen=True)
class Plan:
    """The size of a study of two versions. Counts are of both together, unless they say otherwise."""

    rubric: str
    role: str
    label: str | None
    difference: float
    power: float
    """The chance that ``compare`` calls a true difference of that size clear."""
    calls_per_version: int
    ratings_per_version: int
    calls: int
    ratings: int
    callers: int
    raters: int
    same_callers: bool
    """Whether callers try both versions, as in the present study."""
    same_raters: bool
    based_on: int
    """The ratings that the noise was judged from."""


@dataclass(frozen=True)
class Noise:
    """How a difference varies in a study like one that was made."""

    per_call: float
    """The variance that each call of a version brings to that version's mean."""
    per_rater: float
    freedom_per_call: float
    ratings_per_call: float
    callers_per_call: float
    raters: float
    calls: float
    """Of each version, on average."""
    freedom: float
    """How well the noise is known."""

    @classmethod
    def of(
        cls, estimate: Estimate, sampling: Sampling, sides: list[np.ndarray], raters: np.ndarray
    ) -> "Noise":
        """From a difference, or from one mean. ``sides`` has the call of each rating, for each side."""
        calls = np.array([len(pd.unique(side)) for side in sides])
        people = len(pd.unique(raters))
        return cls(
            (estimate.error**2 - estimate.from_raters) / (1 / calls).sum(),
            # One mean's raters differ in harshness, which drops out once they hear both versions.
            estimate.from_raters * people * (len(sides) > 1),
            sampling.callers.freedom / calls.sum(),
            len(raters) / calls.sum(),
            len(sampling.callers.names) / calls.sum(),
            people,
            calls.mean(),
            estimate.freedom,
        )

    def raters_for(self, calls: int) -> int:
        """They grow with the calls, or faster if they would otherwise add more noise than the calls do.

        A few raters cannot show that they agree about versions, so their number is never simply kept.
        """
        alike = ceil(self.raters * max(calls / self.calls, 1)) if self.raters > 1 else 1
        balanced = 2 * ceil(self.per_rater * calls / (4 * self.per_call))
        return min(max(alike, balanced), ceil(2 * calls * self.ratings_per_call))

    def power(self, difference: float, calls: int) -> float:
        """With that many calls of each version."""
        raters = self.raters_for(calls)
        parts = np.array([2 * self.per_call / calls, self.per_rater / raters])
        freedoms = np.maximum([2 * calls * self.freedom_per_call - 1, raters - 2], 1)
        freedom = parts.sum() ** 2 / (parts**2 / freedoms).sum()
        # This allows for the pilot's having shown too little noise, or too much.
        chance = nctdtr(self.freedom, stdtrit(freedom, 0.975), abs(difference) / np.sqrt(parts.sum()))
        # SciPy gives NaN in the far tails.
        return float(np.nan_to_num(chance, nan=stdtrit(freedom, 0.975) ** 2 * parts.sum() < difference**2))

    def calls_for(self, difference: float, power: float) -> int:
        sizes = range(_MOST_CALLS)
        return bisect_left(sizes, power, _FEWEST_CALLS, key=lambda calls: self.power(difference, calls))


def plan(
    home: Home,
    *,
    difference: float,
    rubric: str | None = None,
    power: float = 0.8,
    role: str | None = None,
    label: str | None = None,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
) -> Plan:
    """Estimate how many calls and ratings it takes to see a difference between two versions.

    The new study is assumed to be like this one: as many calls per caller and ratings per call, and people
    shared between versions in the same way. If this one has a single version, each version gets new callers
    and all the raters.

    Args:
        difference: The true difference that you want to detect.
        rubric: As in ``gate``, like ``role`` and ``label``.
        power: The chance that the difference comes out clear.
        home, study, filters: See ``help(callgauge)``.

    Returns:
        The calls, ratings, callers and raters needed.

    Example:
        >>> plan(home, difference=0.5).calls > plan(home, difference=1).calls
        True
    """
    if not 0.05 < power < 1:
        raise CallgaugeError(f"The power is a chance between 0.05 and 1, such as 0.8, and not {power}.")
    grouping = group_calls(home, "system_version", study, filters)
    outcome = choose_outcome(grouping, rubric, role, label)
    if outcome.bounds is None:
        raise CallgaugeError(
            f"A plan needs a pilot, and these calls have no such ratings of {outcome.rubric}."
        )
    span = outcome.bounds[1] - outcome.bounds[0]
    if not isfinite(difference) or not 0 < abs(difference) <= span:
        unit = "a share, such as 0.1" if outcome.label else "in points of the scale"
        raise CallgaugeError(f"The difference is {unit}: above 0 and at most {span}, not {difference:g}.")
    noises, within = _noise_between_versions(grouping, outcome)
    if not noises:
        noises, within = [_noise_of_one_mean(grouping, outcome)], {"rater"}
    noise = Noise(*np.mean([list(vars(each).values()) for each in noises], axis=0))
    calls = noise.calls_for(difference, power)
    if calls == _MOST_CALLS:
        raise CallgaugeError(f"A difference of {difference:g} would take over a billion calls to show.")
    ratings, callers = ceil(calls * noise.ratings_per_call), ceil(2 * calls * noise.callers_per_call)
    rate_own_calls = outcome.role == "caller"
    return Plan(
        str(outcome.rubric),
        str(outcome.role),
        outcome.label,
        difference,
        noise.power(difference, calls),
        calls_per_version=calls,
        ratings_per_version=ratings,
        calls=2 * calls,
        ratings=2 * ratings,
        callers=callers,
        raters=callers if rate_own_calls else noise.raters_for(calls),
        same_callers="caller" in within,
        same_raters=("caller" if rate_own_calls else "rater") in within,
        based_on=len(outcome.values),
    )


def _noise_between_versions(grouping: Grouping, outcome: Outcome) -> tuple[list[Noise], set[str]]:
    """That of each pair of versions with enough calls to tell, and what any of them held equal."""
    assert outcome.raters is not None
    rows = grouping.rows(outcome.calls)
    largest = max(map(len, rows.values()), default=0)
    noises, within = [], set[str]()
    for other, group in pairs_of([name for name in rows if len(rows[name]) >= largest / 5], None):
        pair = Pair(grouping, outcome, rows, other, group)
        found = pair.difference(outcome)
        if pair.contrast and isfinite(found.estimate.error):
            sides = [pair.calls[pair.contrast.side], pair.calls[~pair.contrast.side]]
            noises.append(Noise.of(found.estimate, pair.contrast.sampling, sides, outcome.raters[pair.rows]))
            within.update(found.within)
    return noises, within


def _noise_of_one_mean(grouping: Grouping, outcome: Outcome) -> Noise:
    assert outcome.raters is not None
    versions = grouping.groups.codes[outcome.calls].astype(int)
    fitted = [pd.factorize(grouping.strata[outcome.calls] * (versions.max() + 2) + versions)[0]]
    raters, people = pd.factorize(outcome.raters)
    if outcome.role != "caller" and len(raters) >= _RATINGS_TO_KNOW_A_RATER * len(people):
        fitted.append(raters)
    sampling = Sampling(np.full(len(raters), 1 / len(raters)), grouping.callers[outcome.calls], None, fitted)
    estimate = sampling.estimate(0, FixedEffects(fitted).residuals(outcome.values), step=outcome.step)
    if not isfinite(estimate.error):
        raise CallgaugeError(
            f"A plan needs a pilot with ratings of {outcome.rubric} on several callers' calls."
        )
    return Noise.of(estimate, sampling, [outcome.calls], raters)
