"""A study's chosen calls, in groups by one of their columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.studies import calls
from callgauge.home import Home
from callgauge.ratings.snapshot import Selection, select_ratings
from callgauge.study.columns import call_column, column_key
from callgauge.study.filters import Filters, refuse_unknown
from callgauge_workers.errors import CallgaugeError

_MOST_GROUPS_FOR_ALL_PAIRS = 8
_MOST_GROUPS = 1000


@dataclass(frozen=True)
class Grouping:
    home: Home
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

    @cached_property
    def call_names(self) -> pd.Index:
        """Each call's ``call_id``."""
        snapshot = self.selection.snapshot
        query = sa.select(calls.c.id, calls.c.name).where(calls.c.study_id == snapshot.study.id)
        with self.home.reading() as connection:
            return pd.Index(
                read_columns(connection, query).set_index("id")["name"].reindex(snapshot.call_ids)
            )

    def between(self, baseline: str, candidate: str) -> "Grouping":
        """The calls of those two groups alone."""
        if baseline == candidate:
            raise CallgaugeError(f"The baseline and the candidate are both {baseline!r}. Name two groups.")
        self.check(baseline, candidate)
        chosen = self.selection.chosen & self.groups.isin([baseline, candidate])
        field = {"system_version": "system_versions", "task": "tasks", "batch": "batches"}.get(self.by)
        narrowed: dict[str, Any] = {field: (baseline, candidate)} if field else {}
        filters = replace(self.filters, **narrowed)
        return replace(self, selection=replace(self.selection, chosen=chosen), filters=filters)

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
            return Grouping(home, selection, filters, "", everything)
        if (key := column_key(by)) in snapshot.groups:
            return Grouping(home, selection, filters, key, snapshot.groups[key])
        groups = call_column(connection, snapshot.study.id, by).reindex(snapshot.call_ids).array
    if (count := len(set(groups.codes[selection.chosen]) - {-1})) > _MOST_GROUPS:
        raise CallgaugeError(
            f"The column {by} has {count:,} different values, and at most {_MOST_GROUPS:,} groups can be "
            "compared. Add a column to calls.csv that puts them in a few bands."
        )
    return Grouping(home, selection, filters, by, groups)


def pairs_of(names: Sequence[str], against: str | None) -> list[tuple[str, str]]:
    """Each ``(against, group)``: with that one if given, else all pairs, or if they are many, neighbours."""
    if against is not None:
        return [(against, name) for name in names if name != against and against in names]
    return list(combinations(names, 2) if len(names) <= _MOST_GROUPS_FOR_ALL_PAIRS else pairwise(names))
