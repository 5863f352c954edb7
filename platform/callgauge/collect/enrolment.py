"""Starts a worker's session: who may have one, and the assignment, items and checks that make it up."""

import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import numpy as np
import sqlalchemy as sa

from callgauge.collect.catalog import Catalog
from callgauge.collect.collections import Collection
from callgauge.collect.crowd_queue import Draw, draw_calls
from callgauge.collect.parts import has_sound
from callgauge.collect.refusals import Finished, Refusal
from callgauge.collect.sessions import CHECK, UNFINISHED, Session, add_session, new_session_name
from callgauge.db.schema import now
from callgauge.db.tables.collecting import collections, items, sessions
from callgauge.db.tables.ratings import assignments, ratings
from callgauge.db.tables.studies import batches, calls
from callgauge.study.counted import excluded_raters
from callgauge.study.forgotten import Forgotten
from callgauge.study.people import has_exact_ids, id_key
from callgauge.study.studies import touch_study
from callgauge.study.surveys import named_callers, surveyed_call

BEEPS = range(2, 8)
MARKETPLACE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]{0,99}")
# With the call's name, the rater of a survey whose link has no worker.
ANONYMOUS = "caller of "
# Beyond the sessions that a worker may finish, how many they may abandon.
_FRESH_STARTS = 2
_NOT_FOR_YOU = "This study is not open to you. Please return it on the site that sent you here."


@dataclass(frozen=True)
class Worker:
    """Who a request says it is from, and the two digests by which a session knows them again."""

    id: str | None
    browser: str | None
    submission: str | None = None
    call: str | None = None
    """The name of the call that a survey is about."""

    @property
    def rater(self) -> str:
        return self.id or f"{ANONYMOUS}{self.call}"

    def owns(self, session: Session) -> bool:
        proofs = ((session.browser, self.browser), (session.submission, self.submission))
        return any(stored is not None and stored == given for stored, given in proofs)


def sessions_of(connection: sa.Connection, collection: Collection, worker: Worker) -> list[Session]:
    """The worker's sessions under any spelling of their id, oldest first."""
    spelt = _is_of(connection, collection.catalog, worker)
    query = sessions.select().where(sessions.c.collection_id == collection.id, spelt)
    return list(connection.execute(query.order_by(sessions.c.id)))


def rater_of(connection: sa.Connection, catalog: Catalog, worker: Worker) -> str:
    """The worker's id as the study already spells it, so that they are one rater in all its batches."""
    study = catalog.study
    theirs = (sessions.c.study_id == study.id, _is_of(connection, catalog, worker))
    if earlier := connection.scalar(sa.select(sessions.c.rater).where(*theirs).order_by(sessions.c.id)):
        return earlier

    def read_spellings() -> dict[str, str]:
        in_study = ratings.c.rubric_id.in_([rubric.id for rubric in study.rubrics])
        known = connection.scalars(sa.select(ratings.c.rater).distinct().where(in_study, ratings.c.ingested))
        return {id_key(each): each for each in known}

    if not worker.id or _has_exact_ids(connection, catalog):
        return worker.rater
    return catalog.remember("spellings", read_spellings).get(id_key(worker.id), worker.id)


def _has_exact_ids(connection: sa.Connection, catalog: Catalog) -> bool:
    return catalog.remember("exact ids", lambda: has_exact_ids(connection, catalog.study.id))


def _is_of(connection: sa.Connection, catalog: Catalog, worker: Worker) -> sa.ColumnElement[bool]:
    as_given = sessions.c.rater == worker.rater
    if not worker.id or _has_exact_ids(connection, catalog):
        return as_given
    return as_given | (sa.func.lower(sa.func.replace(sessions.c.rater, " ", "")) == id_key(worker.id))


def latest_session(connection: sa.Connection, collection: Collection, worker: Worker) -> Session | None:
    """The worker's last session, or for a survey, their last one about the call."""
    if not collection.is_survey:
        return next(reversed(sessions_of(connection, collection, worker)), None)
    call_id = _surveyed_call(connection, collection.catalog, worker)
    theirs = _surveys_of(collection, call_id).where(_is_of(connection, collection.catalog, worker))
    return connection.execute(theirs.order_by(sessions.c.id.desc()).limit(1)).first()


def _surveys_of(collection: Collection, call_id: int | None) -> sa.Select:
    about = sessions.select().select_from(sessions.join(items))
    return about.where(sessions.c.collection_id == collection.id, items.c.call_id == (call_id or 0))


def _caller_has_answered(connection: sa.Connection, collection: Collection, worker: Worker) -> bool:
    """Only the caller whom the study's files name closes a call's survey: anyone else may have a wrong id."""
    catalog = collection.catalog
    call_id = _surveyed_call(connection, catalog, worker)
    finished = _surveys_of(collection, call_id).where(sessions.c.finished_at.is_not(None))
    raters = {session.rater for session in connection.execute(finished)}
    key = partial(id_key, exact=_has_exact_ids(connection, catalog))
    return bool(call_id and raters and named_callers(connection, call_id, raters, key))


def check_admission(connection: sa.Connection, collection: Collection, worker: Worker) -> None:
    """Raises a ``Refusal`` unless the worker may start a new session."""
    latest, earlier = (
        latest_session(connection, collection, worker),
        sessions_of(connection, collection, worker),
    )
    if latest and latest.held_until and latest.held_until > now():
        minutes = int((latest.held_until - now()).total_seconds() // 60) + 1
        raise Refusal(
            "This session is open in another browser. Please go on there, "
            f"or leave it and come back in {minutes} minute{'s' * (minutes > 1)}."
        )
    if collection.is_survey and (
        (latest and latest.finished_at) or _caller_has_answered(connection, collection, worker)
    ):
        raise Finished("The questions about this call have already been answered. Thank you.")
    limit = collection.sessions_per_worker
    if sum(bool(each.finished_at) for each in earlier) >= limit or len(earlier) >= limit + _FRESH_STARTS:
        raise Finished("You have already taken part in this study. Thank you.")
    begun = sa.select(sa.func.count()).where(sessions.c.collection_id == collection.id)
    if connection.execute(begun).scalar_one() >= collection.max_sessions(connection):
        raise Finished("This study is full. Please return it on the site that sent you here.")
    study = collection.catalog.study
    forgotten = Forgotten(connection, study.name)
    excluded = {id_key(each) for each in connection.scalars(excluded_raters(study.id))}
    gone = forgotten.people([worker.id], "caller" if collection.is_survey else "rater")
    if gone or forgotten.calls([worker.call]) or id_key(worker.rater) in excluded:
        raise Refusal(_NOT_FOR_YOU)


def held_until(collection: Collection, playing_seconds: float = 0) -> datetime:
    """When a session that is active now loses its calls. Listening to a long call is not idling."""
    return now() + timedelta(minutes=collection.settings.idle_minutes, seconds=playing_seconds)


def new_beeps() -> int:
    return secrets.choice(BEEPS)


def enrol(connection: sa.Connection, collection: Collection, worker: Worker, barred: set[int]) -> Session:
    """Reserve calls other than the ``barred``, and store the session. The queue must be locked."""
    check_admission(connection, collection, worker)
    random = np.random.default_rng()
    if collection.is_survey:
        call_id = _surveyed_call(connection, collection.catalog, worker)
        draw = Draw([call_id or _add_call(connection, collection, worker)], {})
    else:
        draw = draw_calls(connection, collection, barred | _given(connection, collection, worker), random)
    if not draw.calls:
        raise Finished("No calls are left for you to rate. Please return this study, or try again later.")
    if abandoned := latest_session(connection, collection, worker):
        _give_up(connection, abandoned)
    catalog, settings = collection.catalog, collection.settings
    order = random.permutation([*draw.calls, *draw.checks]).tolist()
    audible = not collection.is_survey and any(map(has_sound, catalog.calls(connection, order).values()))
    who = {"name": new_session_name(), "rater": rater_of(connection, catalog, worker)}
    session = add_session(
        connection,
        study_id=catalog.study.id,
        collection_id=collection.id,
        assignment_id=_add_assignment(connection, collection, who),
        browser=worker.browser,
        submission=worker.submission,
        beeps=new_beeps() if settings.sound_check and audible else None,
        held_until=held_until(collection),
        **who,
    )
    rows = [
        {"session_id": session.id, "position": position, "call_id": call_id, "level": settings.level}
        | {"turn": draw.checks.get(call_id), "excluded": CHECK if call_id in draw.checks else None}
        for position, call_id in enumerate(order, 1)
    ]
    connection.execute(items.insert(), rows)
    return session


def _given(connection: sa.Connection, collection: Collection, worker: Worker) -> set[int]:
    """The calls of the worker's sessions in every collection that asks any of the same questions.

    A session that has lapsed can still be finished, unless the new one is about to take its place.
    """
    catalog, asked = collection.catalog, {rubric.id for rubric in collection.form.rubrics}
    alike = [
        name
        for name in catalog.collections
        if any(rubric.id in asked for rubric in Collection(None, name, catalog).form.rubrics)
    ]
    open_elsewhere = (sessions.c.collection_id != collection.id) & sessions.c.held_until.is_not(None)
    query = (
        sa.select(items.c.call_id)
        .select_from(items.join(sessions).join(collections))
        .where(collections.c.study_id == catalog.study.id, collections.c.name.in_(alike))
        .where(_is_of(connection, catalog, worker), sessions.c.finished_at.is_not(None) | open_elsewhere)
        .where(items.c.excluded.is_distinct_from(CHECK))
    )
    return set(connection.scalars(query))


def _give_up(connection: sa.Connection, session: Session) -> None:
    """Once a newer session has taken its place, nobody can prove that an unfinished one is theirs."""
    unfinished = sessions.update().where(sessions.c.id == session.id, sessions.c.finished_at.is_(None))
    connection.execute(unfinished.values(browser=None, submission=None, held_until=None))


def _surveyed_call(connection: sa.Connection, catalog: Catalog, worker: Worker) -> int | None:
    name = worker.call or ""
    return surveyed_call(connection, catalog.study.id, name, worker.rater, lambda: catalog.people(connection))


def _add_call(connection: sa.Connection, collection: Collection, worker: Worker) -> int:
    """A call that has not been ingested yet gets a row with its name alone, which its ingest fills in."""
    named = {"study_id": collection.catalog.study.id, "name": worker.call}
    touch_study(connection, collection.catalog.study.id, same_dialogs=True)
    return connection.execute(calls.insert().values(named).returning(calls.c.id)).scalar_one()


def _add_assignment(connection: sa.Connection, collection: Collection, who: dict[str, str]) -> int:
    study_id = collection.catalog.study.id
    batch = {"study_id": study_id, "name": collection.batch}
    batch_id = connection.scalar(sa.select(batches.c.id).filter_by(**batch))
    if batch_id is None:
        batch_id = connection.execute(batches.insert().values(batch).returning(batches.c.id)).scalar_one()
    adding = assignments.insert().values(study_id=study_id, batch_id=batch_id, status=UNFINISHED, **who)
    return connection.execute(adding.returning(assignments.c.id)).scalar_one()
