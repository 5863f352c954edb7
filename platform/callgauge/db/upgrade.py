"""Brings a database to this program's schema, by its migrations."""

import sqlite3
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from callgauge_migrations import REVISIONS
from callgauge_workers.errors import CallgaugeError

_UPGRADE_LOCK = 0x63616C6C


def stored_revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(sa.text("SELECT version_num FROM alembic_version"))


def upgrade(engine: sa.Engine, backups: Path) -> None:
    with engine.connect() as connection:
        revision = stored_revision(connection)
    if revision == REVISIONS[-1]:
        return
    if revision is not None and revision not in REVISIONS:
        raise CallgaugeError(
            f"The database has schema {revision}, and this callgauge knows only up to {REVISIONS[-1]}. "
            "Upgrade callgauge to open it."
        )
    with engine.connect().execution_options(writes=True) as connection:
        if engine.dialect.name == "sqlite":
            _upgrade_sqlite(connection, revision and backups / f"schema-{revision}.db")
        else:
            with connection.begin():
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
                _migrate(connection)


def _upgrade_sqlite(connection: sa.Connection, backup: Path | str | None) -> None:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    if backup:
        Path(backup).parent.mkdir(exist_ok=True)
        with closing(sqlite3.connect(backup)) as copy:
            driver.backup(copy)
    # Altering a table re-creates it, which would cascade to its children. This works only before BEGIN.
    driver.execute("PRAGMA foreign_keys=OFF")
    try:
        with connection.begin():
            _migrate(connection)
            if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise CallgaugeError("The upgrade would have broken links between tables, and was undone.")
    finally:
        driver.execute("PRAGMA foreign_keys=ON")


def _migrate(connection: sa.Connection) -> None:
    # Alembic is slow to import, and nearly every start finds the schema current.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "callgauge_migrations:.")
    command.upgrade(config, "head")
