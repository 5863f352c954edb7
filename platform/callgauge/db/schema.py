"""The conventions that all tables share."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

Json = sa.JSON(none_as_null=True)


class UtcTime(sa.TypeDecorator[datetime]):
    """Stored without a zone and always in UTC, since SQLite drops an offset without applying it."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


def now() -> datetime:
    return datetime.now(UTC)


def numbered_table(name: str, *items: Any) -> sa.Table:
    """A table with an ``id`` that is never given out twice, even after a delete."""
    identity = sa.Column("id", sa.Integer, primary_key=True)
    return sa.Table(name, metadata, identity, *items, sqlite_autoincrement=True)


def owner(name: str, table: str, **options: Any) -> sa.Column[int]:
    """A reference to the row that this one is deleted with."""
    return sa.Column(name, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), **{"nullable": False, **options})


def reference(name: str, table: str) -> sa.Column[int]:
    """An optional reference, which is cleared when its row is deleted."""
    return sa.Column(name, sa.ForeignKey(f"{table}.id", ondelete="SET NULL"), index=True)
