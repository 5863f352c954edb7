"""How far the roles differ, on the calls that both rated."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from callgauge.decisions.differences import Difference, Note
from callgauge.decisions.groups import pairs_of
from callgauge.decisions.outcomes import Outcome
from callgauge.ratings.intervals import Sampling


def compare_roles(
    outcomes: list[Outcome], callers: np.ndarray, against: str | None
) -> Iterator[tuple[Outcome, Difference]]:
    """Each call counts once, with the mean of each role's ratings of it."""
    asked: dict[tuple[str | None, str | None], dict[str, Outcome]] = {}
    for outcome in outcomes:
        asked.setdefault((outcome.rubric, outcome.label), {})[str(outcome.role)] = outcome
    for by_role in asked.values():
        # Reversed, so that differences read "caller less expert": positive when callers flatter.
        for other, role in pairs_of(list(reversed(by_role)), against):
            if found := _difference(by_role[role], by_role[other], callers):
                yield replace(by_role[role], role=None), found


def _difference(this: Outcome, other: Outcome, callers: np.ndarray) -> Difference | None:
    assert this.raters is not None and other.raters is not None
    given = np.array([np.bincount(each.calls, minlength=len(callers)) for each in (this, other)])
    both = given.min(axis=0) > 0
    if not (n := int(both.sum())):
        return None
    calls = np.r_[this.calls, other.calls]
    kept = both[calls]
    side = np.repeat([0, 1], [len(this.calls), len(other.calls)])[kept]
    calls, values = calls[kept], np.r_[this.values, other.values][kept]
    shares = 1 / (n * given[side, calls])
    means = np.bincount(side, shares * values)
    sampling = Sampling(
        shares * (1 - 2 * side), callers[calls], np.r_[this.raters, other.raters][kept], [side]
    )
    estimate = sampling.estimate(means[0] - means[1], values - means[side], step=this.step)
    people = len(sampling.callers.names)
    notes = (Note.TOO_FEW_CALLERS,) * bool(np.isnan(estimate.error))
    return Difference(
        str(this.role),
        str(other.role),
        n,
        n,
        people,
        people,
        means[0],
        means[1],
        estimate.as_difference_within(this.bounds),
        2 * n,
        ("call",),
        notes,
    )
