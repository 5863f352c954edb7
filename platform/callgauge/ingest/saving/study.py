"""Writes the study's own row and its rubrics."""

from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.ratings import checks, ratings
from callgauge.db.tables.studies import rubrics, studies
from callgauge.ingest.coding import codes
from callgauge.ingest.report import IngestReport
from callgauge.ingest.settings import RubricSettings, StudySettings
from callgauge.ingest.tables.spelling import name_key
from callgauge.study.staleness import mark_ratings_changed

# Any number will do, so long as every ingest takes the same.
_INGEST_LOCK = 0x696E67657374


def save_study(connection: sa.Connection, settings: StudySettings, report: IngestReport) -> int:
    """Return the study's id. Other ingests wait from here until the transaction ends."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_INGEST_LOCK)))
    values = {"attributes": settings.attributes, "synthetic": settings.synthetic}
    stored = connection.execute(studies.select().where(studies.c.name == settings.name)).first()
    if stored is None:
        report.count("study", added=1)
        inserted = studies.insert().values(name=settings.name, revision=0, **values)
        return connection.execute(inserted.returning(studies.c.id)).scalar_one()
    # A folder that adds one batch need not repeat what it does not change.
    values = {key: value for key, value in values.items() if key in settings.model_fields_set}
    if _differs(stored, values):
        connection.execute(studies.update().where(studies.c.id == stored.id).values(values))
        report.count("study", changed=1)
    return stored.id


def save_rubrics(
    connection: sa.Connection, study_id: int, settings: StudySettings, report: IngestReport
) -> pd.Series:
    """Return their ids by name. The ratings of a redefined rubric are coded afresh."""
    stored = {
        name_key(row.name): row for row in connection.execute(rubrics.select().filter_by(study_id=study_id))
    }
    ids = {}
    for name, rubric in settings.rubrics.items():
        low, high = rubric.scale or (None, None)
        meaning = {"low": low, "high": high, "labels": rubric.labels or None}
        old = stored.get(name_key(name))
        values = {"name": name, "question": rubric.question or (old and old.question), **meaning}
        if old is None:
            inserted = rubrics.insert().values(study_id=study_id, **values)
            ids[name] = connection.execute(inserted.returning(rubrics.c.id)).scalar_one()
        else:
            ids[name] = old.id
            if _differs(old, values):
                connection.execute(rubrics.update().where(rubrics.c.id == old.id).values(values))
            if _differs(old, meaning):
                _recode(connection, old, rubric, report)
        report.count("rubrics", added=old is None, changed=old is not None and _differs(old, values))
    return pd.Series(ids, dtype="Int64")


def _differs(row: sa.Row[Any], values: dict[str, Any]) -> bool:
    return any(getattr(row, key) != value for key, value in values.items())


def _recode(
    connection: sa.Connection, old: sa.Row[Any], rubric: RubricSettings, report: IngestReport
) -> None:
    of_rubric = ratings.c.rubric_id == old.id
    answers = pd.Series(
        connection.scalars(sa.select(ratings.c.value).distinct().where(of_rubric)).all(), dtype="str"
    )
    coded = pd.Series(codes(answers, rubric).array, answers).dropna()
    code = sa.case(coded.to_dict(), value=ratings.c.value) if len(coded) else sa.null()
    connection.execute(ratings.update().where(of_rubric).values(code=code))
    if old.low is None:
        # An expected label is stored as its position, which may have moved.
        moved = codes(pd.Series(old.labels, dtype="str"), rubric).dropna().to_dict()
        of_checks = checks.c.rubric_id == old.id
        connection.execute(checks.delete().where(of_checks, checks.c.expected.not_in(moved)))
        if moved:
            connection.execute(
                checks.update().where(of_checks).values(expected=sa.case(moved, value=checks.c.expected))
            )
    used = connection.execute(
        sa.select(ratings.c.rubric_id, ratings.c.role, ratings.c.call_id).distinct().where(of_rubric)
    )
    report.mark_stale(mark_ratings_changed(connection, used.all(), f"the rubric {old.name} was redefined"))
