"""Lists a study's ingests and what they withdrew, and takes the latest back."""

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.ingests import ingests
from callgauge.db.tables.ingests import withdrawn_ratings as withdrawn
from callgauge.db.tables.models import models
from callgauge.db.tables.ratings import assignments
from callgauge.db.tables.runs import runs
from callgauge.db.tables.studies import calls, studies
from callgauge.home import Home
from callgauge.ingest.ledger.forgetting import without_forgotten
from callgauge.ingest.ledger.history import MOST_UNDONE, kept_ledgers, lock_ledgers, read_ledger
from callgauge.ingest.ledger.ledger import empty_ledger
from callgauge.ingest.report import IngestReport
from callgauge.ingest.saving.deleted import restore_deleted
from callgauge.ingest.saving.rows import read_typed
from callgauge.ingest.saving.steps import note_what_is_left
from callgauge.ingest.saving.study import save_study
from callgauge.ingest.saving.wording import describe
from callgauge.privacy.deleting import (
    count_rows,
    discard_unused_files,
    model_files,
    refuse_while_running,
    release_recordings,
)
from callgauge.study.forgotten import Forgotten
from callgauge.study.staleness import set_stale_marks, stale_marks
from callgauge.study.studies import Study, find_study, touch_study
from callgauge.upkeep.pairing import require_matching_store
from callgauge_workers.errors import CallgaugeError

_VERBS = ("added", "changed", "withdrawn")


def list_ingests(home: Home, *, study: str | None = None) -> pd.DataFrame:
    """List the ingests that changed something and were not undone, the latest first.

    Args:
        home, study: See ``help(callgauge)``.

    Returns:
        A row for each: its number (``ingest``), ``study``, ``folder`` and ``ingested_at``; how many things it
        ``added``, ``changed`` and ``withdrawn``; and ``can_undo``, which is true of a study's latest.

    Example:
        >>> list_ingests(home)["study"].tolist()
        ['pilot']
    """
    with home.reading() as connection:
        query = sa.select(*ingests.c["id", "study_id", "folder", "created_at", "counts"], studies.c.name)
        query = query.join_from(ingests, studies).where(ingests.c.folder.is_not(None))
        if study is not None:
            query = query.where(studies.c.id == find_study(connection, study).id)
        rows = connection.execute(query.order_by(ingests.c.id.desc())).all()
        undoable = {_undoable(connection, study_id) for study_id in {row.study_id for row in rows}}
    return pd.DataFrame(
        [
            (
                *(row.id, row.name, row.folder, row.created_at),
                *({kind: n for kind, n in row.counts[verb].items() if n} for verb in _VERBS),
                row.id in undoable,
            )
            for row in rows
        ],
        columns=["ingest", "study", "folder", "ingested_at", *_VERBS, "can_undo"],
    )


def withdrawn_ratings(home: Home, *, study: str | None = None) -> pd.DataFrame:
    """List the ratings that a later ingest withdrew or corrected.

    Args:
        home, study: See ``help(callgauge)``.

    Returns:
        A row for each, with the ``ingest`` that did it, and any value that it was ``replaced_by``.

    Example:
        >>> withdrawn_ratings(home).empty
        True
    """
    columns = withdrawn.c["call", "rubric", "rater", "role", "turn", "start", "end", "value", "replaced_by"]
    query = (
        sa.select(ingests.c.id.label("ingest"), *columns)
        .join_from(withdrawn, ingests)
        .order_by(withdrawn.c.id)
    )
    with home.reading() as connection:
        return read_typed(connection, query.where(ingests.c.study_id == find_study(connection, study).id))


def undo_ingest(
    home: Home, *, study: str | None = None, ingest: int | None = None, dry_run: bool = False
) -> IngestReport:
    """Put a study back as it was before its latest ingest. By default, the study that was ingested last.

    What was entered in callgauge since then stays. Whoever was forgotten and whatever was removed stay out.

    Args:
        ingest: The number of the ingest that you mean. It is refused unless it is its study's latest.
        home, study, dry_run: See ``help(callgauge)``.

    Returns:
        What changed.

    Example:
        >>> undo_ingest(home, dry_run=True).study
        'pilot'
    """
    require_matching_store(home)
    with home.writing() as connection:
        lock_ledgers(connection)
        found, ingest = _choose(connection, study, ingest)
        refuse_while_running(connection, runs.c.study_id == found.id)
        report = IngestReport(found.name, dry_run, ingest=ingest, undone=True)
        _take_back(connection, found, ingest, report)
        release_recordings(connection)
        if dry_run:
            connection.rollback()
            return report
    discard_unused_files(home)
    return report


def _undoable(connection: sa.Connection, study_id: int) -> int | None:
    """The study's latest ingest, if it was the first or the ledger before it is still there."""
    kept = kept_ledgers(connection, study_id)
    return (
        kept[0]
        if len(kept) > 1 or count_rows(connection, ingests, ingests.c.study_id == study_id) == len(kept) == 1
        else None
    )


def _choose(connection: sa.Connection, study: str | None, ingest: int | None) -> tuple[Study, int]:
    query = (
        sa.select(ingests.c.id, studies.c.name)
        .join_from(ingests, studies)
        .where(ingests.c.folder.is_not(None))
    )
    if study is not None:
        query = query.where(studies.c.id == find_study(connection, study).id)
    if ingest is not None:
        query = query.where(ingests.c.id == ingest)
    chosen = connection.execute(query.order_by(ingests.c.id.desc()).limit(1)).first()
    if chosen is None:
        which = "no ingest" if ingest is None else f"no ingest {ingest}"
        raise CallgaugeError(
            f"There is {which} to undo. To take out a file or a study, use `callgauge remove`."
        )
    found = find_study(connection, chosen.name)
    if (latest := _undoable(connection, found.id)) != chosen.id:
        raise CallgaugeError(
            f"Ingest {latest} of {found.name} came after ingest {chosen.id}. Undo that first."
            if latest
            else f"Only {MOST_UNDONE} ingests in a row can be undone. Use `callgauge remove --batch FILE`."
        )
    return found, chosen.id


def _take_back(connection: sa.Connection, study: Study, ingest: int, report: IngestReport) -> None:
    earlier = kept_ledgers(connection, study.id)[1:2]
    ledger = read_ledger(connection, *earlier) if earlier else empty_ledger()
    ledger = without_forgotten(ledger, Forgotten(connection, study.name)).ledger
    marks = stale_marks(connection, study.id)
    made_stale = connection.execute(sa.select(ingests.c.made_stale).filter_by(id=ingest)).scalar_one()
    # A mark that something else has set since is not this ingest's to lift.
    lifted = {key: before for key, (before, after) in made_stale.items() if marks.get(key) == after}
    restored = restore_deleted(connection, ingest)
    changes = save_study(connection, study.id, ledger, reason=f"ingest {ingest} was undone")
    set_stale_marks(connection, lifted)
    describe(changes, report, restored)
    report.stale_runs = [run for run in report.stale_runs if lifted.get(f"{runs.name} {run}", True)]
    connection.execute(ingests.delete().filter_by(id=ingest))
    touch_study(connection, study.id)
    note_what_is_left(connection, study.id, report)
    if not (
        earlier
        or any(count_rows(connection, table, table.c.study_id == study.id) for table in (calls, assignments))
    ):
        report.count("study", withdrawn=1)
        report.count("runs", withdrawn=count_rows(connection, runs, runs.c.study_id == study.id))
        report.stale_runs = []
        if files := model_files(connection, models.c.study_id == study.id):
            report.effects.append(
                f"Its model files stay, and `forget` will not list them: {', '.join(files)}."
            )
        connection.execute(studies.delete().filter_by(id=study.id))
