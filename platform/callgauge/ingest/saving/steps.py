"""Saves a ledger as a step in its study's history, with all that `undo` needs to take it back."""

import sqlalchemy as sa

from callgauge.db.frames import insert_frame
from callgauge.db.tables.ingests import ingests, withdrawn_ratings
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls, rubrics
from callgauge.ingest.ledger.history import add_ingest, latest_ingest, write_ledger
from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.deleted import Deleter
from callgauge.ingest.saving.study import save_study
from callgauge.ingest.saving.wording import describe, replaced_ratings
from callgauge.study.staleness import stale_marks


def save_step(
    connection: sa.Connection,
    study_id: int,
    ledger: Ledger,
    folder: str | None,
    report: IngestReport,
    *,
    has_new_files: bool = False,
) -> int:
    """Return the ingest's number. One that makes no difference amends the one before."""
    stale_before = stale_marks(connection, study_id)
    deleter = Deleter(connection, keep=True)
    changes = save_study(connection, study_id, ledger, reading=folder, deleter=deleter)
    describe(changes, report)
    latest = latest_ingest(connection, study_id)
    connection.execute(ingests.update().filter_by(study_id=study_id).values(fingerprint=None, findings=None))
    if latest and not (report.changes_anything or has_new_files):
        write_ledger(connection, latest.id, ledger)
        return latest.id
    marks = stale_marks(connection, study_id)
    # A model may also have been deleted, with its rubric.
    made_stale = {
        key: [was, marks.get(key)]
        for key, was in (dict.fromkeys(marks) | stale_before).items()
        if marks.get(key, "") != was
    }
    counts = {"added": report.added, "changed": report.changed, "withdrawn": report.withdrawn}
    ingest = add_ingest(connection, study_id, folder, counts=counts, made_stale=made_stale)
    write_ledger(connection, ingest, ledger)
    deleter.store(ingest)
    replaced = replaced_ratings(changes)
    logged = [name for name in replaced if name in withdrawn_ratings.c and name != "id"]
    insert_frame(connection, withdrawn_ratings, replaced[logged].assign(ingest_id=ingest))
    report.ingest = None if report.dry_run else ingest
    return ingest


def note_what_is_left(connection: sa.Connection, study_id: int, report: IngestReport) -> None:
    """Tell the report which of the study's ratings do not count, and which of its calls have no recording."""
    in_study = ratings.c.rubric_id.in_(sa.select(rubrics.c.id).where(rubrics.c.study_id == study_id))
    counts = sa.select(ratings.c.excluded, sa.func.count()).where(in_study, ratings.c.excluded.is_not(None))
    report.excluded = dict(
        connection.execute(counts.group_by(ratings.c.excluded).order_by(ratings.c.excluded)).all()
    )
    bare = sa.select(calls.c.name).filter_by(study_id=study_id, recording_id=None, video_id=None)
    report.calls_without_recordings = list(connection.scalars(bare.order_by(calls.c.id)))
