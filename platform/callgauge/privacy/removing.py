"""Undoes the ingest of a batch or of a whole study."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import sqlalchemy as sa

from callgauge.db.tables.models import models
from callgauge.db.tables.ratings import assignments, checks, ratings
from callgauge.db.tables.runs import runs
from callgauge.db.tables.studies import batches, calls, studies
from callgauge.home import Home
from callgauge.privacy.deleting import (
    count_rows,
    delete_calls,
    discard_unused_files,
    mark_stale,
    model_files,
    rated_by,
    refuse_while_running,
    release_recordings,
)
from callgauge.study.studies import Study, find_study, touch_study
from callgauge.upkeep.pairing import require_matching_store
from callgauge_workers.errors import CallgaugeError


@dataclass(frozen=True)
class Removal:
    study: str
    batch: str | None
    calls: int
    assignments: int
    ratings: int
    ratings_in_no_file: int
    """Those of ``ratings`` that were given in the dashboard, which no ingest can bring back."""
    recordings: int
    deleted_runs: list[int]
    stale_runs: list[int]
    stale_models: list[str]
    """The files of the study's models that learned from something which is gone."""


def remove_study(home: Home, study: str, *, dry_run: bool = False) -> Removal:
    """Delete a study with its runs, and the recordings and features that no other study uses."""
    return _remove(home, study, None, dry_run)


def remove_batch(home: Home, batch: str, *, study: str | None = None, dry_run: bool = False) -> Removal:
    """Delete a batch's assignments and ratings, and the calls and recordings that nothing else brought."""
    return _remove(home, study, batch, dry_run)


def _remove(home: Home, study: str | None, batch: str | None, dry_run: bool) -> Removal:
    require_matching_store(home)
    with home.writing() as connection:
        found = find_study(connection, study)
        refuse_while_running(connection, runs.c.study_id == found.id)
        removal = (
            _delete_study(connection, found) if batch is None else _delete_batch(connection, found, batch)
        )
        if dry_run:
            connection.rollback()
            return removal
    discard_unused_files(home)
    return removal


def _delete_study(connection: sa.Connection, study: Study) -> Removal:
    its_ratings = ratings.c.call_id.in_(sa.select(calls.c.id).where(calls.c.study_id == study.id))
    counts = (
        count_rows(connection, calls, calls.c.study_id == study.id),
        count_rows(connection, assignments, assignments.c.study_id == study.id),
        count_rows(connection, ratings, its_ratings),
        count_rows(connection, ratings, its_ratings, ~ratings.c.ingested),
    )
    its_runs = sorted(connection.scalars(sa.select(runs.c.id).where(runs.c.study_id == study.id)))
    its_models = model_files(connection, models.c.study_id == study.id)
    connection.execute(studies.delete().where(studies.c.id == study.id))
    return Removal(study.name, None, *counts, release_recordings(connection), its_runs, [], its_models)


def _delete_batch(connection: sa.Connection, study: Study, batch: str) -> Removal:
    batch_id, name = _find_batch(connection, study, batch)
    its_assignments = sa.select(assignments.c.id).where(assignments.c.batch_id == batch_id)
    its_ratings = ratings.c.assignment_id.in_(its_assignments)
    counts = (
        count_rows(connection, assignments, assignments.c.batch_id == batch_id),
        count_rows(connection, ratings, its_ratings),
        count_rows(connection, ratings, its_ratings, ~ratings.c.ingested),
    )
    labels = rated_by(connection, its_ratings)
    named = {call_id for _, _, call_id in labels}
    named.update(connection.scalars(sa.select(calls.c.id).where(calls.c.batch_id == batch_id)))
    connection.execute(batches.delete().where(batches.c.id == batch_id))

    unclaimed = sa.select(calls.c.id).where(
        calls.c.study_id == study.id,
        ~calls.c.listed,
        calls.c.batch_id.is_(None),
        ~sa.exists().where(ratings.c.call_id == calls.c.id),
        ~sa.exists().where(checks.c.call_id == calls.c.id),
    )
    call_ids = named.intersection(connection.scalars(unclaimed))
    stale = mark_stale(connection, labels, call_ids, f"the batch {name} was removed")
    delete_calls(connection, call_ids)
    # A call that another batch also rates is now that batch's.
    heir = sa.select(sa.func.min(assignments.c.batch_id)).join_from(assignments, ratings)
    heir = heir.where(ratings.c.call_id == calls.c.id)
    orphans = (calls.c.study_id == study.id, calls.c.batch_id.is_(None))
    connection.execute(calls.update().where(*orphans).values(batch_id=heir.scalar_subquery()))
    touch_study(connection, study.id)
    stale_models = model_files(connection, models.c.study_id == study.id, models.c.stale.is_not(None))
    return Removal(
        study.name, name, len(call_ids), *counts, release_recordings(connection), [], stale, stale_models
    )


def _find_batch(connection: sa.Connection, study: Study, batch: str) -> tuple[int, str]:
    """By its name, or by its file's."""
    query = (
        sa.select(batches.c.name, batches.c.id).where(batches.c.study_id == study.id).order_by(batches.c.name)
    )
    ids = dict(connection.execute(query).all())
    for name in (batch, batch.removesuffix(PurePosixPath(batch).suffix)):
        if name in ids:
            return ids[name], name
    known = f"Its batches are: {', '.join(ids)}." if ids else "It has no batches."
    raise CallgaugeError(f"The study {study.name} has no batch {batch!r}. {known}")
