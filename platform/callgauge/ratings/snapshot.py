"""A study's calls and ratings as arrays, which every statistic starts from.

They are read once for each revision of the study, and kept in memory only: no file holds a second copy.
"""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.studies import batches, calls
from callgauge.home import Home
from callgauge.ratings.stored_ratings import StoredRatings, catch_up, read_ratings
from callgauge.study.counted import excluded_raters
from callgauge.study.filters import FilterChoices, Filters, kept_choices
from callgauge.study.people import call_groups, load_people
from callgauge.study.studies import ROLES, Rubric, Study, find_study

GROUPINGS = ("task", "system_version", "batch")
# A prime, since hash tables fill unevenly with multiples of a round number.
_MOST_RATERS = 2**31 - 19


@dataclass(frozen=True)
class Panel:
    """One role's ratings on one rubric, in order of arrival. Calls and raters are snapshot positions."""

    rubric: Rubric
    role: str
    calls: np.ndarray
    items: np.ndarray
    """What was rated: a call's position, or for a turn, a number after the last call's."""
    raters: np.ndarray
    codes: np.ndarray
    counted: np.ndarray

    def __len__(self) -> int:
        return len(self.codes)

    def only(self, kept: np.ndarray) -> "Panel":
        if kept.all():
            return self
        columns = ("calls", "items", "raters", "codes", "counted")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    def pairs(self) -> pd.Index:
        """A number for each pair of item and rater."""
        return pd.Index(self.items * _MOST_RATERS + self.raters)

    def without_repeats(self) -> "Panel":
        """Each rater's first rating of each item."""
        return self.only(~self.pairs().duplicated())


@dataclass(frozen=True)
class Snapshot:
    study: Study
    call_ids: pd.Index
    groups: dict[str, pd.Categorical]
    """Each call's group, for each of ``GROUPINGS``."""
    callers: np.ndarray
    """Each call's number in ``call_groups``: calls of one caller, or with one recording, share it."""
    raters: pd.Index
    panels: list[Panel]
    """With the ratings of rejected assignments and of excluded raters, which judging a rater needs."""

    def calls_of_raters(self, panels: Iterable[Panel]) -> np.ndarray:
        """How many different calls each rater rated in these panels."""
        pairs = [np.zeros(0, int), *(panel.calls * _MOST_RATERS + panel.raters for panel in panels)]
        return np.bincount(pd.unique(np.concatenate(pairs)) % _MOST_RATERS, minlength=len(self.raters))


@dataclass(frozen=True)
class Selection:
    snapshot: Snapshot
    chosen: np.ndarray
    """Whether each call passes the filters."""

    @property
    def call_ids(self) -> pd.Index:
        return self.snapshot.call_ids[self.chosen]

    def panels(self) -> Iterator[Panel]:
        """The ratings that count, of the chosen calls. No panel is empty."""
        return filter(
            len, (each.only(each.counted & self.chosen[each.calls]) for each in self.snapshot.panels)
        )


_latest: WeakKeyDictionary[Home, tuple[Snapshot, StoredRatings]] = WeakKeyDictionary()
_reading = threading.Lock()


def select_ratings(home: Home, connection: sa.Connection, study: str | None, filters: Filters) -> Selection:
    found = find_study(connection, study)
    filters.check_among(known := kept_choices(home, connection, found))
    with _reading:
        snapshot, stored = _latest.get(home, (None, StoredRatings({}, set())))
        if snapshot is None or snapshot.study != found:
            if snapshot is None or replace(snapshot.study, revision=found.revision) != found:
                stored = read_ratings(connection, found)
                snapshot = _read_calls(connection, found, known, stored)
            else:
                stored = catch_up(connection, found, stored)
            snapshot = _with_panels(connection, replace(snapshot, study=found), stored)
            _latest[home] = snapshot, stored
    if not (conditions := filters.conditions()):
        return Selection(snapshot, np.ones(len(snapshot.call_ids), bool))
    passing = read_columns(connection, sa.select(calls.c.id).where(calls.c.study_id == found.id, *conditions))
    return Selection(snapshot, snapshot.call_ids.isin(passing["id"]))


def _read_calls(
    connection: sa.Connection, study: Study, known: FilterChoices, stored: StoredRatings
) -> Snapshot:
    """With no panels yet."""
    of_call = (
        calls.c.id,
        calls.c.task,
        calls.c.system_version,
        batches.c.name.label("batch"),
    )
    described = read_columns(
        connection, sa.select(*of_call).outerjoin(batches).where(calls.c.study_id == study.id)
    )
    call_ids = pd.Index(described["id"])
    orders = zip(GROUPINGS, (known.tasks, known.system_versions, known.batches), strict=True)
    groups = {name: pd.Categorical(described[name], pd.Index(order, dtype="str")) for name, order in orders}
    people = load_people(connection, study.id, accepted=stored.accepted_of_callers())
    callers = call_groups(connection, study.id, people).reindex(call_ids).to_numpy()
    return Snapshot(study, call_ids, groups, callers, pd.Index([]), [])


def _with_panels(connection: sa.Connection, snapshot: Snapshot, stored: StoredRatings) -> Snapshot:
    study, call_ids = snapshot.study, snapshot.call_ids
    # In one order, however they were read, since it decides the raters' numbers.
    frames = {
        panel: stored.frames[panel] for panel in product(study.rubrics, ROLES) if panel in stored.frames
    }
    numbers, raters = pd.factorize(
        pd.concat([pd.Series(dtype="str"), *(rows["rater"] for rows in frames.values())])
    )
    trusted = ~raters.isin(list(connection.scalars(excluded_raters(study.id))))
    panels = []
    for (rubric, role), rows in frames.items():
        rater, numbers = np.split(numbers, [len(rows)])
        call = item = call_ids.get_indexer(rows["call_id"])
        if "start" in rows:
            span = rows.groupby(["call_id", "speaker", "start", "end", "turn"], dropna=False).ngroup()
            item = np.where(rows["start"].isna() & rows["turn"].isna(), call, len(call_ids) + span)
        counted = rows["accepted"].to_numpy() & trusted[rater]
        panels.append(Panel(rubric, role, call, item, rater, rows["code"].to_numpy(), counted))
    return replace(snapshot, raters=raters, panels=panels)
