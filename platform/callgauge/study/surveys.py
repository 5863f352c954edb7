"""Which call a caller's survey is about, and whose survey counts.

A survey that comes first makes a call with only a name.
"""

from collections.abc import Callable, Collection
from functools import partial

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.collecting import items, sessions
from callgauge.db.tables.ratings import comments, ratings
from callgauge.db.tables.studies import calls
from callgauge.study.people import People, id_key, ids_in_columns, load_people
from callgauge.study.staleness import mark_ratings_changed
from callgauge.study.studies import touch_study

NOT_THE_CALLER = "not the caller"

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


def named_callers(
    connection: sa.Connection, call_id: int, raters: Collection[str], key: Callable[[str], str | None]
) -> set[str]:
    """Those of these raters who have the ``key`` of an id that the study's files give the call."""
    caller, extra = connection.execute(sa.select(*calls.c["caller", "extra"]).filter_by(id=call_id)).one()
    further = ids_in_columns(pd.Series([extra], dtype=object))["id"]
    named = {key(each) for each in (caller, *further) if each} - {None}
    return {rater for rater in raters if key(rater) in named}


def settle_rival_surveys(connection: sa.Connection, study_id: int, call_id: int | None = None) -> None:
    """Where a call's named caller and others answered about it, only the caller's survey counts.

    Where the files name none of them, nothing says whose is wrong, and all count, as in a batch.
    """
    surveyed = sa.select(items.c.call_id).join(sessions).where(sessions.c.study_id == study_id)
    answered = sa.and_(
        ratings.c.role == "caller",
        ratings.c.call_id.in_(surveyed) if call_id is None else ratings.c.call_id == call_id,
        ratings.c.excluded.is_(None) | (ratings.c.excluded == NOT_THE_CALLER),
    )
    columns = ratings.c["id", "call_id", "rubric_id", "rater", "assignment_id", "ingested", "excluded"]
    rows = connection.execute(sa.select(*columns).where(answered)).all()
    raters: dict[int, set[str]] = {}
    for row in rows:
        raters.setdefault(row.call_id, set()).add(row.rater)
    rivals = {call: ids for call, ids in raters.items() if len(ids) > 1}
    before = {row for row in rows if row.excluded}
    # Who is who is worked out with all of them counting, so that an earlier decision plays no part.
    _set_aside(connection, before, None)
    after = set()
    if rivals:
        people = load_people(connection, study_id)
        # The id itself goes first, since a wrong id that is alone on a call passes for its caller's second.
        own = {
            call: named_callers(connection, call, ids, partial(id_key, exact=people.exact))
            or named_callers(connection, call, ids, people.person)
            or ids
            for call, ids in rivals.items()
        }
        after = {
            row for row in rows if not row.ingested and row.rater not in own.get(row.call_id, [row.rater])
        }
        _set_aside(connection, after, NOT_THE_CALLER)
    if changed := [(row.rubric_id, "caller", row.call_id) for row in before ^ after]:
        mark_ratings_changed(connection, changed, "another caller's survey counts for one of its calls")
        touch_study(connection, study_id, same_dialogs=True)


def _set_aside(connection: sa.Connection, rows: Collection[sa.Row], reason: str | None) -> None:
    for chunk in chunks(rows):
        theirs = sa.select(sessions.c.id).where(
            sessions.c.assignment_id.in_([row.assignment_id for row in chunk])
        )
        connection.execute(items.update().where(items.c.session_id.in_(theirs)).values(excluded=reason))
        connection.execute(
            ratings.update().where(ratings.c.id.in_([row.id for row in chunk])).values(excluded=reason)
        )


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
