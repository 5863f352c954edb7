"""Loads a study folder into the home, all or nothing."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from callgauge.db.tables.studies import studies
from callgauge.digests import digest
from callgauge.features.turn_detection import propose_channels
from callgauge.home import Home
from callgauge.ingest.contents import Contents
from callgauge.ingest.folder import SETTINGS_FILE, read_settings, read_tables
from callgauge.ingest.intake import Intake
from callgauge.ingest.ledger.forgetting import purge_history, remember_theirs, without_calls_of
from callgauge.ingest.ledger.history import lock_ledgers
from callgauge.ingest.ledger.inheriting import inherited_ledger
from callgauge.ingest.ledger.ledger import INHERITED
from callgauge.ingest.ledger.media import tidied
from callgauge.ingest.planning import Seen, look, plan_ingest
from callgauge.ingest.recordings import Reach, gather_recordings, offered_folders, reaches_outside
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.steps import note_what_is_left, save_step
from callgauge.ingest.settings import StudySettings
from callgauge.ingest.unchanged import folder_digest, remember_findings, repeated_report
from callgauge.progress import Progress, no_progress
from callgauge.study.studies import Study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.store import recording_path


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
    """Load a study folder, all or nothing: add what is new, correct what changed, and withdraw what is gone.

    Args:
        path: The folder, or its settings file.
        recordings: A folder whose files are matched to calls by name.
        fetch: Download the recordings that are URLs.
        fetch_private: The same, even where a worker's URL leads to a private address.
        confined: Let no table name a file outside the folder, or a private address. Use it for uploads.
        home, dry_run, progress: See ``help(callgauge)``.

    Returns:
        What was added, changed, withdrawn and excluded.

    Example:
        >>> ingest_study("new-home", "pilot").added["calls"]
        24
    """
    settings_file, settings = read_settings(Path(path).expanduser().absolute())
    folder = settings_file.parent
    reach = Reach(
        Path(recordings).absolute() if recordings else None, fetch or fetch_private, fetch_private, confined
    )
    # A second settings file makes a folder of its own.
    known_as = folder.resolve() / ("" if settings_file.name == SETTINGS_FILE else settings_file.name)
    origin = (
        None
        if known_as.is_relative_to(home.path / "uploads")
        else os.fsencode(known_as).decode(errors="replace")
    )
    return ingest_folder(home, folder, settings, origin, reach, dry_run, progress)


def ingest_folder(
    home: Home,
    folder: Path,
    settings: StudySettings,
    origin: str | None,
    reach: Reach,
    dry_run: bool,
    progress: Progress,
) -> IngestReport:
    """Load the folder's files in place of those that last came from ``origin``, which an upload lacks."""
    files = folder_digest(*dict.fromkeys([folder, *offered_folders(folder, settings, reach)]))
    inputs = digest(origin, files, settings.model_dump_json(), reach)
    with _home_for(home, dry_run) as home:
        with home.reading() as connection:
            seen = look(connection, settings.name)
        if seen.latest and seen.latest.fingerprint == _fingerprint(home, seen, inputs):
            return repeated_report(settings.name, dry_run, seen.latest.findings)
        contents = read_tables(folder, settings, progress)
        while not (report := _try_ingest(home, contents, origin, inputs, reach, dry_run, progress)):
            progress("The study changed meanwhile, so starting again", 0, 1)
        if not dry_run:
            report.effects.extend(propose_channels(home, settings.name, progress))
    return report


def _fingerprint(home: Home, seen: Seen, inputs: str) -> str:
    """Of all that an ingest's outcome depends on."""
    in_store = sorted(home.store.names(recording_path("")))
    return digest(inputs, seen.study and seen.study.revision, len(seen.forgotten), in_store)


def _try_ingest(
    home: Home,
    contents: Contents,
    origin: str | None,
    inputs: str,
    reach: Reach,
    dry_run: bool,
    progress: Progress,
) -> IngestReport | None:
    """Recordings are copied before the database is locked. Returns None if the study changed meanwhile."""
    name = contents.settings.name
    with home.reading() as connection:
        seen = look(connection, name)
        plan = plan_ingest(connection, seen, contents, origin, reach)
        intake = Intake(home, connection, seen.forgotten, dry_run=dry_run)
    report, news = IngestReport(name, dry_run, notes=plan.notes), plan.news
    try:
        media = gather_recordings(contents, plan.cleaned.ledger, plan.folder, reach, intake, report, progress)
        ledger = replace(plan.cleaned.ledger, media=media)
        ledger = tidied(without_calls_of(ledger, intake.forgotten_files, plan.folder, contents.folder))
        with _transaction(home, dry_run) as connection:
            lock_ledgers(connection)
            if look(connection, name).version != seen.version:
                return None
            study_id = seen.study.id if seen.study else _add_study(connection, name, report)
            if seen.study and not seen.latest:
                news += _take_over(connection, seen.study, contents, report)
            intake.record(connection)
            ingest = save_step(
                connection, study_id, ledger, plan.folder, report, has_new_files=plan.has_new_files
            )
            remember_theirs(connection, study_id, plan.cleaned, seen.forgotten)
            if plan.unmasked:
                purge_history(connection, name, plan.unmasked)
            note_what_is_left(connection, study_id, report)
            report.notes = seen.forgotten.redact(report.notes)
            report.recordings_without_calls = seen.forgotten.redact(report.recordings_without_calls)
            # Downloads, and files outside the folders, may change unseen.
            if not (dry_run or reach.fetch or reaches_outside(media)):
                remember_findings(
                    connection, ingest, _fingerprint(home, look(connection, name), inputs), report
                )
    finally:
        with suppress(CallgaugeError):
            intake.discard_unrecorded()
    report.notes += news
    return report


def _add_study(connection: sa.Connection, name: str, report: IngestReport) -> int:
    report.count("study", added=1)
    inserted = studies.insert().values(name=name, revision=0, attributes=[], synthetic=False)
    return connection.execute(inserted.returning(studies.c.id)).scalar_one()


def _take_over(
    connection: sa.Connection, study: Study, contents: Contents, report: IngestReport
) -> list[str]:
    """Start the history of a study that has none, and settle who is who. Returns what that changed."""
    ledger = inherited_ledger(connection, study)
    exact = {"exact_ids": True} if contents.settings.exact_ids else {}
    settled = IngestReport(study.name, report.dry_run)
    save_step(
        connection,
        study.id,
        replace(ledger, settings={INHERITED: ledger.settings[INHERITED] | exact}),
        None,
        settled,
    )
    report.mark_stale(settled.stale_runs)
    return [f"From the study's earlier ingests: {effect}" for effect in settled.effects]


@contextmanager
def _home_for(home: Home, dry_run: bool) -> Iterator[Home]:
    """A dry run does not so much as create the home."""
    if not dry_run or home.exists:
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
