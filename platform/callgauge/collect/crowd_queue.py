"""Which calls a worker gets: a random draw among those with the fewest ratings, given or reserved."""

from collections.abc import Collection as Ids
from typing import NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.collect.collections import Collection
from callgauge.collect.parts import ratable_calls
from callgauge.collect.sessions import CHECK, OVER_THE_TARGET, OWN_CALL, SKIPPED, Session
from callgauge.db.columns import read_columns
from callgauge.db.schema import now
from callgauge.db.tables.collecting import collections, items, sessions
from callgauge.db.tables.ratings import ratings
from callgauge.study.counted import excluded_raters

# After this many workers could not play a call, it is offered no more.
MOST_SKIPS = 3


class Draw(NamedTuple):
    calls: list[int]
    checks: dict[int, int | None]
    """A gold item and a trap, if the collection has them: each call's id, with the turn asked about."""


def call_loads(
    connection: sa.Connection, collection: Collection, ids: Ids[int] | None = None
) -> pd.DataFrame:
    """For each call that was ever given out: its ``finished`` and ``reserved`` ratings, and its ``skips``.

    A reservation lapses by the clock, so nothing needs to run to release it. Excluded raters do not count.
    """
    counts = items.c.excluded.is_(None) & sessions.c.rater.not_in(
        excluded_raters(collection.catalog.study.id)
    )
    conditions = {
        "finished": counts & sessions.c.finished_at.is_not(None),
        "reserved": counts & (sessions.c.held_until > now()),
        "skips": items.c.excluded == SKIPPED,
    }
    totals = (sa.func.count(sa.case((when, 1))).label(name) for name, when in conditions.items())
    query = (
        sa.select(items.c.call_id, *totals)
        .join(sessions)
        .where(sessions.c.collection_id == (collection.id or 0), items.c.excluded.is_distinct_from(CHECK))
        .where(sa.true() if ids is None else items.c.call_id.in_(ids))
        .group_by(items.c.call_id)
    )
    return read_columns(connection, sa.select(query.subquery())).set_index("call_id")


def lock_queue(connection: sa.Connection, collection: Collection) -> None:
    """On PostgreSQL, this makes a study's reservations wait for each other. On SQLite all writers do."""
    of_study = sa.select(collections.c.id).filter_by(study_id=collection.catalog.study.id)
    connection.execute(of_study.order_by(collections.c.id).with_for_update(key_share=True))


def barred_calls(connection: sa.Connection, collection: Collection, worker: str) -> set[int]:
    """The worker's own calls, and those that they have rated on these rubrics before, here or elsewhere."""
    asked = ratings.c.rubric_id.in_([rubric.id for rubric in collection.form.rubrics])
    rated = sa.select(ratings.c.call_id).where(
        asked, ratings.c.role == "crowd", ratings.c.excluded.is_(None), ratings.c.rater == worker
    )
    # A survey tells whose a call is from when it is opened.
    surveys = [name for name, each in collection.catalog.collections.items() if each.role == "caller"]
    surveyed = (
        sa.select(items.c.call_id)
        .select_from(items.join(sessions).join(collections))
        .where(collections.c.study_id == collection.catalog.study.id, sessions.c.rater == worker)
        .where(collections.c.name.in_(surveys))
    )
    own = collection.catalog.people(connection).calls_of(worker)
    return {*connection.scalars(rated), *connection.scalars(surveyed), *own}


def draw_calls(
    connection: sa.Connection, collection: Collection, barred: set[int], random: np.random.Generator
) -> Draw:
    """A session's calls. It has none once every call that this worker may rate has its target."""
    settings, pool = collection.settings, collection.pool(connection)
    loads = call_loads(connection, collection)
    unplayable = loads.index[loads["skips"] >= MOST_SKIPS]
    begun = pool.index.isin(loads.index.difference(unplayable))
    load = (loads["finished"] + loads["reserved"]).reindex(pool.index, fill_value=0).to_numpy()
    allowed = ~pool.index.isin([*barred, *unplayable])
    # Of a sample, each call is drawn when it is first needed, and the calls that were begun stay in it.
    new = min(collection.calls_wanted(connection) - begun.sum(), settings.calls_per_session)
    tiers = [(begun & (load == 0), None), (~begun, new)]
    tiers += [(load == each, None) for each in np.unique(load) if 0 < each < settings.ratings_per_call]
    drawn: list[int] = []
    for in_tier, most in tiers:
        room = settings.calls_per_session - len(drawn)
        drawn += spread_sample(pool[in_tier & allowed], room if most is None else min(room, most), random)
    return Draw(drawn, _draw_checks(connection, collection, barred, random) if drawn else {})


def spread_sample(calls: pd.DataFrame, size: int, random: np.random.Generator) -> list[int]:
    """A systematic sample: each call has the same chance, and each version and task gets its share."""
    size = min(size, len(calls))
    if size <= 0:
        return []
    version, task = (calls[column].factorize(sort=True)[0] for column in ("version", "task"))
    order = np.lexsort((random.random(len(calls)), task, version))
    places = (random.integers(len(calls)) + np.arange(size) * len(calls)) // size
    return calls.index[order[places]].tolist()


def reclaim_calls(connection: sa.Connection, collection: Collection, session: Session) -> None:
    """For a worker who returns after their reservation lapsed, and whose calls may have gone to others.

    A call that they had come to may go one over its target, so that their work is not wasted.
    """
    lock_queue(connection, collection)
    held = connection.execute(items.select().filter_by(session_id=session.id, excluded=None)).all()
    loads = call_loads(connection, collection, [row.call_id for row in held])
    load, target = loads["finished"] + loads["reserved"], collection.settings.ratings_per_call
    lost = [row.id for row in held if load[row.call_id] >= target + (row.opened_at is not None)]
    connection.execute(items.update().where(items.c.id.in_(lost)).values(excluded=OVER_THE_TARGET))


def drop_own_calls(connection: sa.Connection, collection: Collection, session: Session) -> None:
    """An ingest or a survey may show that a call is the worker's own only after they were given it."""
    if own := collection.catalog.people(connection).calls_of(session.rater):
        given = items.update().where(items.c.session_id == session.id, items.c.call_id.in_(own))
        connection.execute(given.values(excluded=OWN_CALL))


def _draw_checks(
    connection: sa.Connection, collection: Collection, barred: set[int], random: np.random.Generator
) -> dict[int, int | None]:
    settings, catalog = collection.settings, collection.catalog

    def read_ids() -> dict[str, int]:
        names = ratable_calls(connection, catalog, settings.level)["name"]
        named = names[names.isin([check.call for check in settings.gold + settings.traps])]
        return dict(zip(named.tolist(), named.index.tolist(), strict=True))

    ids, drawn = catalog.remember(("checks", collection.name), read_ids), {}
    for kind in (settings.gold, settings.traps):
        if usable := [check for check in kind if check.call in ids and ids[check.call] not in barred]:
            chosen = usable[random.integers(len(usable))]
            drawn[ids[chosen.call]] = chosen.turn
    return drawn
