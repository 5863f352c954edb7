"""Connections that behave alike on SQLite and PostgreSQL."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from callgauge.db.disks import is_on_network_disk
from callgauge_workers.errors import CallgaugeError

# Longer than the largest ingest holds the write lock, so that a rating waits rather than fails.
_LOCK_WAIT_SECONDS = 300
# Connections that overflow the pool are closed after each use, and opening one costs more than a request.
_POSTGRES_POOL = {"pool_size": 15, "max_overflow": 0, "pool_use_lifo": True, "pool_pre_ping": True}


def open_engine(url: str) -> sa.Engine:
    try:
        address = sa.make_url(url)
    except (sa.exc.ArgumentError, ValueError):
        raise CallgaugeError(
            "CALLGAUGE_DATABASE_URL is not a database URL. Write it as postgresql://USER:PASSWORD@HOST/NAME."
        ) from None
    create = partial(
        sa.create_engine,
        # Worker ids are personal data, and errors end up in logs.
        hide_parameters=True,
        # SQLite would accept the NaN that PostgreSQL refuses.
        json_serializer=partial(json.dumps, allow_nan=False, ensure_ascii=False),
    )
    if address.get_backend_name() == "sqlite":
        engine = create(address, connect_args={"timeout": _LOCK_WAIT_SECONDS}, max_overflow=-1)
        # The write-ahead log needs memory that all who open the file share, which two machines cannot.
        journal = "DELETE" if is_on_network_disk(Path(address.database or "")) else "WAL"
        sa.event.listen(engine, "connect", partial(_configure_sqlite, journal))
        sa.event.listen(engine, "begin", _begin_sqlite)
        return engine
    if address.get_backend_name() not in ("postgres", "postgresql"):
        raise CallgaugeError("CALLGAUGE_DATABASE_URL must start with postgresql:// or sqlite:///.")
    try:
        return create(address.set(drivername="postgresql+psycopg"), **_POSTGRES_POOL)
    except ImportError:
        raise CallgaugeError(
            'PostgreSQL needs the "postgres" extra. '
            'In your callgauge checkout, run: pip install ".[postgres]"'
        ) from None


def _configure_sqlite(journal: str, connection: Any, _record: object) -> None:
    # The driver's own transactions leave DDL outside; we issue BEGIN ourselves.
    connection.isolation_level = None
    for pragma in (f"journal_mode={journal}", "foreign_keys=ON", "secure_delete=ON", "cache_size=-65536"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: sa.Connection) -> None:
    # A read that turns into a write fails at once if another writer got in between, so writers lock first.
    connection.exec_driver_sql(
        "BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN"
    )
