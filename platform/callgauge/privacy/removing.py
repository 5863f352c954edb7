"""Takes a batch, another file, a folder or a whole study out of the home."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.collecting import items, sessions
from callgauge.db.tables.models import models
from callgauge.db.tables.ratings import assignments, ratings
from callgauge.db.tables.runs import runs
from callgauge.db.tables.studies import batches, calls, studies
from callgauge.home import Home
from callgauge.ingest.files import batch_name
from callgauge.ingest.frames import is_among
from callgauge.ingest.ledger.history import (
    add_ingest,
    current_ledger,
    kept_ledgers,
    latest_ingest,
    lock_ledgers,
    read_ledger,
    write_ledger,
)
from callgauge.ingest.ledger.ledger import INHERITED, Ledger
from callgauge.ingest.ledger.media import tidied
from callgauge.ingest.ledger.namesakes import with_namesakes_apart
from callgauge.ingest.saving.study import save_study
from callgauge.ingest.saving.wording import replaced_ratings
from callgauge.ingest.tables.spelling import listed
from callgauge.privacy.deleting import (
    count_rows,
    discard_unused_files,
    mark_stale,
    model_files,
    rated_by,
    refuse_while_running,
    release_recordings,
)
from callgauge.study.studies import Study, find_study, touch_study
from callgauge.study.surveys import delete_empty_calls
from callgauge.upkeep.pairing import require_matching_store
from callgauge_workers.errors import CallgaugeError


@dataclass(frozen=True)
class Removal:
    """How much was removed with a batch or a study."""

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
    restored_ratings: int = 0
    """Those that the batch had overruled, and that have their earlier value again."""


def remove_study(home: Home, study: str, *, dry_run: bool = False) -> Removal:
    """Delete a study with its runs, and the recordings and features that no other study uses.

    Args:
        home, study, dry_run: See ``help(callgauge)``.

    Returns:
        How much was removed.

    Example:
        >>> remove_study(home, "pilot", dry_run=True).calls
        24
    """
    return _remove(home, study, None, dry_run)


def remove_batch(home: Home, batch: str, *, study: str | None = None, dry_run: bool = False) -> Removal:
    """Take a batch out of a study. What it added goes, and what it replaced returns.

    Args:
        batch: A batch's name, a file's name or path, or the path of a folder that was ingested.
        home, study, dry_run: See ``help(callgauge)``.

    Returns:
        How much was removed.

    Example:
        >>> remove_batch(home, "ratings.csv", dry_run=True).ratings
        72
    """
    return _remove(home, study, batch, dry_run)


def _remove(home: Home, study: str | None, batch: str | None, dry_run: bool) -> Removal:
    require_matching_store(home)
    with home.writing() as connection:
        lock_ledgers(connection)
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
    ledger = current_ledger(connection, study)
    collected = sa.select(batches.c.id).where(
        batches.c.study_id == study.id,
        batches.c.name == batch,
        sa.exists().where(assignments.c.batch_id == batches.c.id, ~assignments.c.ingested),
    )
    batch_id = connection.scalar(collected)
    chosen, name = _find_files(ledger, batch)
    if chosen.empty and batch_id is None:
        names = connection.scalars(
            sa.select(batches.c.name).filter_by(study_id=study.id).order_by("name")
        ).all()
        others = ledger.files["file"][~ledger.files["file"].map(batch_name).isin(names)].unique()
        known = f"Its batches are: {listed(names, 50)}." if names else "It has no batches."
        more = f" Its other files are: {listed(others)}." if len(others) else ""
        raise CallgaugeError(f"The study {study.name} has no batch {batch!r}. {known}{more}")
    reason = f"the batch {name} was removed"
    # What the rating page collected is in no ledger.
    its_work = assignments.c.batch_id == batch_id
    entered = ratings.c.assignment_id.in_(sa.select(assignments.c.id).where(its_work))
    work, in_no_file = count_rows(connection, assignments, its_work), count_rows(connection, ratings, entered)
    stale = mark_stale(connection, rated_by(connection, entered), [], reason)
    given = sa.select(items.c.call_id).select_from(items.join(sessions).join(assignments)).where(its_work)
    its_calls = set(connection.scalars(given))
    connection.execute(assignments.delete().where(its_work))
    named_only = delete_empty_calls(connection, its_calls)

    remaining = _without(ledger, chosen)
    changes = save_study(connection, study.id, remaining, reason=reason)
    if not latest_ingest(connection, study.id):
        write_ledger(connection, add_ingest(connection, study.id, None), remaining)
    for ingest in kept_ledgers(connection, study.id):
        earlier = read_ledger(connection, ingest)
        # The same file may have stood in another folder then.
        namesakes = earlier.files["file"].isin(chosen["file"]) & ~is_among(
            earlier.files, remaining.files, ["folder", "file"]
        )
        write_ledger(connection, ingest, _without(earlier, earlier.files[namesakes]))
    touch_study(connection, study.id)
    gone = {table: len(change.removed) for table, change in changes.of.items()}
    return Removal(
        study.name,
        name,
        gone[calls] + named_only,
        gone[assignments] + work,
        gone[ratings] + in_no_file,
        in_no_file,
        release_recordings(connection),
        [],
        sorted({*stale, *changes.stale_runs}),
        model_files(connection, models.c.study_id == study.id, models.c.stale.is_not(None)),
        len(replaced_ratings(changes)) - gone[ratings],
    )


def _find_files(ledger: Ledger, wanted: str) -> tuple[pd.DataFrame, str]:
    """The ledger's files that a name or path means, and what to call them."""
    files = ledger.files.assign(batch=ledger.files["file"].map(batch_name).astype("str"))
    path = str(Path(wanted).expanduser().resolve())
    # By its own name first, since that may hold a dot. Any download's name means them all.
    for name in [wanted, *files["batch"][files["file"] == wanted].head(1), wanted.rpartition(".")[0]]:
        chosen = files[files["batch"] == name]
        places = chosen[chosen["folder"] != INHERITED].drop_duplicates("folder")
        if len(places) > 1:
            paths = listed(places["folder"] + "/" + places["file"], 20)
            raise CallgaugeError(f"Several of the study's folders have {name}. Give --batch one of: {paths}.")
        if len(chosen):
            return chosen, chosen["batch"].iloc[0]
    whole = files["folder"] + "/" + files["file"]
    return files[
        (files["folder"] != INHERITED) & (whole.isin([wanted, path]) | files["folder"].isin([wanted, path]))
    ], wanted


def _without(ledger: Ledger, files: pd.DataFrame) -> Ledger:
    """A folder's settings go with its last file, unless they are all that the study has."""
    kept = tidied(with_namesakes_apart(ledger.without_sources(files.index)))
    emptied = set(files["folder"]) - {INHERITED, *kept.files["folder"].unique()}
    settings = {folder: keys for folder, keys in kept.settings.items() if folder not in emptied}
    return replace(kept, settings=settings or kept.settings)
