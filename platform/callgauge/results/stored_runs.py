"""Finds a run's row, and tells whether anything is still at work on it."""

import socket
from datetime import timedelta
from typing import Any

import psutil
import sqlalchemy as sa

from callgauge.db.schema import now
from callgauge.db.tables.runs import cells, runs, targets
from callgauge.db.tables.studies import studies
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError

LEASE_SECONDS = 30


def find_run(connection: sa.Connection, run: int | None, study: str | None = None) -> Any:
    """The run's row, with its study's name; with no number, the study's latest that has results."""
    query = sa.select(runs, studies.c.name.label("study")).join(studies)
    if run is None:
        of_study = query.where(runs.c.study_id == find_study(connection, study).id)
        has_results = sa.exists().where(
            targets.c.run_id == runs.c.id, cells.c.target_id == targets.c.id, cells.c.status == "done"
        )
        latest = of_study.order_by(sa.or_(runs.c.status == "finished", has_results).desc(), runs.c.id.desc())
        if row := connection.execute(latest).first():
            return row
        raise CallgaugeError("This study has no run yet. Start one with `callgauge run`.")
    row = connection.execute(query.where(runs.c.id == run)).first() if 0 < run < 2**31 else None
    if row is None or study not in (None, row.study):
        raise CallgaugeError(
            f"There is no run {run}{f' of {study}' if study else ''}. `callgauge runs` lists them."
        )
    return row


def status_of(run: Any) -> str:
    """The stored status, or ``interrupted`` when the process that should be at work is gone."""
    waited = (now() - (run.lease_renewed_at or run.created_at)).total_seconds()
    abandoned = run.status == "queued" and waited > 2 * LEASE_SECONDS
    return "interrupted" if abandoned or (run.status == "running" and not is_held(run)) else run.status


def is_held(run: Any) -> bool:
    """Whether a coordinator is, as far as can be told, at work on this row of ``runs``."""
    if not run.lease_holder or now() - run.lease_renewed_at > timedelta(seconds=LEASE_SECONDS):
        return False
    host, process, _ = run.lease_holder.split(" ")
    if host != socket.gethostname():
        return True
    try:
        return psutil.Process(int(process)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
