"""The tasks in order on one rubric or measure."""

from typing import NamedTuple

import pandas as pd

from callgauge.decisions.differences import Pair
from callgauge.decisions.groups import group_calls
from callgauge.decisions.outcomes import AS_STORED, choose_outcome, measure_outcomes
from callgauge.home import Home
from callgauge.ratings.intervals import estimate_mean
from callgauge.results.significance import SIGNIFICANCE
from callgauge.study.filters import EVERY_CALL, Filters


class Ranking(NamedTuple):
    tasks: pd.DataFrame
    """Each ``task`` with its ``n`` and its raw ``mean``, between ``low`` and ``high``."""
    is_clear: bool
    """Whether the first is clearly beyond the second, like with like, allowing for the number of tasks."""


def rank_tasks(
    home: Home,
    *,
    rubric: str | None = None,
    role: str | None = None,
    label: str | None = None,
    measure: str | None = None,
    highest_first: bool = False,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
) -> Ranking:
    """On a rubric, or on a stored ``measure``."""
    grouping = group_calls(home, "task", study, filters)
    if measure is None:
        outcome = choose_outcome(grouping, rubric, role, label)
    else:
        outcome = next(each for each in measure_outcomes(grouping, AS_STORED) if each.measure == measure)
    sign = -1 if highest_first else 1
    rows, found = grouping.rows(outcome.calls), []
    for task, at in rows.items():
        own = outcome.only(at)
        mean = estimate_mean(own.values, grouping.callers[own.calls], outcome.bounds, own.raters)
        found.append((task, len(at), mean.value, *mean.interval()))
    table = pd.DataFrame(found, columns=["task", "n", "mean", "low", "high"])
    table = table.sort_values("mean", ascending=sign > 0, kind="stable", ignore_index=True)
    if len(table) < 2:
        return Ranking(table, False)
    gap = Pair(grouping, outcome, rows, *table["task"][:2]).difference(outcome).estimate
    return Ranking(table, bool(sign * gap.value > 0 and gap.p_value() < SIGNIFICANCE / (len(table) - 1)))
