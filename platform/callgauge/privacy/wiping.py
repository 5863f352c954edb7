"""Clears what deleting rows leaves behind: free pages, logs and backups."""

import mmap
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from callgauge.db.engine import open_engine
from callgauge.db.schema import metadata
from callgauge.db.tables.ingests import ingests
from callgauge.db.tables.measures import stored_measures
from callgauge.db.tables.privacy import forgotten, secret_keys
from callgauge.db.tables.studies import studies
from callgauge.home import Home, sqlite_url
from callgauge.ingest.ledger.forgetting import purge_history
from callgauge.privacy.redacting import redact_mentions
from callgauge.privacy.traces import delete_traces, find_traces
from callgauge_workers.errors import Unavailable

_WAIT_SECONDS = 30


def compact(engine: sa.Engine) -> None:
    """Rewrite the database's files with only the rows that exist. Idle connections may stay open."""
    try:
        done = _compact_sqlite(engine) if engine.dialect.name == "sqlite" else _compact_postgresql(engine)
        cause = "another program is in the middle of reading it"
    except (sqlite3.OperationalError, sa.exc.OperationalError) as error:
        done, cause = False, str(getattr(error, "orig", error)).splitlines()[0]
    if not done:
        raise Unavailable(
            f"The rows are deleted, but the database's files may still hold copies: {cause}. "
            "Close other programs that use it, and run `forget` again."
        )


def _compact_sqlite(engine: sa.Engine) -> bool:
    # A connection of its own, since neither statement may run inside a transaction.
    with closing(
        sqlite3.connect(str(engine.url.database), timeout=_WAIT_SECONDS, isolation_level=None)
    ) as database:
        database.execute("VACUUM")
        busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    return not busy


def _compact_postgresql(engine: sa.Engine) -> bool:
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.detach()
        connection.exec_driver_sql(f"SET lock_timeout = '{_WAIT_SECONDS}s'")
        # The planner's statistics quote the commonest values, so they are gathered afresh.
        connection.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(metadata.tables)}")
    return True


def wipe_backups(home: Home, ids: list[str], study: str | None) -> list[Path]:
    """Forget the person in each backup too. Returns those that could not be edited, and were deleted."""
    deleted = []
    for backup in sorted((home.folder / "backups").glob("*.db")):
        try:
            _forget_in_backup(home, backup, ids, study)
        except sa.exc.DatabaseError:
            files = [
                path for end in ("", "-wal", "-shm", "-journal") if (path := Path(f"{backup}{end}")).exists()
            ]
            if any(holds_id(path, ids) for path in files):
                for path in files:
                    path.unlink()
                deleted.append(backup)
    return deleted


def _forget_in_backup(home: Home, backup: Path, ids: list[str], study: str | None) -> None:
    with home.reading() as current:
        hashes = {table: current.execute(table.select()).all() for table in (secret_keys, forgotten)}
    engine = open_engine(sqlite_url(backup))
    try:
        with engine.begin() as connection:
            # With the hashes, a backup that is restored keeps the person out as well.
            for table, rows in hashes.items():
                connection.execute(table.delete())
                connection.execute(table.insert(), [row._asdict() for row in rows])
            if sa.inspect(connection).has_table(stored_measures.name):
                connection.execute(stored_measures.delete())
            keeps_ingests = sa.inspect(connection).has_table(ingests.name)
            for name in connection.scalars(sa.select(studies.c.name)).all():
                erased: list[str] = []
                if study in (None, name):
                    traces = find_traces(connection, name, exact=None if keeps_ingests else False)
                    delete_traces(connection, traces)
                    erased += traces.calls.values()
                if keeps_ingests:
                    purge_history(connection, name, erased)
            redact_mentions(connection, ids, study)
        compact(engine)
    finally:
        engine.dispose()


def holds_id(path: Path, ids: list[str]) -> bool:
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return bool(re.search(b"|".join(re.escape(each.encode()) for each in ids), content, re.IGNORECASE))
