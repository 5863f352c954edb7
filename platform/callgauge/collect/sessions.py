"""A rater's session, and the items in it: each is a call that the rater was given."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from callgauge.collect.catalog import Catalog
from callgauge.collect.parts import Part, parts_of
from callgauge.collect.refusals import Invalid
from callgauge.db.schema import now
from callgauge.db.tables.collecting import items, sessions
from callgauge.home import Home
from callgauge.study.calls import Call
from callgauge.study.studies import Rubric
from callgauge_workers.errors import Unavailable

Session = sa.Row[Any]
"""A row of ``rating_sessions``."""

# Why an item's ratings do not count. UNFINISHED is also the status of an open session's assignment.
UNFINISHED, CHECK, SKIPPED, OVER_THE_TARGET = "unfinished", "check", "skipped", "over the target"
OWN_CALL, WITHDRAWN = "own call", "withdrawn"

_SECONDS_TO_WAIT = 5
_sqlite_writer = threading.Lock()

# Built once, since building a statement takes longer than running it.
_NAMED = sessions.select().where(sessions.c.name == sa.bindparam("name"))
_LOCKED = _NAMED.with_for_update(key_share=True)
_ITEMS = items.select().where(items.c.session_id == sa.bindparam("session")).order_by(items.c.position)
_ITEM = _ITEMS.where(items.c.position == sa.bindparam("position"))
_CHANGE_SESSION = sessions.update().where(sessions.c.id == sa.bindparam("session"))
_CHANGE_ITEM = items.update().where(items.c.id == sa.bindparam("item"))


@dataclass(frozen=True)
class Form:
    """What a rater is asked."""

    catalog: Catalog
    role: str
    level: str
    rubrics: tuple[Rubric, ...]
    comment: str | None
    """The question above the box for a comment, if there is one."""
    listen: float = 0
    """The share of a part that must be played before it is rated."""


@dataclass(frozen=True)
class Item:
    row: sa.Row[Any]
    call: Call

    @property
    def parts(self) -> dict[str, Part]:
        return parts_of(self.call, self.row.level, self.row.turn)

    @property
    def is_withdrawn(self) -> bool:
        """An ingest has left nothing to play or read, or no part to rate."""
        call = self.call
        has_words = call.transcript or any(turn.transcript for turn in call.turns)
        return not ((call.recordings or has_words) and self.parts)


@contextmanager
def writing(home: Home) -> Iterator[sa.Connection]:
    """``home.writing()``, in which SQLite's writers queue here: left to itself, it has them sleep and retry.

    While an ingest holds the database, the page is told to try again, so that requests do not pile up.
    """
    queued = home.engine.dialect.name == "sqlite"
    if queued and not _sqlite_writer.acquire(timeout=_SECONDS_TO_WAIT):
        raise Unavailable("The database is busy.")
    try:
        with home.writing() as connection:
            yield connection
    finally:
        if queued:
            _sqlite_writer.release()


def add_session(connection: sa.Connection, **columns: Any) -> Session:
    values = {"name": new_session_name(), "started_at": now(), **columns}
    return connection.execute(sessions.insert().values(values).returning(sessions)).one()


def new_session_name() -> str:
    return secrets.token_hex(8).upper()


def new_secret() -> str:
    """Hexadecimal, since mail programs cut a link that ends in punctuation."""
    return secrets.token_hex(16)


def session_named(connection: sa.Connection, name: str, *, lock: bool = False) -> Session | None:
    return connection.execute(_LOCKED if lock else _NAMED, {"name": name}).first()


def change_session(connection: sa.Connection, session: Session, **columns: Any) -> None:
    """Every transaction that changes what the page shows calls this, with the session locked."""
    connection.execute(_CHANGE_SESSION, {"session": session.id, "version": session.version + 1, **columns})


def change_item(connection: sa.Connection, item: Item, **columns: Any) -> None:
    connection.execute(_CHANGE_ITEM, {"item": item.row.id, **columns})


def items_of(connection: sa.Connection, catalog: Catalog, session: Session) -> list[Item]:
    rows = connection.execute(_ITEMS, {"session": session.id}).all()
    calls = catalog.calls(connection, [row.call_id for row in rows])
    return [Item(row, calls[row.call_id]) for row in rows if row.call_id in calls]


def current_item(own: list[Item]) -> Item | None:
    return next((item for item in own if item.row.current), None)


def opened_item(connection: sa.Connection, catalog: Catalog, session: Session, position: int) -> Item:
    """One that the rater has come to. Later ones can be neither played nor rated."""
    row = connection.execute(_ITEM, {"session": session.id, "position": position}).first()
    call = catalog.calls(connection, [row.call_id]).get(row.call_id) if row else None
    if row is None or call is None or row.opened_at is None:
        raise Invalid("This call is not in your session.")
    return Item(row, call)


def go_to(connection: sa.Connection, leaving: Item | None, reaching: Item | None) -> None:
    """Make an item the one that all of the rater's tabs show."""
    if leaving:
        change_item(connection, leaving, current=False)
    if reaching:
        change_item(connection, reaching, current=True, opened_at=reaching.row.opened_at or now())
