"""The one definition of which ratings count."""

import sqlalchemy as sa

from callgauge.db.tables.ratings import rater_exclusions, ratings
from callgauge.study.studies import JUDGE


def counts(study_id: int) -> sa.ColumnElement[bool]:
    """True of a study's rating that is ``accepted``, and that a person gave."""
    return sa.and_(accepted(study_id), ratings.c.role != JUDGE)


def accepted(study_id: int) -> sa.ColumnElement[bool]:
    """True of a rating or judge's score that is on its scale, not rejected, and not an excluded rater's."""
    return sa.and_(ratings.c.excluded.is_(None), ratings.c.rater.not_in(excluded_raters(study_id)))


def excluded_raters(study_id: int) -> sa.Select:
    return sa.select(rater_exclusions.c.rater).where(
        rater_exclusions.c.study_id == study_id, rater_exclusions.c.restored_at.is_(None)
    )
