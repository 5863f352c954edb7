"""Which of a study's calls an answer is about."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

import sqlalchemy as sa

from callgauge.db.tables.studies import batches, calls


@dataclass(frozen=True)
class Filters:
    """An empty field lets every call through. Dates are in UTC, and both ends are included."""

    tasks: tuple[str, ...] = ()
    batches: tuple[str, ...] = ()
    system_versions: tuple[str, ...] = ()
    since: date | None = None
    until: date | None = None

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


EVERY_CALL = Filters()
