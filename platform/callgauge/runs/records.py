"""Runs as rows of the database: make, list, cancel, and hand to another process."""

import os
import subprocess
import sys
import threading
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.schema import now
from callgauge.db.tables.runs import cells, runs, targets
from callgauge.db.tables.studies import calls, studies
from callgauge.home import Home
from callgauge.results.stored_runs import find_run, is_held, status_of
from callgauge.runs.spec import Spec
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError

_LISTED = [
    "run",
    "status",
    "cells_done",
    "cells_scored",
    "cells",
    "created_at",
    "finished_at",
    "stale",
    "error",
    "progress",
    "spec",
]


def create_run(home: Home, spec: Spec, *, study: str | None = None) -> int:
    """Check the spec and queue it. If the same run of the same data was left unfinished, return that one."""
    from callgauge.runs.inventory import take_inventory
    from callgauge.runs.own_folds import read_own_folds
    from callgauge.runs.planning import plan_run

    with home.reading() as connection:
        found = find_study(connection, study)
        inventory = take_inventory(connection, found)
        _check_chosen_calls(connection, found.id, spec)
        read_own_folds(connection, found.id, spec)
    plan_run(spec, inventory, fetch_models=False)
    settings = spec.model_dump(mode="json")
    with home.writing() as connection:
        # Locked, so that two commands started together make one run and not two.
        connection.execute(sa.select(studies.c.id).where(studies.c.id == found.id).with_for_update())
        unfinished = runs.select().where(runs.c.study_id == found.id, runs.c.status != "finished")
        for run in connection.execute(unfinished.order_by(runs.c.id.desc())).all():
            same_data = run.skipped is None or run.study_revision == found.revision
            if Spec(**run.spec) == spec and same_data and not _scored_nothing(connection, run):
                return _requeue(connection, run)
        queued = {"spec": settings, "status": "queued", "cancel_requested": False, "created_at": now()}
        creation = runs.insert().values(study_id=found.id, study_revision=found.revision, **queued)
        return connection.execute(creation.returning(runs.c.id)).scalar_one()


def _check_chosen_calls(connection: sa.Connection, study_id: int, spec: Spec) -> None:
    spec.filters.check(connection, study_id)
    chosen = spec.filters.conditions()
    if chosen and not connection.scalar(sa.select(sa.exists().where(calls.c.study_id == study_id, *chosen))):
        raise CallgaugeError(f"There is nothing to run on: no call has {spec.filters.describe()}.")


def _scored_nothing(connection: sa.Connection, run: Any) -> bool:
    """Such a run has nothing to go on with, and a new one may find the cause mended."""
    return run.skipped is not None and has_only_skipped_cells(connection, run.id)


def has_only_skipped_cells(connection: sa.Connection, run: int) -> bool:
    others = sa.select(cells.c.id).join(targets).where(targets.c.run_id == run, cells.c.status != "skipped")
    return not connection.scalar(sa.select(others.exists()))


def requeue_run(home: Home, run: int) -> int:
    """Make a run that was cancelled, failed or interrupted ready to be executed again."""
    with home.writing() as connection:
        return _requeue(connection, find_run(connection, run))


def _requeue(connection: sa.Connection, run: Any) -> int:
    if not is_held(run) and run.status != "finished":
        waiting = {
            "status": "queued",
            "cancel_requested": False,
            "lease_holder": None,
            "lease_renewed_at": now(),
        }
        connection.execute(runs.update().where(runs.c.id == run.id).values(waiting))
    return run.id


def start_in_background(home: Home, run: int) -> None:
    """Execute a queued run in a process of its own, which outlives this one. Errors go to the run's row."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "callgauge", "run", "--execute", str(run)],
        env=os.environ | home.environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    threading.Thread(target=process.wait, daemon=True).start()


def cancel_run(home: Home, run: int) -> None:
    """Stop a run within seconds, whichever process is executing it. Its finished cells are kept.

    Args:
        run: The run's number.
        home: See ``help(callgauge)``.

    Example:
        >>> cancel_run(home, 1)
        Traceback (most recent call last):
        callgauge_workers.errors.CallgaugeError: Run 1 has finished, so there is nothing to cancel.
    """
    with home.writing() as connection:
        row = find_run(connection, run)
        if row.status == "finished":
            raise CallgaugeError(f"Run {run} has finished, so there is nothing to cancel.")
        status = row.status if is_held(row) else "cancelled"
        connection.execute(runs.update().where(runs.c.id == run).values(cancel_requested=True, status=status))


def list_runs(home: Home, *, study: str | None = None) -> pd.DataFrame:
    """List a study's runs, the newest first.

    Args:
        home, study: See ``help(callgauge)``.

    Returns:
        A row for each ``run``, with its ``status`` and ``spec``. ``cells_done`` counts the cells that have
        ended, and ``cells_scored`` those that were not skipped. A learning curve's extra fits are in
        no count. A run under way has its ``progress``.

    Example:
        >>> list_runs(home)["status"].tolist()
        ['finished']
    """
    counted = sa.select(sa.func.count()).select_from(cells.join(targets))
    counted = counted.where(targets.c.run_id == runs.c.id, cells.c.share == 1)
    ended = counted.where(cells.c.status.in_(("done", "skipped")))
    query = sa.select(
        runs,
        counted.scalar_subquery().label("cells"),
        ended.scalar_subquery().label("cells_done"),
        counted.where(cells.c.status == "done").scalar_subquery().label("cells_scored"),
    )
    with home.reading() as connection:
        found = connection.execute(
            query.where(runs.c.study_id == find_study(connection, study).id).order_by(runs.c.id.desc())
        )
        return pd.DataFrame(
            [row._asdict() | {"run": row.id, "status": status_of(row)} for row in found], columns=_LISTED
        )
