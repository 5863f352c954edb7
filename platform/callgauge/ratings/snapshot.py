"""A study's calls and ratings as arrays, which every statistic starts from.

They are read once for each revision of the study, and kept in memory only: no file holds a second copy.
"""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import compress, product
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.frames import chunks, read_frame
from callgauge.db.tables.collecting import sessions
from callgauge.db.tables.ratings import assignments, ratings
from callgauge.db.tables.studies import batches, calls
from callgauge.home import Home
from callgauge.study.counted import excluded_raters
from callgauge.study.filters import Filters, read_choices
from callgauge.study.ordering import natural_order
from callgauge.study.people import call_groups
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

    def panels(self) -> Iterator[Panel]:
        """The ratings that count, of the chosen calls. No panel is empty."""
        return filter(
            len, (each.only(each.counted & self.chosen[each.calls]) for each in self.snapshot.panels)
        )


_Frames = dict[tuple[Rubric, str], pd.DataFrame]
_latest: WeakKeyDictionary[Home, tuple[Snapshot, _Frames]] = WeakKeyDictionary()
_reading = threading.Lock()


def select_ratings(home: Home, connection: sa.Connection, study: str | None, filters: Filters) -> Selection:
    found = find_study(connection, study)
    filters.check(connection, found.id)
    with _reading:
        snapshot, frames = _latest.get(home, (None, {}))
        if snapshot is None or snapshot.study != found:
            if snapshot is None or replace(snapshot.study, revision=found.revision) != found:
                snapshot, frames = _read_calls(connection, found), _read_ratings(connection, found, ROLES)
            else:
                # Only the rating page has been at work, so all that it cannot write is kept.
                roles = _roles_on_the_rating_page(connection, found)
                frames = {panel: rows for panel, rows in frames.items() if panel[1] not in roles}
                frames |= _read_ratings(connection, found, roles)
            snapshot = _with_panels(connection, replace(snapshot, study=found), frames)
            _latest[home] = snapshot, frames
    if not (conditions := filters.conditions()):
        return Selection(snapshot, np.ones(len(snapshot.call_ids), bool))
    passing = read_columns(connection, sa.select(calls.c.id).where(calls.c.study_id == found.id, *conditions))
    return Selection(snapshot, snapshot.call_ids.isin(passing["id"]))


def _read_calls(connection: sa.Connection, study: Study) -> Snapshot:
    """With no ratings yet."""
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
    known = read_choices(connection, study.id)
    orders = zip(GROUPINGS, (known.tasks, known.system_versions, known.batches), strict=True)
    groups = {name: pd.Categorical(described[name], pd.Index(order, dtype="str")) for name, order in orders}
    callers = call_groups(connection, study.id).reindex(call_ids).to_numpy()
    return Snapshot(study, call_ids, groups, callers, pd.Index([]), [])


def _roles_on_the_rating_page(connection: sa.Connection, study: Study) -> set[str]:
    """A caller's survey is not among them: it tells who made a call, so everything is read again."""
    of_experts = sa.select(sessions.c.collection_id.is_(None)).where(sessions.c.study_id == study.id)
    return {"expert" if each else "crowd" for each in connection.scalars(of_experts.distinct())}


def _with_panels(connection: sa.Connection, snapshot: Snapshot, frames: _Frames) -> Snapshot:
    study, call_ids = snapshot.study, snapshot.call_ids
    # In one order, however they were read, since it decides the raters' numbers.
    frames = {panel: frames[panel] for panel in product(study.rubrics, ROLES) if panel in frames}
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


def _read_ratings(connection: sa.Connection, study: Study, roles: Iterable[str]) -> _Frames:
    """Each query is one stretch of the covering index, which leaves nothing to work out row by row."""
    of_panel = sa.select(ratings.c.id, ratings.c.call_id, ratings.c.code, ratings.c.rater).where(
        ratings.c.rubric_id == sa.bindparam("rubric"),
        ratings.c.role == sa.bindparam("role"),
        ratings.c.code.is_not(None),
    )
    of_calls = of_panel.where(ratings.c.start.is_(None), ratings.c.turn.is_(None))
    # A turn that has times is known by those, whatever number its file gave it.
    number = sa.case((ratings.c.start.is_(None), ratings.c.turn)).label("turn")
    of_parts = of_panel.add_columns(*ratings.c["speaker", "start", "end"], number)
    of_turns = of_parts.where(ratings.c.start.is_not(None))
    of_untimed_turns = of_parts.where(ratings.c.start.is_(None), ratings.c.turn.is_not(None))
    stretches = [
        (reason is None, of_level.where(ratings.c.excluded == reason))
        for of_level, reason in product((of_calls, of_turns, of_untimed_turns), (None, "rejected"))
    ]
    which_exist = sa.select(*(query.exists() for _, query in stretches))
    frames = {}
    for rubric, role in product(study.rubrics, roles):
        panel = {"rubric": rubric.id, "role": role}
        if pieces := [
            read_columns(connection, query.params(panel)).assign(accepted=accepted)
            for accepted, query in compress(stretches, connection.execute(which_exist, panel).one())
        ]:
            rows = pd.concat(pieces, ignore_index=True).sort_values("id", kind="stable")
            frames[rubric, role] = _repeats_in_order(connection, rows)
    return frames


def _repeats_in_order(connection: sa.Connection, rows: pd.DataFrame) -> pd.DataFrame:
    """A rater's ratings of one item go by when they were submitted, and not by when they were ingested."""
    shared = np.flatnonzero(rows["call_id"].duplicated(keep=False))
    repeated = shared[
        rows.iloc[shared].duplicated(rows.columns.difference(["id", "code", "accepted"]), keep=False)
    ]
    if not len(repeated):
        return rows
    names = batches.c.name.label("batch"), assignments.c.name
    query = sa.select(ratings.c.id, ratings.c.repeat, assignments.c.submitted_at, *names)
    query = query.select_from(ratings.join(assignments).join(batches))
    given = rows[["id", "code"]].iloc[repeated].set_axis(repeated)
    pieces = (
        read_frame(connection, query.where(ratings.c.id.in_(ids))) for ids in chunks(given["id"].tolist())
    )
    given = given.join(pd.concat(pieces).set_index("id"), on="id")
    for column in ("batch", "name"):
        known = sorted(given[column].dropna().unique(), key=lambda name: (natural_order(name), name))
        given[column] = pd.Categorical(given[column], known)
    order = np.arange(len(rows))
    order[repeated] = given.sort_values(["submitted_at", "batch", "name", "repeat", "code"]).index
    return rows.iloc[order]
