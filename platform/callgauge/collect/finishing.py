"""Hands a worker's session in, which makes it an assignment like any of a batch."""

import sqlalchemy as sa

from callgauge.collect.collections import Collection
from callgauge.collect.sessions import CHECK, UNFINISHED, Session, change_session
from callgauge.db.schema import now
from callgauge.db.tables.collecting import items
from callgauge.db.tables.ratings import assignments, checks, ratings
from callgauge.db.tables.studies import calls
from callgauge.ingest.coding import OFF_THE_SCALE
from callgauge.study.studies import touch_answers, touch_study
from callgauge.study.surveys import settle_rival_surveys


def finish_session(connection: sa.Connection, collection: Collection, session: Session) -> None:
    """From now on its ratings count, except those of checks, which would bias the means."""
    finished_at = now()
    change_session(connection, session, finished_at=finished_at, held_until=None)
    seconds = (finished_at - session.started_at).total_seconds()
    connection.execute(
        assignments.update()
        .where(assignments.c.id == session.assignment_id)
        .values(status="submitted", submitted_at=finished_at, work_seconds=seconds)
    )
    reason = sa.select(items.c.excluded).where(
        items.c.session_id == session.id, items.c.call_id == ratings.c.call_id
    )
    off_the_scale = sa.case((ratings.c.code.is_(None), OFF_THE_SCALE))
    connection.execute(
        ratings.update()
        .where(ratings.c.assignment_id == session.assignment_id, ratings.c.excluded == UNFINISHED)
        .values(excluded=sa.func.coalesce(reason.scalar_subquery(), off_the_scale))
    )
    _add_checks(connection, collection, session)
    # A survey also says who made the call.
    if collection.is_survey:
        touch_study(connection, session.study_id, same_dialogs=True)
        for call_id in connection.scalars(sa.select(items.c.call_id).filter_by(session_id=session.id)).all():
            settle_rival_surveys(connection, session.study_id, call_id)
    else:
        touch_answers(connection, session.study_id)


def _add_checks(connection: sa.Connection, collection: Collection, session: Session) -> None:
    """Store what was expected of the session's gold and trap items, as a batch's checks are stored."""
    settings, study = collection.settings, collection.catalog.study
    given = sa.select(items.c.call_id, calls.c.name, items.c.turn).join_from(items, calls)
    given = given.where(items.c.session_id == session.id, items.c.excluded == CHECK)
    for call_id, name, turn in connection.execute(given).all():
        for check in settings.gold + settings.traps:
            if (check.call, check.turn) != (name, turn):
                continue
            rubric = study.rubric(check.rubric) if check.rubric else collection.form.rubrics[0]
            points = list(rubric.classes)
            code = check.code((points[0], points[-1]) if rubric.ordered else None, rubric.labels)
            if code is not None:
                what = {"call_id": call_id, "rubric_id": rubric.id, "assignment_id": session.assignment_id}
                tolerance = check.tolerance if rubric.ordered else 0
                connection.execute(checks.insert().values(expected=code, tolerance=tolerance, **what))
