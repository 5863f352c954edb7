"""Excluding a rater, and undoing that. No rating is deleted, and each decision stays on record."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import read_frame
from callgauge.db.schema import now
from callgauge.db.tables.ratings import rater_exclusions, ratings
from callgauge.home import Home
from callgauge.study.counted import excluded_raters
from callgauge.study.people import has_exact_ids, id_key
from callgauge.study.staleness import mark_ratings_changed
from callgauge.study.studies import Study, find_study, touch_study
from callgauge_workers.errors import CallgaugeError


def exclude_rater(
    home: Home, rater: str, reason: str, *, study: str | None = None, by: str | None = None
) -> list[int]:
    """Stop counting a rater's ratings, later ones too. Nothing is deleted.

    Args:
        rater: The rater's id.
        reason: Why, for the record.
        by: Who decided, for the record.
        home, study: See ``help(callgauge)``.

    Returns:
        The numbers of the runs that are now out of date.

    Example:
        >>> exclude_rater(home, "bob", "failed the traps")
        [1]
    """
    if not reason.strip():
        raise CallgaugeError("An exclusion is recorded with its reason. Give one, with --reason TEXT.")
    with home.writing() as connection:
        found = _study_to_change(connection, study)
        rater = _spelled_as_stored(connection, rater, found)
        if connection.scalar(sa.select(ratings.c.id).where(*_given_by(rater, found)).limit(1)) is None:
            raise CallgaugeError(
                f"The study {found.name} has no rater {rater!r}. `callgauge raters` lists them."
            )
        if rater in connection.scalars(excluded_raters(found.id)).all():
            raise CallgaugeError(f"{rater} is already excluded. To change the reason, restore them first.")
        connection.execute(
            rater_exclusions.insert().values(
                study_id=found.id, rater=rater, reason=reason.strip(), excluded_at=now(), excluded_by=by
            )
        )
        return _mark_runs(connection, rater, found, "a rater was excluded")


def restore_rater(home: Home, rater: str, *, study: str | None = None, by: str | None = None) -> list[int]:
    """Count an excluded rater's ratings again.

    Args:
        rater: The rater's id.
        by: Who decided, for the record.
        home, study: See ``help(callgauge)``.

    Returns:
        The numbers of the runs that are now out of date.

    Example:
        >>> _ = exclude_rater(home, "bob", "failed the traps")
        >>> _ = restore_rater(home, "bob")
        >>> rater_quality(home)["counted"].tolist()
        [24, 24]
    """
    with home.writing() as connection:
        found = _study_to_change(connection, study)
        rater = _spelled_as_stored(connection, rater, found)
        in_force = excluded_raters(found.id).where(rater_exclusions.c.rater == rater)
        if not connection.execute(in_force).first():
            raise CallgaugeError(f"{rater!r} is not excluded. `callgauge raters --history` shows who is.")
        ids = in_force.with_only_columns(rater_exclusions.c.id).correlate(None)
        connection.execute(
            rater_exclusions.update()
            .where(rater_exclusions.c.id.in_(ids))
            .values(restored_at=now(), restored_by=by)
        )
        return _mark_runs(connection, rater, found, "a rater was restored")


def exclusion_history(home: Home, *, study: str | None = None) -> pd.DataFrame:
    """List the exclusions of raters, the oldest first.

    Args:
        home, study: See ``help(callgauge)``.

    Returns:
        A row for each, with the ``rater`` and ``reason``, and who made and undid it, and when.

    Example:
        >>> exclusion_history(home).empty
        True
    """
    columns = rater_exclusions.c[
        "rater", "reason", "excluded_at", "restored_at", "excluded_by", "restored_by"
    ]
    with home.reading() as connection:
        in_study = rater_exclusions.c.study_id == find_study(connection, study).id
        return read_frame(connection, sa.select(*columns).where(in_study).order_by(rater_exclusions.c.id))


def _study_to_change(connection: sa.Connection, name: str | None) -> Study:
    study = find_study(connection, name)
    # First, since on PostgreSQL this is also what makes two people's decisions wait for each other.
    touch_study(connection, study.id, same_dialogs=True)
    return study


def _spelled_as_stored(connection: sa.Connection, rater: str, study: Study) -> str:
    """The study keeps one spelling of an id, which need not be the one in the user's file."""
    rated = sa.select(ratings.c.rater).where(ratings.c.rubric_id.in_([rubric.id for rubric in study.rubrics]))
    known = sorted(connection.scalars(sa.union(rated, excluded_raters(study.id))))
    if rater in known or has_exact_ids(connection, study.id):
        return rater
    return next((each for each in known if id_key(each) == id_key(rater)), rater)


def _given_by(rater: str, study: Study) -> tuple[sa.ColumnElement[bool], ...]:
    return ratings.c.rater == rater, ratings.c.rubric_id.in_([rubric.id for rubric in study.rubrics])


def _mark_runs(connection: sa.Connection, rater: str, study: Study, reason: str) -> list[int]:
    """The reason leaves out the rater's id, since it is shown with results."""
    changed = sa.select(ratings.c.rubric_id, ratings.c.role, ratings.c.call_id).where(
        *_given_by(rater, study), ratings.c.excluded.is_(None)
    )
    return mark_ratings_changed(connection, connection.execute(changed).all(), reason)
