"""What a home holds."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.runs import features
from callgauge.db.tables.speech import call_parties
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.home import Home
from callgauge.study.counted import accepted
from callgauge.study.detected import HAS_GIVEN_TURNS, PARTIES_OF_CALL, WORDS_OF_CALL, describe_parties
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import Study, find_study, study_names

_COLUMNS = ["study", "calls", "turns", "ratings", "excluded_ratings", "failed_recordings", "synthetic"]
_COLUMNS += ["detected_turns", "transcribed_calls"]
_MISSING = "the file is missing. Put it in place and ingest again, or use `ingest --recordings DIR`."


def study_status(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """Count what is stored. Filters need a single study.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each study, or for the named one. ``ratings`` counts those that count, with automatic
        judges' scores, and ``excluded_ratings`` the rest.

    Example:
        >>> study_status(home)["calls"].tolist()
        [24]
    """
    with home.reading() as connection:
        names = study_names(connection) if study is None and filters == EVERY_CALL else [study]
        rows = [_totals(connection, find_study(connection, name), filters) for name in names]
    return pd.DataFrame(rows, columns=_COLUMNS)


def failed_recordings(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """List the recordings that are missing or cannot be decoded.

    Args:
        home, study, filters: See ``help(callgauge)``.

    Returns:
        A row for each, with its ``call``, ``recording`` and ``reason``.

    Example:
        >>> failed_recordings(home).empty
        True
    """
    with home.reading() as connection:
        chosen = _chosen(connection, find_study(connection, study), filters)
        return read_frame(connection, _failures(chosen).order_by("call", "recording"))


def detection_notes(home: Home, *, study: str | None = None, filters: Filters = EVERY_CALL) -> list[str]:
    """How it was decided who is who, in the calls whose parties have been detected so far."""
    with home.reading() as connection:
        return describe_parties(connection, _chosen(connection, find_study(connection, study), filters))


def _chosen(connection: sa.Connection, study: Study, filters: Filters) -> sa.ColumnElement[bool]:
    filters.check(connection, study.id)
    return sa.and_(calls.c.study_id == study.id, *filters.conditions())


def _totals(connection: sa.Connection, study: Study, filters: Filters) -> tuple[object, ...]:
    count, chosen = sa.func.count(), _chosen(connection, study, filters)
    query = sa.select(count, count.filter(accepted(study.id))).where(
        ratings.c.rubric_id.in_([rubric.id for rubric in study.rubrics])
    )
    if filters != EVERY_CALL:
        query = query.where(ratings.c.call_id.in_(sa.select(calls.c.id).where(chosen)))
    stored, counted = connection.execute(query).one()
    detected = sa.func.coalesce(sa.func.sum(call_parties.c.caller_turns + call_parties.c.system_turns), 0)
    return (
        study.name,
        connection.scalar(sa.select(count).where(chosen)),
        connection.scalar(sa.select(count).select_from(turns.join(calls)).where(chosen)),
        counted,
        stored - counted,
        connection.scalar(sa.select(sa.func.count(_failures(chosen).subquery().c.call.distinct()))),
        study.synthetic,
        connection.scalar(sa.select(detected).where(chosen, PARTIES_OF_CALL, ~HAS_GIVEN_TURNS)),
        connection.scalar(sa.select(count).select_from(calls).where(chosen, WORDS_OF_CALL)),
    )


def _failures(chosen: sa.ColumnElement[bool]) -> sa.CompoundSelect:
    return sa.union(
        _failures_of(calls.c.recording_name, calls.c.recording_id).where(chosen),
        _failures_of(calls.c.video_name, calls.c.video_id).where(chosen),
    )


def _failures_of(name: sa.Column[str], recording_id: sa.Column[int]) -> sa.Select:
    # Until it is fetched, a URL is only a name.
    missing = sa.and_(recording_id.is_(None), name.not_like("%://%"))
    decoding = (
        sa.select(features.c.recording_id, sa.func.min(features.c.problem).label("problem"))
        .where(features.c.failed)
        .group_by(features.c.recording_id)
        .subquery()
    )
    reason = sa.func.coalesce(sa.case((missing, _MISSING)), recordings.c.problem, decoding.c.problem)
    return (
        sa.select(calls.c.name.label("call"), name.label("recording"), reason.label("reason"))
        .outerjoin(recordings, recordings.c.id == recording_id)
        .outerjoin(decoding, decoding.c.recording_id == recording_id)
        .where(reason.is_not(None))
    )
