"""Deletions that removing and forgetting share, with what follows from them for runs and the store."""

import shutil
from collections.abc import Callable, Collection
from contextlib import suppress

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.ingests import ingest_recordings
from callgauge.db.tables.models import models
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.runs import features, runs
from callgauge.db.tables.speech import call_parties, call_words, detections
from callgauge.db.tables.studies import calls, recordings, seen_files
from callgauge.features.cache import discard_orphaned_call_features
from callgauge.home import Home
from callgauge.results.stored_runs import is_held
from callgauge.study.staleness import mark_calls_changed, mark_models_stale, mark_ratings_changed
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.store import Store, features_folder, recording_path

_UNUSED = sa.and_(
    ~sa.exists().where(calls.c.recording_id == recordings.c.id),
    ~sa.exists().where(calls.c.video_id == recordings.c.id),
    ~sa.exists().where(ingest_recordings.c.recording_id == recordings.c.id),
)


def refuse_while_running(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> None:
    """A run that is under way would write back features and predictions of what was deleted."""
    if running := _runs_under_way(connection, *where):
        raise CallgaugeError(
            f"Run {running[0]} is under way, so nothing was deleted. Let it finish, or cancel it."
        )


def _runs_under_way(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[int]:
    started = connection.execute(runs.select().where(runs.c.status == "running", *where)).all()
    return [run.id for run in started if is_held(run)]


def count_rows(connection: sa.Connection, table: sa.Table, *where: sa.ColumnElement[bool]) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(table).where(*where)).scalar_one()


def rated_by(connection: sa.Connection, which: sa.ColumnElement[bool]) -> list[tuple[int, str, int]]:
    """The (rubric id, role, call id) of each label that these ratings have a part in."""
    labels = sa.select(ratings.c.rubric_id, ratings.c.role, ratings.c.call_id).where(which).distinct()
    return [(rubric_id, role, call_id) for rubric_id, role, call_id in connection.execute(labels)]


def mark_stale(
    connection: sa.Connection, labels: list[tuple[int, str, int]], call_ids: Collection[int], reason: str
) -> list[int]:
    """Mark the runs and models that used any of these, before they are deleted. Returns the runs' numbers."""
    mark_models_stale(connection, labels, call_ids, reason)
    return sorted(
        {*mark_ratings_changed(connection, labels, reason), *mark_calls_changed(connection, call_ids, reason)}
    )


def model_files(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[str]:
    return sorted(set(connection.scalars(sa.select(models.c.path).where(*where))))


def delete_calls(connection: sa.Connection, call_ids: Collection[int]) -> None:
    """Their turns, ratings and predictions go with them."""
    for chunk in chunks(call_ids):
        connection.execute(calls.delete().where(calls.c.id.in_(chunk)))


def release_recordings(connection: sa.Connection) -> int:
    """Count the recordings that neither a call nor `undo` needs, and see that nothing relies on their files.

    Their own rows stay until the files are gone, so that the next deletion finishes one that was cut short.
    """
    unused = sa.select(recordings.c.id).where(_UNUSED)
    for table in (features, seen_files, detections, call_parties, call_words):
        connection.execute(table.delete().where(table.c.recording_id.in_(unused)))
    return count_rows(connection, recordings, _UNUSED)


def discard_unused_files(home: Home) -> None:
    """Delete the released recordings, and the working copies that previews and interrupted runs left."""
    delete_folder(home, "cache")
    with home.writing() as connection:
        unused = set(connection.scalars(recordings.delete().where(_UNUSED).returning(recordings.c.sha256)))
        if unused:
            delete_media(home.store, unused.__contains__)
        discard_orphaned_call_features(home, connection)
        if not _runs_under_way(connection):
            home.store.delete("scratch")


def delete_media(store: Store, unwanted: Callable[[str], bool]) -> None:
    """Delete recordings by their SHA-256, with their features and any copy that was left half written."""
    for folder in (recording_path(""), features_folder("")):
        for name in store.names(folder):
            if unwanted(name.partition(".")[0]):
                store.delete(folder + name)


def delete_folder(home: Home, name: str) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(home.folder / name)
