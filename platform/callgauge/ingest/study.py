"""Loads a study folder into the home, all or nothing."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.studies import calls, studies
from callgauge.home import Home
from callgauge.ingest.contents import Contents
from callgauge.ingest.folder import read_folder
from callgauge.ingest.forgetting import without_forgotten
from callgauge.ingest.intake import Intake
from callgauge.ingest.lookalikes import lookalike_notes
from callgauge.ingest.recordings import KINDS, Reach, gather_recordings
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.assignments import save_assignments, save_checks
from callgauge.ingest.saving.calls import save_calls, stored_calls
from callgauge.ingest.saving.ratings import save_ratings
from callgauge.ingest.saving.rows import looked_up
from callgauge.ingest.saving.study import save_rubrics, save_study
from callgauge.ingest.saving.turn_times import refuse_turns_beyond_recordings
from callgauge.ingest.saving.turns import save_turns
from callgauge.progress import Progress, no_progress
from callgauge.study.forgotten import Forgotten
from callgauge.study.studies import touch_study
from callgauge_workers.errors import CallgaugeError


def ingest_study(
    home: Home,
    path: str | os.PathLike[str],
    *,
    dry_run: bool = False,
    recordings: str | os.PathLike[str] | None = None,
    fetch: bool = False,
    fetch_private: bool = False,
    confined: bool = False,
    progress: Progress = no_progress,
) -> IngestReport:
    """Add what is new in the folder, and correct what has changed.

    ``recordings`` is a folder whose files are matched to calls by name. ``fetch`` downloads the recordings
    that are URLs, and ``fetch_private`` does so even where a worker's URL leads to a private address.
    ``confined`` trusts the folder's own tables no more than a worker: use it for an upload.
    """
    contents = read_folder(Path(path).expanduser().absolute(), progress)
    reach = Reach(
        Path(recordings).absolute() if recordings else None, fetch or fetch_private, fetch_private, confined
    )
    name = contents.settings.name
    with _home_for(home, dry_run) as home:
        with home.reading() as connection:
            forgotten = Forgotten(connection, name)
            stored = stored_calls(connection, sa.select(studies.c.id).filter_by(name=name).scalar_subquery())
            intake = Intake(home, connection, forgotten, dry_run=dry_run)
        contents = without_forgotten(contents, forgotten)
        report = IngestReport(name, dry_run, notes=[*contents.notes, *lookalike_notes(contents)])
        try:
            media = gather_recordings(contents, stored, reach, intake, report, progress)
            with _transaction(home, dry_run) as connection:
                if len(Forgotten(connection, name)) != len(forgotten):
                    raise CallgaugeError(
                        "Someone was forgotten during this ingest. Nothing was saved: run it again."
                    )
                _save(connection, contents, media, intake, report)
        except BaseException:
            with suppress(CallgaugeError):
                intake.undo()
            raise
    report.recordings_without_calls = forgotten.redact(report.recordings_without_calls)
    return report


@contextmanager
def _home_for(home: Home, dry_run: bool) -> Iterator[Home]:
    """A dry run does not so much as create the home."""
    address = sa.make_url(home.database_url) if home.database_url.startswith("sqlite") else None
    if not dry_run or address is None or Path(address.database or "").exists():
        yield home
        return
    with tempfile.TemporaryDirectory() as folder:
        empty = Home(folder, database_url=f"sqlite:///{folder}/empty.db", store_url=folder)
        try:
            yield empty
        finally:
            empty.engine.dispose()


@contextmanager
def _transaction(home: Home, dry_run: bool) -> Iterator[sa.Connection]:
    """A dry run does all that a real one does, and takes it back."""
    with home.writing() as connection:
        in_memory = dry_run and connection.dialect.name == "sqlite"
        if in_memory:
            # Pages that outgrow the cache would stay in the log file, even after a rollback.
            connection.exec_driver_sql("PRAGMA cache_spill=1000000000")
        yield connection
        if in_memory:
            connection.exec_driver_sql("PRAGMA cache_spill=1")
        if dry_run:
            connection.rollback()


def _save(
    connection: sa.Connection, contents: Contents, media: pd.DataFrame, intake: Intake, report: IngestReport
) -> None:
    settings = contents.settings
    study_id = save_study(connection, settings, report)
    ids = {"rubric": save_rubrics(connection, study_id, settings, report)}
    ids["assignment"] = save_assignments(connection, study_id, contents.assignments, report)
    file_ids = pd.Series(intake.record(connection, report), dtype="Int64")
    media = media.assign(**{f"{kind}_id": looked_up(media[f"{kind}_hash"], file_ids) for kind in KINDS})
    ids["call"] = save_calls(connection, study_id, contents, media, report)

    def with_ids(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(**{f"{key}_id": looked_up(rows[key], ids[key]) for key in ids if key in rows})

    save_turns(connection, study_id, with_ids(contents.turns), report)
    refuse_turns_beyond_recordings(connection, study_id, contents.turns)
    save_ratings(connection, study_id, with_ids(contents.ratings), settings, report)
    save_checks(connection, study_id, with_ids(contents.checks), report)
    if report.changes_anything:
        touch_study(connection, study_id)
    bare = sa.select(calls.c.name).filter_by(study_id=study_id, recording_id=None, video_id=None)
    report.calls_without_recordings = list(connection.scalars(bare.order_by(calls.c.id)))
