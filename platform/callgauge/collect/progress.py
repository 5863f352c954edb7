"""How far each collection is."""

import pandas as pd
import sqlalchemy as sa

from callgauge.collect.catalog import catalog_of
from callgauge.collect.collections import Collection
from callgauge.collect.crowd_queue import MOST_SKIPS, call_loads
from callgauge.db.schema import now
from callgauge.db.tables.collecting import collections, sessions
from callgauge.home import Home
from callgauge.study.studies import find_study

_COLUMNS = [
    *("collection", "role", "state", "link", "calls", "calls_done", "calls_unplayable"),
    *("ratings", "ratings_wanted", "sessions_finished", "sessions_active", "sessions_abandoned"),
    "max_sessions",
]


def collection_status(home: Home, *, study: str | None = None) -> pd.DataFrame:
    """Show how far each collection has come.

    Args:
        home, study: See ``help(callgauge)``.

    Returns:
        A row for each collection. Its ``state`` is new, open or closed, and an open one has its ``link``.
        ``calls_done`` of its ``calls`` have enough ratings. ``ratings`` counts one worker's answers on one
        call as one. A survey has no target, so its ``calls`` and ``ratings_wanted`` are null.

    Example:
        >>> collection_status(home)["state"].tolist()
        ['new']
    """
    with home.reading() as connection:
        catalog = catalog_of(home, connection, find_study(connection, study).id)
        stored = connection.execute(collections.select().filter_by(study_id=catalog.study.id))
        opened = {row.name: row for row in stored}
        rows = []
        for name, settings in catalog.collections.items():
            row = opened.get(name)
            collection = Collection(row.id if row else None, name, catalog)
            state = {"state": "new" if row is None else "open" if row.secret else "closed"}
            link = collection.link(row.secret) if row and row.secret else None
            rows.append(
                {"collection": name, "role": settings.role, **state, "link": link}
                | _ratings(connection, collection)
                | _sessions(connection, collection, is_open=link is not None)
            )
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[4:], "Int64"))


def _ratings(connection: sa.Connection, collection: Collection) -> dict[str, int | None]:
    loads = call_loads(connection, collection)
    if not collection.is_survey:
        loads = loads[loads.index.isin(collection.pool(connection).index)]
    target = 1 if collection.is_survey else collection.settings.ratings_per_call
    wanted = None if collection.is_survey else collection.calls_wanted(connection)
    return {
        "calls": wanted,
        "calls_done": (loads["finished"] >= target).sum(),
        "calls_unplayable": ((loads["skips"] >= MOST_SKIPS) & (loads["finished"] < target)).sum(),
        "ratings": loads["finished"].sum(),
        "ratings_wanted": wanted and wanted * target,
    }


def _sessions(connection: sa.Connection, collection: Collection, *, is_open: bool) -> dict[str, int]:
    counts = sa.select(
        sa.func.count(),
        sa.func.count(sessions.c.finished_at),
        sa.func.count(sa.case((sessions.c.held_until > now(), 1))),
    )
    begun, finished, held = connection.execute(
        counts.where(sessions.c.collection_id == (collection.id or 0))
    ).one()
    active = held if is_open else 0
    return {
        "sessions_finished": finished,
        "sessions_active": active,
        "sessions_abandoned": begun - finished - active,
        "max_sessions": collection.max_sessions(connection),
    }
