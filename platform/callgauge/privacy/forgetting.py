"""Erases a person from a home, for good."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import sqlalchemy as sa

from callgauge.db.frames import chunks
from callgauge.db.tables.ingests import withdrawn_ratings
from callgauge.db.tables.models import models
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.runs import cells, examples, features, targets
from callgauge.db.tables.studies import calls, recordings, rubrics
from callgauge.home import Home
from callgauge.ingest.ledger.forgetting import purge_history
from callgauge.ingest.ledger.history import lock_ledgers
from callgauge.privacy.deleting import (
    count_rows,
    delete_folder,
    delete_media,
    discard_unused_files,
    mark_stale,
    model_files,
    rated_by,
    refuse_while_running,
    release_recordings,
)
from callgauge.privacy.identifying import record_person
from callgauge.privacy.redacting import redact_mentions
from callgauge.privacy.traces import Traces, delete_traces, find_traces
from callgauge.privacy.wiping import compact, holds_id, wipe_backups
from callgauge.study.forgotten import Forgotten
from callgauge.study.mentions import is_distinctive
from callgauge.study.studies import find_study, study_names, touch_study
from callgauge.text_files import plain_text
from callgauge.upkeep.copying import discard_unfinished_restores
from callgauge.upkeep.pairing import require_matching_store
from callgauge_workers.errors import CallgaugeError

_REASON = "a person was forgotten"
_LONGEST_ID = 500


@dataclass(frozen=True)
class Erasure:
    """How much was erased to forget a person."""

    studies: list[str]
    """Those in which the person called or rated."""
    calls: int
    recordings: int
    ratings: int
    assignments: int
    others_calls_losing_a_recording: int
    mentions: int
    stale_runs: list[int]
    models_to_retrain: list[str]
    """The files of all stale models: one that an earlier deletion made stale may hold the person too."""
    ids: list[str]
    """The id that was given, and then the others by which the home knew that person."""
    deleted_backups: tuple[Path, ...] = ()
    files_to_check: tuple[Path, ...] = ()
    """Files that somebody else put in the home, which hold the id and were left alone."""
    similar_ids: tuple[str, ...] = ()
    """Phone numbers that differ from the given one only by a country or area code. They stay."""


def forget_person(
    home: Home,
    person: str,
    *,
    study: str | None = None,
    role: Literal["caller", "rater", "any"] | None = None,
    dry_run: bool = False,
) -> Erasure:
    """Erase a caller or rater from every study, or from one, and keep later ingests from bringing them back.

    It cannot be undone. If it is cut short, calling it again finishes the job.

    Args:
        person: Any of their ids.
        role: Whose id it is. A short one such as ``"3"``, which may be several people's, is refused without
            it.
        home, study, dry_run: See ``help(callgauge)``.

    Returns:
        How much was erased.

    Example:
        >>> forget_person(home, "caller-0001", dry_run=True).calls
        2
    """
    person = plain_text(person).strip()
    if not (0 < len(person) <= _LONGEST_ID and person.isprintable()):
        raise CallgaugeError("Give the person's id as the study's files spell it, such as their WorkerId.")
    if role not in (None, "caller", "rater", "any"):
        raise CallgaugeError(f"There is no role {role!r} to forget. Use caller, rater or any.")
    require_matching_store(home)
    with home.writing() as connection:
        lock_ledgers(connection)
        refuse_while_running(connection)
        names = study_names(connection) if study is None else [find_study(connection, study).name]
        ids, similar = record_person(connection, person, names, study, role)
        erasure = replace(_erase_rows(connection, ids, names, study), similar_ids=tuple(similar))
        if dry_run:
            connection.rollback()
            return erasure
    discard_unused_files(home)
    _delete_stray_media(home)
    # These are copies of files that were ingested, and there is no telling whose they are.
    delete_folder(home, "uploads")
    discard_unfinished_restores(home)
    deleted_backups = wipe_backups(home, ids, study)
    compact(home.engine)
    return replace(erasure, deleted_backups=tuple(deleted_backups), files_to_check=_foreign_files(home, ids))


def _erase_rows(connection: sa.Connection, ids: list[str], names: list[str], study: str | None) -> Erasure:
    found = {name: find_traces(connection, name) for name in names}
    traces = list(found.values())
    labels = [label for each in traces for label in rated_by(connection, each.ratings)]
    labels += [label for each in traces for label in _once_rated(connection, each)]
    their_calls = {call_id for each in traces for call_id in each.calls}
    their_media = {recording_id for each in traces for recording_id in each.recordings}
    changed_calls = their_calls | {
        call_id
        for chunk in chunks(their_media)
        for link in (calls.c.recording_id, calls.c.video_id)
        for call_id in connection.scalars(sa.select(calls.c.id).where(link.in_(chunk)))
    }
    stale_runs = mark_stale(connection, labels, changed_calls, _REASON)
    erasure = Erasure(
        studies=sorted(name for name, each in found.items() if _holds_any(connection, each)),
        calls=len(their_calls),
        recordings=len(their_media),
        ratings=sum(count_rows(connection, ratings, each.ratings) for each in traces),
        assignments=sum(len(each.assignments) for each in traces),
        others_calls_losing_a_recording=len(changed_calls) - len(their_calls),
        mentions=0,
        stale_runs=stale_runs,
        models_to_retrain=model_files(connection, models.c.stale.is_not(None)),
        ids=ids,
    )
    for each in traces:
        delete_traces(connection, each)
    _delete_frozen_copies(connection, labels)
    # The words of any call may have held the id.
    connection.execute(features.delete().where(features.c.call_id.is_not(None)))
    # Other studies too may keep a recording of theirs for `undo`.
    for name in study_names(connection):
        purge_history(connection, name, found[name].calls.values() if name in found else ())
        touch_study(connection, find_study(connection, name).id)
    release_recordings(connection)
    return replace(erasure, mentions=redact_mentions(connection, ids, study))


def _once_rated(connection: sa.Connection, traces: Traces) -> list[tuple[int, str, int]]:
    """The labels in which their withdrawn ratings had a part, and which a run may have frozen."""
    labels = sa.select(rubrics.c.id, withdrawn_ratings.c.role, calls.c.id).where(
        traces.rows[withdrawn_ratings],
        (rubrics.c.study_id == traces.study_id) & (rubrics.c.name == withdrawn_ratings.c.rubric),
        (calls.c.study_id == traces.study_id) & (calls.c.name == withdrawn_ratings.c.call),
    )
    return [(rubric_id, role, call_id) for rubric_id, role, call_id in connection.execute(labels.distinct())]


def _holds_any(connection: sa.Connection, traces: Traces) -> bool:
    return bool(
        traces.calls
        or traces.assignments
        or any(
            connection.execute(table.select().where(theirs).limit(1)).first()
            for table, theirs in traces.rows.items()
        )
    )


def _delete_frozen_copies(connection: sa.Connection, labels: list[tuple[int, str, int]]) -> None:
    """Where the person was a call's only rater, the label that a run froze is their rating."""
    still_rated = sa.exists().where(
        ratings.c.call_id == examples.c.call_id,
        ratings.c.rubric_id == targets.c.rubric_id,
        ratings.c.role == targets.c.role,
    )
    copies = sa.select(examples.c.id, examples.c.target_id).join(targets).where(~still_rated)
    for chunk in chunks(labels, 1000):
        theirs = sa.tuple_(targets.c.rubric_id, targets.c.role, examples.c.call_id).in_(chunk)
        for rows in chunks(connection.execute(copies.where(theirs)).all()):
            connection.execute(examples.delete().where(examples.c.id.in_([row.id for row in rows])))
            affected = cells.c.target_id.in_({row.target_id for row in rows})
            connection.execute(cells.update().where(affected).values(scores=None, fingerprint=None))


def _delete_stray_media(home: Home) -> None:
    """An ingest that was killed leaves copies that the database never came to know."""
    with home.reading() as connection:
        gone = Forgotten(connection, None)
        known = set(connection.scalars(sa.select(recordings.c.sha256)))
    # From a shared store, only what is known to be forgotten goes.
    own_store = home.has_own_store
    delete_media(home.store, lambda sha256: sha256 not in known if own_store else gone.has_recording(sha256))


def _foreign_files(home: Home, ids: list[str]) -> tuple[Path, ...]:
    if not (ids := list(filter(is_distinctive, ids))):
        return ()
    # The database is not read: closing a second handle on its file would drop SQLite's locks.
    database = Path(home.engine.url.database or "").resolve()
    ours = {home.folder / "store", *(Path(f"{database}{end}") for end in ("", "-wal", "-shm"))}
    return tuple(
        path
        for entry in sorted(set(home.folder.iterdir()) - ours)
        for path in (entry.rglob("*") if entry.is_dir() else [entry])
        if path.is_file() and not path.match("backups/*.db") and holds_id(path, ids)
    )
