"""Finds a run's row, and tells whether anything is still at work on it."""

import socket
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

import psutil
import sqlalchemy as sa

from callgauge.db.schema import now
from callgauge.db.tables.runs import cells, runs, targets
from callgauge.db.tables.studies import rubrics, studies
from callgauge.home import Home
from callgauge.results.frozen import TargetName
from callgauge.study.filters import Filters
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
        latest = of_study.order_by(has_results.desc(), runs.c.id.desc())
        if row := connection.execute(latest).first():
            return row
        raise CallgaugeError("This study has no run yet. Start one with `callgauge run`.")
    row = connection.execute(query.where(runs.c.id == run)).first() if 0 < run < 2**31 else None
    if row is None or study not in (None, row.study):
        raise CallgaugeError(
            f"There is no run {run}{f' of {study}' if study else ''}. `callgauge runs` lists them."
        )
    return row


def scored_runs(home: Home, *, study: str | None = None) -> dict[TargetName, list[int]]:
    """For each rubric, role and level, the runs that have results for it, newest first."""
    scored = sa.exists().where(
        cells.c.target_id == targets.c.id, cells.c.status == "done", cells.c.share == 1
    )
    query = sa.select(rubrics.c.name, *targets.c["role", "level", "run_id"]).join_from(targets, rubrics)
    query = query.where(scored).order_by(targets.c.run_id.desc(), targets.c.id)
    found: dict[TargetName, list[int]] = {}
    with home.reading() as connection:
        in_study = rubrics.c.study_id == find_study(connection, study).id
        for rubric, role, level, run in connection.execute(query.where(in_study)):
            found.setdefault(TargetName(rubric, role, level), []).append(run)
    return found


def filters_of(spec: Mapping[str, Any]) -> Filters:
    """The calls that a run's stored settings choose."""
    tasks, batches, versions = (tuple(spec.get(key, ())) for key in ("task", "batch", "version"))
    since, until = (date.fromisoformat(day) if (day := spec.get(key)) else None for key in ("since", "until"))
    return Filters(tasks, batches, versions, since, until)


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
