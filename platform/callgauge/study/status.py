"""What a home holds."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.runs import features
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.home import Home
from callgauge.study.counted import counts
from callgauge.study.studies import Study, find_study, study_names

_COLUMNS = ["study", "calls", "turns", "ratings", "excluded_ratings", "failed_recordings", "synthetic"]
_MISSING = "the file is missing. Put it in place and ingest again, or use `ingest --recordings DIR`."


def study_status(home: Home, *, study: str | None = None) -> pd.DataFrame:
    """A row for each study, or for that one. ``ratings`` are those that count, and the rest are excluded."""
    with home.reading() as connection:
        names = study_names(connection) if study is None else [study]
        return pd.DataFrame(
            [_totals(connection, find_study(connection, name)) for name in names], columns=_COLUMNS
        )


def failed_recordings(home: Home, *, study: str | None = None) -> pd.DataFrame:
    """The ``call``, ``recording`` and ``reason`` of each file that is missing or cannot be decoded."""
    with home.reading() as connection:
        return read_frame(connection, _failures(find_study(connection, study)).order_by("call", "recording"))


def _totals(connection: sa.Connection, study: Study) -> tuple[object, ...]:
    count, in_study = sa.func.count(), calls.c.study_id == study.id
    stored, counted = connection.execute(
        sa.select(count, count.filter(counts(study.id))).where(
            ratings.c.rubric_id.in_([rubric.id for rubric in study.rubrics])
        )
    ).one()
    return (
        study.name,
        connection.scalar(sa.select(count).where(in_study)),
        connection.scalar(sa.select(count).select_from(turns.join(calls)).where(in_study)),
        counted,
        stored - counted,
        connection.scalar(sa.select(sa.func.count(_failures(study).subquery().c.call.distinct()))),
        study.synthetic,
    )


def _failures(study: Study) -> sa.CompoundSelect:
    return sa.union(
        _failures_of(study, calls.c.recording_name, calls.c.recording_id),
        _failures_of(study, calls.c.video_name, calls.c.video_id),
    )


def _failures_of(study: Study, name: sa.Column[str], recording_id: sa.Column[int]) -> sa.Select:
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
        .where(calls.c.study_id == study.id, reason.is_not(None))
    )
