"""Backup and restore. A backup is a plain SQLite home, so a restore also moves a home to PostgreSQL."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from callgauge.db.schema import metadata
from callgauge.db.tables.privacy import secret_keys
from callgauge.db.tables.runs import features
from callgauge.db.tables.studies import recordings, studies
from callgauge.home import DATABASE_FILE, Home, sqlite_url
from callgauge.progress import Progress, no_progress
from callgauge.upkeep.pairing import require_matching_store
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.store import Store, feature_path, recording_path

_ROWS_AT_ONCE = 20_000
_UNFINISHED = "unfinished-backup"


class Copied(NamedTuple):
    """What a backup or a restore copied."""

    studies: list[str]
    recordings: int
    features: int
    lost_recordings: list[str]
    """The hashes of those that were missing or damaged at the source. An ingest of their files mends them."""


def back_up(home: Home, folder: str | Path, *, progress: Progress = no_progress) -> Copied:
    """Copy the database as it is at one moment, with the files that it refers to. Others may keep working.

    Args:
        folder: Where to put the backup.
        home, progress: See ``help(callgauge)``.

    Returns:
        What was copied.

    Example:
        >>> back_up(home, "backup").studies
        ['pilot']
    """
    folder = Path(folder).expanduser().resolve()
    require_matching_store(home)
    _claim(folder, home)
    # The database gets its name last, so that a backup that was cut short is never taken for a whole one.
    partial = folder / _UNFINISHED / DATABASE_FILE
    for left in partial.parent.iterdir():
        left.unlink()
    with _closing(_plain_home(folder, partial)) as backup:
        _copy_rows(home, backup, progress)
        copied = _copy_files(backup, home.store, backup.store, progress)
    with closing(sqlite3.connect(partial)) as database:
        # One file, which opens on read-only media too.
        database.execute("PRAGMA journal_mode=DELETE")
    if hasattr(os, "sync"):
        os.sync()
    partial.rename(folder / DATABASE_FILE)
    partial.parent.rmdir()
    return copied


def restore(home: Home, folder: str | Path, *, progress: Progress = no_progress) -> Copied:
    """Fill an empty home from a backup.

    Args:
        folder: The backup, or any home that has the default database and store.
        home, progress: See ``help(callgauge)``.

    Returns:
        What was copied.

    Example:
        >>> _ = back_up(home, "backup")
        >>> restore("new-home", "backup").studies
        ['pilot']
    """
    original = open_backup(folder)
    with home.reading() as connection:
        _require_empty(connection, home)
    discard_unfinished_restores(home)
    with tempfile.TemporaryDirectory(dir=home.folder) as scratch:
        # A copy, so that an older schema is upgraded there and the backup stays as it is.
        _snapshot(original.path / DATABASE_FILE, Path(scratch, DATABASE_FILE))
        with _closing(open_backup(scratch)) as saved:
            copied = _copy_files(saved, original.store, home.store, progress)
            _copy_rows(saved, home, progress)
    return copied


def discard_unfinished_restores(home: Home) -> None:
    """A restore that was killed leaves its copy of the backup's database in a temporary folder."""
    for folder in home.folder.glob(tempfile.gettempprefix() + "?" * 8):
        names = [path.name for path in folder.iterdir()] if folder.is_dir() else [folder.name]
        if all(name.startswith(DATABASE_FILE) or name in ("backups", "store") for name in names):
            shutil.rmtree(folder)


def open_backup(folder: str | Path) -> Home:
    """As a home, whatever the environment says of the database and the store."""
    folder = Path(folder).expanduser().resolve()
    if not (folder / DATABASE_FILE).is_file():
        unfinished = (folder / _UNFINISHED).exists()
        cause = "its backup did not finish" if unfinished else f"it has no {DATABASE_FILE}"
        raise CallgaugeError(f"{folder} cannot be used: {cause}. Name a backup, or a SQLite home.")
    return _plain_home(folder, folder / DATABASE_FILE)


def _claim(folder: Path, home: Home) -> None:
    if folder.is_relative_to(home.path):
        raise CallgaugeError(f"{folder} is inside the home, and would be lost with it. Name another folder.")
    if (
        not (folder / _UNFINISHED).is_dir()
        and folder.exists()
        and (folder.is_file() or any(folder.iterdir()))
    ):
        raise CallgaugeError(f"{folder} is not empty. Name a new folder for each backup.")
    with home.reading() as connection:
        if not connection.execute(studies.select()).first():
            raise CallgaugeError(
                f"The database {sa.make_url(home.database_url)} holds no study, so nothing was backed up. "
                "Check CALLGAUGE_HOME and CALLGAUGE_DATABASE_URL."
            )
    (folder / _UNFINISHED).mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)


def _plain_home(folder: Path, database: Path) -> Home:
    return Home(folder, database_url=sqlite_url(database), store_url=str(folder / "store"))


@contextmanager
def _closing(home: Home) -> Iterator[Home]:
    engine = home.engine
    try:
        yield home
    finally:
        engine.dispose()


def _snapshot(database: Path, copy: Path) -> None:
    try:
        with (
            closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
    except sqlite3.DatabaseError as error:
        raise CallgaugeError(f"{database} cannot be read: {error}. Restore another backup.") from None


def _require_empty(connection: sa.Connection, home: Home) -> None:
    for table in metadata.sorted_tables:
        if table is not secret_keys and connection.execute(table.select().limit(1)).first():
            raise CallgaugeError(
                f"The database {sa.make_url(home.database_url)} is not empty, so nothing was restored. "
                "Set CALLGAUGE_HOME, or CALLGAUGE_DATABASE_URL, to a new one."
            )


def _copy_rows(source: Home, target: Home, progress: Progress) -> None:
    with source.reading() as old, target.writing() as new:
        _require_empty(new, target)
        new.execute(secret_keys.delete())
        counts = (sa.select(sa.func.count()).select_from(table) for table in metadata.sorted_tables)
        done, total = 0, sum(old.execute(count).scalar_one() for count in counts)
        for table in metadata.sorted_tables:
            rows = old.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE))
            for some in rows.partitions():
                new.execute(table.insert(), [row._asdict() for row in some])
                progress("Copying rows", done := done + len(some), total)
            if new.dialect.name == "postgresql" and "id" in table.c:
                sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                new.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))
        if new.dialect.name == "postgresql":
            new.exec_driver_sql(f"ANALYZE {', '.join(metadata.tables)}")


def _copy_files(described_by: Home, source: Store, target: Store, progress: Progress) -> Copied:
    with described_by.reading() as connection:
        names = list(connection.scalars(sa.select(studies.c.name).order_by(studies.c.name)))
        sound = connection.scalars(sa.select(recordings.c.sha256).where(recordings.c.problem.is_(None)))
        media = {recording_path(sha256): sha256 for sha256 in sound}
        cached = sa.select(recordings.c.sha256, features.c.key).select_from(features.outerjoin(recordings))
        derived = [
            feature_path(*row) for row in connection.execute(cached.where(features.c.problem.is_(None)))
        ]

    def copy(path: str) -> bool:
        try:
            with source.open(path) as file:
                if path in media:
                    return target.add_recording(file, expected=media[path])
                target.write(path, file)
        except FileNotFoundError:
            return False
        return True

    there = {*target.files("recordings"), *target.files("features")}
    wanted = [path for path in (*media, *derived) if path not in there]
    remote = target if source.is_local else source
    for done, (path, whole) in enumerate(zip(wanted, remote.each(copy, wanted), strict=True), 1):
        if whole:
            there.add(path)
        progress("Copying files", done, len(wanted))
    # Features that are gone are no loss: a run extracts them again.
    lost = [sha256 for path, sha256 in media.items() if path not in there]
    return Copied(names, len(media) - len(lost), len(there.intersection(derived)), lost)
