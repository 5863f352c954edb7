"""A study's chosen calls, in groups by one of their columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from callgauge.home import Home
from callgauge.ratings.snapshot import Selection, select_ratings
from callgauge.study.columns import call_column, column_key
from callgauge.study.filters import Filters, refuse_unknown
from callgauge_workers.errors import CallgaugeError

_MOST_GROUPS_FOR_ALL_PAIRS = 8
_MOST_GROUPS = 1000


@dataclass(frozen=True)
class Grouping:
    selection: Selection
    filters: Filters
    by: str
    groups: pd.Categorical
    """Each call's group."""

    @property
    def study(self) -> str:
        return self.selection.snapshot.study.name

    @property
    def callers(self) -> np.ndarray:
        return self.selection.snapshot.callers

    @property
    def within(self) -> str:
        """What must be alike for calls to be compared: their task, or between tasks, their version."""
        return "system_version" if self.by == "task" else "task"

    @property
    def strata(self) -> np.ndarray:
        """That, as a number for each call. Calls that have none are alike."""
        return self.selection.snapshot.groups[self.within].codes.astype(int) + 1

    def check(self, *names: str) -> None:
        """Refuse a group that does not exist, or that the filters leave empty."""
        kind = self.by.replace("_", " ")
        refuse_unknown(kind, names, list(self.groups.categories))
        for name in names:
            if not (self.selection.chosen & (self.groups == name)).any():
                raise CallgaugeError(f"The filters leave no call of the {kind} {name!r}.")

    def rows(self, calls: np.ndarray) -> dict[str, np.ndarray]:
        """For each group that is among ``calls``, in order, where it is."""
        numbers = self.groups.codes[calls]
        order = np.argsort(numbers, kind="stable")
        starts = np.searchsorted(numbers[order], np.arange(len(self.groups.categories)))
        # The first piece holds the calls that are in no group.
        pieces = zip(self.groups.categories, np.split(order, starts)[1:], strict=True)
        return {name: rows for name, rows in pieces if len(rows)}


def group_calls(home: Home, by: str | None, study: str | None, filters: Filters) -> Grouping:
    """With no column, all calls are one group, whose name is empty."""
    with home.reading() as connection:
        selection = select_ratings(home, connection, study, filters)
        snapshot = selection.snapshot
        if by is None:
            everything = pd.Categorical.from_codes(np.zeros(len(snapshot.call_ids), int), [""])
            return Grouping(selection, filters, "", everything)
        if (key := column_key(by)) in snapshot.groups:
            return Grouping(selection, filters, key, snapshot.groups[key])
        groups = call_column(connection, snapshot.study.id, by).reindex(snapshot.call_ids).array
    if (count := len(set(groups.codes[selection.chosen]) - {-1})) > _MOST_GROUPS:
        raise CallgaugeError(
            f"The column {by} has {count:,} different values, and at most {_MOST_GROUPS:,} groups can be "
            "compared. Add a column to calls.csv that puts them in a few bands."
        )
    return Grouping(selection, filters, by, groups)


def pairs_of(names: Sequence[str], against: str | None) -> list[tuple[str, str]]:
    """Each ``(against, group)``: with that one if given, else all pairs, or if they are many, neighbours."""
    if against is not None:
        return [(against, name) for name in names if name != against and against in names]
    return list(combinations(names, 2) if len(names) <= _MOST_GROUPS_FOR_ALL_PAIRS else pairwise(names))
