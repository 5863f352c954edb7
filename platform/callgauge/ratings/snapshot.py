"""A study's calls and ratings as arrays, which every statistic starts from.

They are read once for each revision of the study, and kept in memory only: no file holds a second copy.
"""

import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import batches, calls
from callgauge.filters import Filters
from callgauge.home import Home
from callgauge.ratings.counted import counts
from callgauge.studies import ROLES, Rubric, Study, find_study

GROUPINGS = ("task", "system_version", "batch")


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

    def without_repeats(self) -> "Panel":
        """Each rater's first rating of each item."""
        pairs = self.items * (self.raters.max(initial=0) + 1) + self.raters
        return self.only(~pd.Index(pairs).duplicated())


@dataclass(frozen=True)
class Snapshot:
    study: Study
    call_ids: pd.Index
    groups: dict[str, pd.Categorical]
    """Each call's group, for each of ``GROUPINGS``."""
    callers: np.ndarray
    """Each call's caller, as a number. A call whose caller is unknown has one to itself."""
    raters: pd.Index
    panels: list[Panel]
    """With the ratings of rejected assignments and of excluded raters, which judging a rater needs."""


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


_latest: WeakKeyDictionary[Home, Snapshot] = WeakKeyDictionary()
_reading = threading.Lock()


def select_ratings(home: Home, connection: sa.Connection, study: str | None, filters: Filters) -> Selection:
    found = find_study(connection, study)
    with _reading:
        if home not in _latest or _latest[home].study != found:
            _latest[home] = _read_snapshot(connection, found)
        snapshot = _latest[home]
    if not (conditions := filters.conditions()):
        return Selection(snapshot, np.ones(len(snapshot.call_ids), bool))
    passing = read_columns(connection, sa.select(calls.c.id).where(calls.c.study_id == found.id, *conditions))
    return Selection(snapshot, snapshot.call_ids.isin(passing["id"]))


def natural_order(name: str) -> list[str | tuple[int, str]]:
    """A sort key that puts v2 before v10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(part.lstrip("0")), part.lstrip("0")) if at % 2 else part for at, part in enumerate(parts)]


def _read_snapshot(connection: sa.Connection, study: Study) -> Snapshot:
    described = read_columns(
        connection,
        sa.select(
            calls.c.id, calls.c.caller, calls.c.task, calls.c.system_version, batches.c.name.label("batch")
        )
        .select_from(calls.outerjoin(batches))
        .where(calls.c.study_id == study.id),
    )
    call_ids = pd.Index(described["id"])
    raters, panels = _read_panels(connection, study, call_ids) if study.rubrics else (pd.Index([]), [])
    groups = {name: _in_natural_order(described[name]) for name in GROUPINGS}
    return Snapshot(
        study, call_ids, groups, _number_callers(described["caller"], raters, panels), raters, panels
    )


def _in_natural_order(names: pd.Series) -> pd.Categorical:
    groups = pd.Categorical(names)
    return groups.reorder_categories(sorted(groups.categories, key=natural_order))


def _number_callers(named: pd.Series, raters: pd.Index, panels: list[Panel]) -> np.ndarray:
    # Whoever rated a call as its caller is its caller, even if no table of calls says so.
    self_rater = np.full(len(named), -1)
    for panel in panels:
        if panel.role == "caller":
            self_rater[panel.calls] = panel.raters
    numbers, known = pd.factorize(named.fillna(pd.Series(raters.array.take(self_rater, allow_fill=True))))
    unknown = numbers < 0
    return np.where(unknown, len(known) + unknown.cumsum() - 1, numbers)


def _read_panels(connection: sa.Connection, study: Study, call_ids: pd.Index) -> tuple[pd.Index, list[Panel]]:
    rubrics = {rubric.id: rubric for rubric in study.rubrics}
    wanted = (
        ratings.c.rubric_id.in_(rubrics),
        ratings.c.code.is_not(None),
        sa.or_(ratings.c.excluded.is_(None), ratings.c.excluded == "rejected"),
    )
    # The time goes by the number of columns read, so the small fields travel as the digits of one number.
    codes = [code for rubric in study.rubrics for code in rubric.classes]
    fields = [
        (ratings.c.rubric_id - min(rubrics), max(rubrics) - min(rubrics) + 1),
        (sa.case({role: at for at, role in enumerate(ROLES)}, value=ratings.c.role), len(ROLES)),
        (ratings.c.code - min(codes), max(codes) - min(codes) + 1),
        (sa.case((counts(study.id), 1), else_=0), 2),
        (sa.case((ratings.c.start.is_(None), 0), else_=1), 2),
    ]
    packed: sa.ColumnElement[int] = sa.cast(ratings.c.call_id, sa.BigInteger)
    for field, size in fields:
        packed = packed * size + field
    rows = read_columns(
        connection, sa.select(ratings.c.id, packed.label("packed"), ratings.c.rater).where(*wanted)
    )
    if not rows["id"].is_monotonic_increasing:
        rows = rows.sort_values("id")
    rater, raters = pd.factorize(rows["rater"])
    rest, digits = rows["packed"].to_numpy(), []
    for _, size in reversed(fields):
        rest, digit = np.divmod(rest, size)
        digits.append(digit)
    of_turn, counted, code, role, rubric = digits
    call = item = call_ids.get_indexer(rest)
    if of_turn.any():
        item = call.copy()
        item[of_turn == 1] = len(call_ids) + _number_turns(connection, *wanted)

    columns = (call, item, rater, code + min(codes), counted == 1)
    panel = rubric * len(ROLES) + role
    return raters, [
        Panel(
            rubrics[min(rubrics) + number // len(ROLES)],
            ROLES[number % len(ROLES)],
            *(c[at] for c in columns),
        )
        for number in np.flatnonzero(np.bincount(panel))
        for at in [np.flatnonzero(panel == number)]
    ]


def _number_turns(connection: sa.Connection, *wanted: sa.ColumnElement[bool]) -> np.ndarray:
    """The span that each rating of a turn is about, in order of arrival."""
    span = (ratings.c.call_id, ratings.c.speaker, ratings.c.start, ratings.c.end)
    rows = read_columns(
        connection, sa.select(ratings.c.id, *span).where(*wanted, ratings.c.start.is_not(None))
    )
    spans = rows.sort_values("id").groupby([column.name for column in span], dropna=False, sort=False)
    return spans.ngroup().to_numpy()
