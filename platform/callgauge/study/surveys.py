"""Which call a caller's survey is about. A survey that comes first makes a call with only a name."""

from collections.abc import Callable, Collection

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.collecting import items, sessions
from callgauge.db.tables.ratings import comments, ratings
from callgauge.db.tables.studies import calls
from callgauge.study.people import People, load_people
from callgauge.study.studies import touch_study

_BARE_NAME = sa.func.substr(calls.c.name, sa.func.length(calls.c.system_version) + 2)
_UNDER_A_VERSION = calls.c.name == calls.c.system_version + "/" + _BARE_NAME


def surveyed_call(
    connection: sa.Connection, study_id: int, name: str, caller: str, people: Callable[[], People]
) -> int | None:
    """The id of the call of that name. Where ``d1`` has become ``v1/d1`` and ``v2/d1``, the caller's own."""
    named = connection.execute(sa.select(*calls.c["id", "ingested"]).filter_by(study_id=study_id, name=name))
    call_id, ingested = named.first() or (None, False)
    if not ingested and (namesakes := _under_versions(connection, study_id, [name])):
        return _own(namesakes[name], caller, people()) or call_id
    return call_id


def place_surveys(connection: sa.Connection, study_id: int) -> list[str]:
    """After an ingest, move early surveys to their calls. Returns the names of those that no file has."""
    early = connection.execute(
        sa.select(calls.c.id, calls.c.name, ratings.c.rater, ratings.c.assignment_id)
        .join_from(calls, ratings)
        .where(calls.c.study_id == study_id, ~calls.c.ingested, ratings.c.role == "caller")
        .distinct()
    ).all()
    namesakes = _under_versions(connection, study_id, {row.name for row in early})
    people = load_people(connection, study_id) if namesakes else None
    unplaced, emptied = set(), []
    for old, name, caller, assignment in early:
        own = _own(namesakes.get(name, set()), caller, people) if people and assignment else None
        if own is None:
            unplaced.add(name)
            continue
        for table in (ratings, comments):
            connection.execute(table.update().filter_by(assignment_id=assignment).values(call_id=own))
        session = sa.select(sessions.c.id).filter_by(assignment_id=assignment)
        connection.execute(items.update().where(items.c.session_id.in_(session)).values(call_id=own))
        emptied.append(old)
    if emptied:
        delete_empty_calls(connection, emptied)
        touch_study(connection, study_id)
    return sorted(unplaced)


def delete_empty_calls(connection: sa.Connection, ids: Collection[int]) -> int:
    """Delete those of these calls that no file names and nothing entered is about, and count them."""
    used = [sa.exists().where(table.c.call_id == calls.c.id) for table in (ratings, comments, items)]
    empty = calls.delete().where(~calls.c.ingested, ~sa.or_(*used))
    return sum(connection.execute(empty.where(calls.c.id.in_(chunk))).rowcount for chunk in chunks(ids))


def _under_versions(connection: sa.Connection, study_id: int, names: Collection[str]) -> dict[str, set[int]]:
    """The ids of the calls ``VERSION/NAME``, for each of these names that has any."""
    query = sa.select(_BARE_NAME, calls.c.id).where(calls.c.study_id == study_id, _UNDER_A_VERSION)
    found: dict[str, set[int]] = {}
    for chunk in chunks(names):
        for name, call_id in connection.execute(query.where(_BARE_NAME.in_(chunk))):
            found.setdefault(name, set()).add(call_id)
    return found


def _own(ids: set[int], caller: str, people: People) -> int | None:
    own = ids & people.calls_of(caller) if ids else ids
    return own.pop() if len(own) == 1 else None
