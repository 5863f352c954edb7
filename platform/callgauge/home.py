"""Where one installation keeps its data."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa

from callgauge.db.engine import open_engine
from callgauge.db.upgrade import upgrade
from callgauge_workers.errors import CallgaugeError, Unavailable

if TYPE_CHECKING:
    from callgauge_workers.store import Store

DATABASE_FILE = "callgauge.db"


def sqlite_url(file: Path) -> str:
    return sa.URL.create("sqlite", database=str(file)).render_as_string()


class Home:
    """Where callgauge keeps its data: a database, and a store of recordings and features.

    Each argument defaults to its ``CALLGAUGE_`` environment variable. Nothing is created until it is needed.
    A home keeps ratings in memory until they change, so reuse it.

    Args:
        path: The home's folder, by default ``callgauge-data``.
        database_url: A PostgreSQL URL. By default, SQLite in the folder.
        store_url: A folder or an S3 URL. By default, ``store`` in the folder.
        scheduler: The address of a cluster that does the work.
        certificate: The file with which to connect to that cluster.

    Example:
        >>> Home("another-home").exists
        False
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        database_url: str | None = None,
        store_url: str | None = None,
        scheduler: str | None = None,
        certificate: str | os.PathLike[str] | None = None,
    ) -> None:
        self.path = Path(path or os.environ.get("CALLGAUGE_HOME") or "callgauge-data").expanduser().resolve()
        own_database = sqlite_url(self.path / DATABASE_FILE)
        self.database_url = database_url or os.environ.get("CALLGAUGE_DATABASE_URL") or own_database
        store_url = store_url or os.environ.get("CALLGAUGE_STORE_URL") or str(self.path / "store")
        # Workers have other working folders.
        self.store_url = store_url if "://" in store_url else str(Path(store_url).expanduser().absolute())
        self.scheduler = scheduler or os.environ.get("CALLGAUGE_SCHEDULER") or None
        certificate = certificate or os.environ.get("CALLGAUGE_CERTIFICATE")
        self.certificate = str(Path(certificate).expanduser().absolute()) if certificate else None

    def environment(self) -> dict[str, str]:
        """The variables with which another process opens this same home."""
        return {
            "CALLGAUGE_HOME": str(self.path),
            "CALLGAUGE_DATABASE_URL": self.database_url,
            "CALLGAUGE_STORE_URL": self.store_url,
            "CALLGAUGE_SCHEDULER": self.scheduler or "",
            "CALLGAUGE_CERTIFICATE": self.certificate or "",
        }

    @property
    def has_own_store(self) -> bool:
        """A store elsewhere may serve other databases too."""
        return self.store_url == str(self.path / "store")

    @property
    def exists(self) -> bool:
        """False if opening the database would create it."""
        return (
            not self.database_url.startswith("sqlite")
            or Path(sa.make_url(self.database_url).database or "").is_file()
        )

    @cached_property
    def folder(self) -> Path:
        """The home's own folder, which only its owner may enter."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise CallgaugeError(
                f"Cannot make {self.path}: {error.strerror}. Set CALLGAUGE_HOME to another folder."
            ) from None
        return self.path

    @cached_property
    def store(self) -> "Store":
        from callgauge_workers.store import Store

        _ = self.folder
        return Store(self.store_url)

    @cached_property
    def engine(self) -> sa.Engine:
        backups = self.folder / "backups"
        engine = open_engine(self.database_url)
        with self._explaining_faults():
            upgrade(engine, backups)
        return engine

    def close(self) -> None:
        """Close the idle connections to the database. The home can still be used, and then opens new ones."""
        if "engine" in vars(self):
            self.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """A connection that sees one state of the database throughout."""
        with self._explaining_faults(), self.engine.connect() as connection:
            if is_postgres := connection.dialect.name == "postgresql":
                connection.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
            yield connection
            if is_postgres:
                connection.commit()  # At a rollback, psycopg would forget its prepared statements.

    @contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """A transaction: all of it is committed, or none. On SQLite other writers wait, so keep it short."""
        with (
            self._explaining_faults(),
            self.engine.connect().execution_options(writes=True) as connection,
            connection.begin(),
        ):
            yield connection

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DatabaseError as error:
            # Its other subclasses are faults of the program, not of the database.
            if not isinstance(error, sa.exc.OperationalError) and type(error) is not sa.exc.DatabaseError:
                raise
            cause = str(error.orig).strip().splitlines()[0]
            raise Unavailable(
                f"Cannot use the database {sa.make_url(self.database_url)}: {cause}. "
                "Check CALLGAUGE_DATABASE_URL, and that the database is running, whole and has room."
            ) from error
