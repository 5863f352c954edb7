"""One group of calls against another, for the Compare page. Measures are read as they are stored."""

from typing import NamedTuple

import pandas as pd

from callgauge.decisions.comparison import difference_table
from callgauge.decisions.differences import Pairs
from callgauge.decisions.explaining import Explanation, explain_between
from callgauge.decisions.groups import Grouping, group_calls
from callgauge.decisions.outcomes import AS_STORED, Outcome, Work, measure_outcomes, rating_outcomes
from callgauge.home import Home
from callgauge.study.filters import EVERY_CALL, Filters


class Sides(NamedTuple):
    by: str
    """A column of calls."""
    baseline: str
    candidate: str

    def grouping(self, home: Home, study: str | None, filters: Filters) -> Grouping:
        return group_calls(home, self.by, study, filters).between(self.baseline, self.candidate)


def group_sizes(
    home: Home, by: str, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> dict[str, int]:
    """The groups that the filters leave, in order, each with its number of calls."""
    grouping = group_calls(home, by, study, filters)
    sizes = grouping.groups[grouping.selection.chosen].value_counts()
    return {str(name): int(size) for name, size in sizes.items() if size}


def rating_gaps(
    home: Home, sides: Sides, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> pd.DataFrame:
    """The rubrics' rows of ``compare``, as if the study held only these two groups."""
    grouping = sides.grouping(home, study, filters)
    return _gaps(grouping, list(rating_outcomes(grouping.selection)), sides)


def measure_gaps(
    home: Home,
    sides: Sides,
    work: Work = AS_STORED,
    *,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
) -> pd.DataFrame:
    """The same for the measures."""
    grouping = sides.grouping(home, study, filters)
    return _gaps(grouping, list(measure_outcomes(grouping, work)), sides)


def explain_gap(
    home: Home,
    sides: Sides,
    rubric: str | None,
    role: str | None,
    label: str | None,
    work: Work = AS_STORED,
    *,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
) -> Explanation:
    """What ``explain`` gives."""
    grouping = sides.grouping(home, study, filters)
    return explain_between(grouping, sides.baseline, sides.candidate, rubric, role, label, work)


def leading_gap(gaps: pd.DataFrame) -> int:
    """The position of the row of ``rating_gaps`` to open with, which its outcome has no say in.

    It is the first rubric that has an interval, scales before labels, by the role that gave most ratings.
    """
    table = gaps.reset_index(drop=True)
    ranks = pd.DataFrame(
        {
            "unsure": table["low"].isna(),
            "labels": table["label"].notna(),
            "rubric": pd.factorize(table["rubric"])[0],
            "few": -table[["n", "n_against"]].min(axis=1),
        }
    )
    return int(ranks.sort_values(list(ranks), kind="stable").index[0])


def _gaps(grouping: Grouping, outcomes: list[Outcome], sides: Sides) -> pd.DataFrame:
    return difference_table(Pairs(grouping, sides.baseline, sides.candidate).differences(outcomes))
