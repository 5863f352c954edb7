"""Which of a study's calls an answer is about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from weakref import WeakKeyDictionary

import sqlalchemy as sa

from callgauge.db.tables.studies import batches, calls
from callgauge.home import Home
from callgauge.study.ordering import by_first_call, natural_order
from callgauge.study.studies import Study
from callgauge_workers.errors import CallgaugeError

_MOST_NAMED = 40
_OF_BATCHES = " Filters choose calls, and a call that several batches rate belongs to one of them alone."


def _day(name: str, given: object) -> date | None:
    if isinstance(given, datetime):
        return (given.astimezone(UTC) if given.tzinfo else given).date()
    if isinstance(given, date | None):
        return given
    try:
        return date.fromisoformat(str(given))
    except ValueError:
        raise CallgaugeError(f"{name} must be a day such as '2025-03-01', not {given!r}.") from None


@dataclass(frozen=True)
class Filters:
    """Chooses calls. A call must match every field that is given.

    Args:
        tasks: One task, or several.
        batches: One batch, or several.
        system_versions: One version, or several.
        since: The first day, in UTC, as a date or as text such as ``"2025-03-01"``.
        until: The last day, which is included.

    Example:
        >>> Filters(tasks="pizza", since="2025-03-01").describe()
        'task pizza; dates from 2025-03-01'
    """

    tasks: tuple[str, ...] = ()
    batches: tuple[str, ...] = ()
    system_versions: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        for name in ("tasks", "batches", "system_versions"):
            given = getattr(self, name)
            values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            object.__setattr__(self, name, () if given is None else tuple(map(str, values)))
        for name in ("since", "until"):
            object.__setattr__(self, name, _day(name, getattr(self, name)))

    def conditions(self) -> list[sa.ColumnElement[bool]]:
        """For the WHERE clause of a query that selects from ``calls``."""
        conditions: list[sa.ColumnElement[bool]] = []
        if self.tasks:
            conditions.append(calls.c.task.in_(self.tasks))
        if self.batches:
            conditions.append(
                calls.c.batch_id.in_(sa.select(batches.c.id).where(batches.c.name.in_(self.batches)))
            )
        if self.system_versions:
            conditions.append(calls.c.system_version.in_(self.system_versions))
        if self.since:
            conditions.append(calls.c.started_at >= datetime.combine(self.since, time.min, UTC))
        if self.until:
            conditions.append(calls.c.started_at <= datetime.combine(self.until, time.max, UTC))
        return conditions

    def describe(self) -> str:
        """Such as ``task pizza, taxi; version v2; dates from 2025-03-01``."""
        named = {"task": self.tasks, "batch": self.batches, "version": self.system_versions}
        parts = [f"{kind} {', '.join(values)}" for kind, values in named.items() if values]
        days = [f"{word} {day}" for word, day in (("from", self.since), ("until", self.until)) if day]
        return "; ".join(parts + [" ".join(["dates", *days])] * bool(days))

    def check(self, connection: sa.Connection, study_id: int) -> None:
        """Refuse a value that none of the study's calls has, which would pass for an empty answer."""
        if self != EVERY_CALL:
            self.check_among(read_choices(connection, study_id))

    def check_among(self, known: "FilterChoices") -> None:
        refuse_unknown("task", self.tasks, known.tasks)
        refuse_unknown("batch", self.batches, known.batches, _OF_BATCHES)
        refuse_unknown("system version", self.system_versions, known.system_versions)
        if (self.since or self.until) and known.first_day is None:
            raise CallgaugeError("No call has a date to filter by. Dates come from the column started_at.")


EVERY_CALL = Filters()


@dataclass(frozen=True)
class FilterChoices:
    """The values that a study's calls have. Batches and versions are in the order of their first calls."""

    tasks: tuple[str, ...]
    batches: tuple[str, ...]
    system_versions: tuple[str, ...]
    first_day: date | None
    last_day: date | None


_latest: WeakKeyDictionary[Home, tuple[tuple[int, int], FilterChoices]] = WeakKeyDictionary()


def kept_choices(home: Home, connection: sa.Connection, study: Study) -> FilterChoices:
    """``read_choices``, which goes through every call, done again only if the calls may have changed."""
    state, kept = (study.id, study.base_revision), _latest.get(home)
    if kept is None or kept[0] != state:
        kept = _latest[home] = state, read_choices(connection, study.id)
    return kept[1]


def read_choices(connection: sa.Connection, study_id: int) -> FilterChoices:
    named = (calls.c.task, batches.c.name.label("batch"), calls.c.system_version)
    times = (sa.func.min(calls.c.started_at).label("first"), sa.func.max(calls.c.started_at).label("last"))
    query = sa.select(*named, *times).outerjoin_from(calls, batches).where(calls.c.study_id == study_id)
    # The earliest comes last, and so has the last word in the dictionaries below.
    kinds = connection.execute(query.group_by(*named).order_by(sa.desc("first").nulls_first())).all()
    days = [moment.date() for kind in kinds for moment in (kind.first, kind.last) if moment]
    return FilterChoices(
        tuple(sorted(sorted({kind.task for kind in kinds} - {None}), key=natural_order)),
        by_first_call({kind.batch: kind.first for kind in kinds if kind.batch is not None}),
        by_first_call({kind.system_version: kind.first for kind in kinds if kind.system_version is not None}),
        min(days, default=None),
        max(days, default=None),
    )


def refuse_unknown(kind: str, asked: Iterable[str], known: Sequence[str], hint: str = "") -> None:
    """Name the first of ``asked`` that is not ``known``, with those that are."""
    for name in asked:
        if name not in known:
            more = f" and {len(known) - _MOST_NAMED:,} more" if len(known) > _MOST_NAMED else ""
            listed = ", ".join(known[:_MOST_NAMED]) or "none"
            raise CallgaugeError(f"There is no {kind} {name!r}. The study has: {listed}{more}.{hint}")
