"""Loads a study folder into the home, all or nothing."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import sqlalchemy as sa

from callgauge.db.tables.ingests import ingests
from callgauge.db.tables.studies import studies
from callgauge.digests import digest
from callgauge.home import Home
from callgauge.ingest.contents import Contents
from callgauge.ingest.files import list_files
from callgauge.ingest.folder import SETTINGS_FILE, read_settings, read_tables
from callgauge.ingest.intake import Intake
from callgauge.ingest.ledger.forgetting import Cleaned, purge_history, with_redacted_names, without_forgotten
from callgauge.ingest.ledger.history import current_ledger, latest_ingest, lock_ledgers
from callgauge.ingest.ledger.ledger import INHERITED, UPLOAD, Ledger, empty_ledger, ledger_of
from callgauge.ingest.ledger.media import tidied
from callgauge.ingest.ledger.updating import updated
from callgauge.ingest.recordings import Reach, gather_recordings, offered_folders, reaches_outside
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.steps import note_what_is_left, save_step
from callgauge.ingest.unchanged import findings_of, folder_digest, repeated_report
from callgauge.ingest.unlisted import check_unlisted
from callgauge.progress import Progress, no_progress
from callgauge.study.forgotten import Forgotten, forget_theirs
from callgauge.study.studies import Study, find_study, study_names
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
    """Make the study follow the folder's files: add what is new, correct what changed, withdraw what is gone.

    ``recordings`` is a folder whose files are matched to calls by name. ``fetch`` downloads the recordings
    that are URLs, and ``fetch_private`` does so even where a worker's URL leads to a private address.
    ``confined`` trusts the folder's own tables no more than a worker: use it for an upload.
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
    files = folder_digest(*dict.fromkeys([folder, *offered_folders(folder, settings, reach)]))
    inputs = digest(origin, files, settings.model_dump_json(), reach)
    with _home_for(home, dry_run) as home:
        with home.reading() as connection:
            seen = _look(connection, settings.name)
        if seen.latest and seen.latest.fingerprint == _fingerprint(home, seen, inputs):
            return repeated_report(settings.name, dry_run, seen.latest.findings)
        contents = read_tables(folder, settings, progress)
        while not (report := _try_ingest(home, contents, origin, inputs, reach, dry_run, progress)):
            progress("The study changed meanwhile, so starting again", 0, 1)
    return report


class _Seen(NamedTuple):
    """The state of a study on which an ingest builds."""

    study: Study | None
    latest: sa.Row[Any] | None
    forgotten: Forgotten

    @property
    def version(self) -> tuple[object, ...]:
        """Ratings from the rating page make no difference to it."""
        return self.study and (self.study.id, self.study.base_revision), self.latest, len(self.forgotten)


def _look(connection: sa.Connection, name: str) -> _Seen:
    study = find_study(connection, name) if name in study_names(connection) else None
    return _Seen(study, study and latest_ingest(connection, study.id), Forgotten(connection, name))


def _fingerprint(home: Home, seen: _Seen, inputs: str) -> str:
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
        seen = _look(connection, name)
        old = current_ledger(connection, seen.study) if seen.study else empty_ledger()
        intake = Intake(home, connection, seen.forgotten, dry_run=dry_run)
    forgotten = seen.forgotten
    folder = forgotten.redact(origin or _next_upload(old))
    given = with_redacted_names(ledger_of(contents, folder), forgotten)
    # A file that cannot be read for now is no reason to withdraw what it said.
    in_folder = forgotten.redact(list(set(list_files(contents.folder)) - set(contents.broken)))
    update = updated(old, given, in_folder)
    cleaned = without_forgotten(update.ledger, forgotten)
    report = IngestReport(name, dry_run, notes=list(contents.notes))
    left_out = (
        len(cleaned.theirs.calls),
        len(update.ledger.rows["ratings"]) - len(cleaned.ledger.rows["ratings"]),
    )
    if any(left_out):
        report.notes.append(
            "Left out, as from or about people who were forgotten: {:,} calls and {:,} ratings.".format(
                *left_out
            )
        )
    news = [*update.notes, *check_unlisted(old, cleaned.ledger, folder)]
    try:
        media = gather_recordings(contents, cleaned.ledger, folder, reach, intake, report, progress)
        ledger = tidied(replace(cleaned.ledger, media=media))
        with _transaction(home, dry_run) as connection:
            lock_ledgers(connection)
            if _look(connection, name).version != seen.version:
                return None
            study_id = seen.study.id if seen.study else _add_study(connection, name, report)
            if seen.study and not seen.latest:
                news += _take_over(connection, seen.study, old, contents, report)
            intake.record(connection)
            ingest = save_step(
                connection, study_id, ledger, folder, report, has_new_files=update.has_new_files
            )
            news += _keep_forgotten_out(connection, study_id, name, old, cleaned)
            note_what_is_left(connection, study_id, report)
            report.notes, report.recordings_without_calls = forgotten.redact(
                [report.notes, report.recordings_without_calls]
            )
            # Downloads, and files outside the folders, may have changed unseen.
            repeatable = not (dry_run or reach.fetch or reaches_outside(media))
            fingerprint = _fingerprint(home, _look(connection, name), inputs) if repeatable else None
            connection.execute(
                ingests.update().filter_by(study_id=study_id).values(fingerprint=None, findings=None)
            )
            connection.execute(
                ingests.update()
                .filter_by(id=ingest)
                .values(fingerprint=fingerprint, findings=findings_of(report))
            )
    finally:
        with suppress(CallgaugeError):
            intake.discard_unrecorded()
    report.notes += news
    return report


def _next_upload(ledger: Ledger) -> str:
    numbers = (int(folder.removeprefix(UPLOAD)) for folder in ledger.settings if folder.startswith(UPLOAD))
    return f"{UPLOAD}{max(numbers, default=0) + 1}"


def _add_study(connection: sa.Connection, name: str, report: IngestReport) -> int:
    report.count("study", added=1)
    inserted = studies.insert().values(name=name, revision=0, attributes=[], synthetic=False)
    return connection.execute(inserted.returning(studies.c.id)).scalar_one()


def _take_over(
    connection: sa.Connection, study: Study, ledger: Ledger, contents: Contents, report: IngestReport
) -> list[str]:
    """Start the history of a study that has none, and settle who is who. Returns what that changed."""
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


def _keep_forgotten_out(
    connection: sa.Connection, study_id: int, name: str, old: Ledger, cleaned: Cleaned
) -> list[str]:
    """The files may show for the first time that an id or a call is a forgotten person's."""
    forget_theirs(connection, study_id, *cleaned.theirs, cleaned.recordings)
    if not old.mentions["call"].isin(cleaned.theirs.calls).any():
        return []
    purge_history(connection, name)
    return [
        "Some stored calls turn out to be a forgotten person's, and are taken out. "
        "Run `callgauge forget` for them again, to wipe the files."
    ]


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
