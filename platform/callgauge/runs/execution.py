"""Takes a run from wherever it stands to its end. All its state is in the database, so any process can."""

import logging
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Pool
from callgauge.db.tables.runs import cells, targets
from callgauge.digests import digest
from callgauge.features.detections import DetectorMissing
from callgauge.features.preparing import prepare_calls
from callgauge.features.turn_detection import ensure_parties, log_parties
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.results.left_out import why_nothing_scored
from callgauge.results.reading import RunResults, run_results
from callgauge.results.stored_runs import find_run
from callgauge.runs.cell_inputs import prepare_cells
from callgauge.runs.cell_records import (
    earlier_predictions,
    record_left_out,
    record_no_predictions,
    record_predictions,
)
from callgauge.runs.cross_validation import cross_validate
from callgauge.runs.datasets import obstacle
from callgauge.runs.freezing import freeze_targets, store_frozen
from callgauge.runs.inventory import take_inventory
from callgauge.runs.lease import Lease
from callgauge.runs.planning import plan_run
from callgauge.runs.records import create_run, has_only_skipped_cells
from callgauge.runs.spec import Spec, make_spec
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import Study, find_study
from callgauge_workers.errors import CallgaugeError, Unavailable
from callgauge_workers.tasks import Failed

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

RETRY_PAUSES = (1, 2, 4, 8, 15)
"""Seconds before each new try, when the database, the store or the cluster is away."""


def run_experiment(
    home: Home,
    *,
    study: str | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
    filters: Filters = EVERY_CALL,
    **settings: Any,
) -> RunResults:
    """Cross-validate, with the ``settings`` of ``Spec``, such as ``features="emobase2010"``.

    Work is done on ``client``, else on the home's scheduler, else on ``workers`` local processes (0 for
    one a core; a script then needs a ``__main__`` guard), else in this process. Only the calls that pass the
    ``filters`` take part. Raises if nothing could be scored.
    """
    run = create_run(home, make_spec(settings | {"filters": filters}), study=study)
    return execute_run(home, run, workers=workers, client=client, progress=progress)


def execute_run(
    home: Home,
    run: int,
    *,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> RunResults:
    """Do whatever the run still lacks. The result's ``work`` counts what that was."""
    with home.reading() as connection:
        find_run(connection, run)
    work = Counter({"recordings_extracted": 0, "cells_fitted": 0, "cells_reused": 0})
    try:
        _advance_with_retries(home, run, client, workers, progress, work)
    except _AllSkipped:
        raise NothingScored(replace(run_results(home, run), work=dict(work))) from None
    return replace(run_results(home, run), work=dict(work))


class NothingScored(CallgaugeError):
    """Every cell of a run was skipped. ``found`` has the reasons."""

    def __init__(self, found: RunResults) -> None:
        reasons = "".join(f"\n  {line}" for line in why_nothing_scored(found.skipped, found.left_out))
        super().__init__(f"Run {found.run} could not score anything.{reasons}")
        self.found = found


class _AllSkipped(CallgaugeError):
    """What the run's row keeps. The reasons name recordings, so they stay where `forget` finds them."""


def _advance_with_retries(
    home: Home, run: int, client: "Client | None", workers: int | None, progress: Progress, work: Counter[str]
) -> None:
    with Lease(home, run) as lease:
        pauses = iter(RETRY_PAUSES)
        while True:
            before = work.total()
            try:
                with Pool(choose_cluster(client, workers, home), lease.check) as pool:
                    _Coordinator(home, run, lease, pool, progress, work).advance()
                break
            except KeyboardInterrupt:
                logger.info("Run %d stops here. To go on with it, give the same command again.", run)
                raise
            except Unavailable as error:
                pauses = iter(RETRY_PAUSES) if work.total() > before else pauses
                if (pause := next(pauses, None)) is None:
                    raise Unavailable(
                        f"{error} Finished work is kept: run the same command again."
                    ) from error
                logger.warning("%s Trying again in %d s.", error, pause)
                time.sleep(pause)


@dataclass(frozen=True)
class _Coordinator:
    home: Home
    run: int
    lease: Lease
    pool: Pool
    show_progress: Progress
    work: Counter[str]

    def progress(self, stage: str, done: int, total: int) -> None:
        self.lease.report(stage, done, total)
        self.show_progress(stage, done, total)

    def advance(self) -> None:
        with self.home.reading() as connection:
            row = find_run(connection, self.run)
            study = find_study(connection, row.study)
        spec = Spec(**row.spec)
        scratch = f"scratch/{digest(row.id, row.created_at.isoformat())}"
        try:
            if row.skipped is None:
                self._freeze(study, spec)
            failures = self._fit_pending(study, spec, scratch)
        except sa.exc.IntegrityError:
            raise CallgaugeError(
                f"Calls were removed while run {self.run} was going. Run it again."
            ) from None
        self.home.store.delete(scratch)
        if failures:
            raise CallgaugeError(
                f"{len(failures)} of the cells of run {self.run} failed. The others are kept "
                f"(`callgauge results`), and the same command tries these again. The first was {failures[0]}"
            )
        with self.home.reading() as connection:
            if has_only_skipped_cells(connection, self.run):
                raise _AllSkipped("Nothing could be scored.")

    def _freeze(self, study: Study, spec: Spec) -> None:
        self.lease.report("Planning", 0, 1)
        # What `auto` stands for depends on whether the calls have two parties.
        with suppress(DetectorMissing):
            ensure_parties(self.home, study.id, self.pool, self.progress, clips=False)
        log_parties(self.home, study.id)
        with self.home.reading() as connection:
            inventory = take_inventory(connection, study)
        plan = plan_run(spec, inventory, fetch_models=True)
        sets = {name for planned in plan.cells.values() for cell in planned for name in cell.sets}
        by_turn = any(target.level != "call" for target in plan.cells)
        try:
            prepare_calls(self.home, study.id, sets, by_turn, self.pool, self.progress)
        except DetectorMissing as error:
            plan.skip("finding turns, so a call without any counts as one turn of the caller's", str(error))
        with self.home.reading() as connection:
            study = find_study(connection, study.name)
            frozen = freeze_targets(connection, study, spec, plan)
        with self.lease.writing() as connection:
            store_frozen(connection, self.run, study, plan, frozen)

    def _fit_pending(self, study: Study, spec: Spec, scratch: str) -> list[str]:
        """Return the cells that failed, with their reasons."""
        unfinished = (
            cells.select()
            .join(targets)
            .where(targets.c.run_id == self.run, cells.c.status.in_(("pending", "failed")))
        )
        with self.home.reading() as connection:
            pending = connection.execute(unfinished.order_by(cells.c.id)).all()
        prepared = prepare_cells(self.home, study, self.run, spec, pending, self.pool, self.progress)
        self.work["recordings_extracted"] += prepared.extracted
        record_left_out(self.lease, prepared)

        fitting = []
        for cell in prepared.cells:
            with self.home.reading() as connection:
                earlier = earlier_predictions(connection, cell)
            if earlier:
                record_predictions(self.lease, cell, earlier)
                self.work["cells_reused"] += 1
            elif reason := obstacle(cell.dataset, cell.splits, cell.target):
                record_no_predictions(self.lease, cell, "skipped", reason)
            else:
                fitting.append(cell)

        failures = []
        for cell, result in (
            cross_validate(self.home, scratch, fitting, self.pool, self.progress) if fitting else ()
        ):
            if isinstance(result, Failed) and not result.retry:
                record_no_predictions(self.lease, cell, "skipped", result.reason)
            elif isinstance(result, Failed):
                record_no_predictions(self.lease, cell, "failed", result.reason)
                failures.append(f"{cell.target.title} with {cell.learner}: {result.reason}")
            else:
                record_predictions(self.lease, cell, result)
                self.work["cells_fitted"] += 1
        return failures
