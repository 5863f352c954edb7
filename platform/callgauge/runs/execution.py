"""Takes a run from wherever it stands to its end. All its state is in the database, so any process can."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import sqlalchemy as sa

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Pool
from callgauge.db.tables.runs import cells, targets
from callgauge.digests import digest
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
from callgauge.runs.freezing import freeze_run, store_frozen
from callgauge.runs.lease import Lease
from callgauge.runs.records import create_run, has_only_skipped_cells
from callgauge.runs.spec import GroupBy, Learners, Level, Preset, Role, Spec, make_spec, settings_among
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import Study, find_study
from callgauge_workers.errors import CallgaugeError, Unavailable
from callgauge_workers.learning.contract import Objective
from callgauge_workers.tasks import Failed

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

RETRY_PAUSES = (1, 2, 4, 8, 15)
"""Seconds before each new try, when the database, the store or the cluster is away."""


def run_experiment(
    home: Home,
    *,
    rubric: str | Sequence[str] | None = None,
    role: Role | Sequence[Role] | None = None,
    level: Level | Sequence[Level] | None = None,
    features: str | Sequence[str] | None = None,
    learner: Learners | None = None,
    preset: Preset | None = None,
    folds: int | None = None,
    fold_column: str | None = None,
    test_set: str | None = None,
    group_by: GroupBy | None = None,
    objective: Objective | None = None,
    tune: bool | None = None,
    scale: bool | None = None,
    drop_label: str | Sequence[str] | None = None,
    learning_curve: bool | None = None,
    seed: int | None = None,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> RunResults:
    """Cross-validate: find out how well features predict the ratings of calls that a model has not seen.

    Every combination of the settings is tried, and each is called a cell. A setting that is left out has the
    default of ``callgauge run``. Finished work is reused. If nothing can be scored, ``CallgaugeError`` says
    why.

    Args:
        rubric: What to predict. By default, every rubric.
        role: Whose ratings to predict. By default, each role's.
        level: Whether to predict calls, callers' turns or exchanges. By default, what was rated.
        features: Feature sets, such as ``"dialog"``. ``"dialog+text"`` uses two together, and a list tries
            each.
        learner: Names such as ``"ridge"``, or scikit-learn estimators. A regressor learns the raters' mean.
        preset: Repeat a paper's experiments.
        folds: The number of folds, by default 10.
        fold_column: A column of calls that holds your own folds.
        test_set: ``"COLUMN=VALUE"``: score those calls, and train on the others.
        group_by: What stays in one fold, by default a caller.
        objective: What the learners aim for, by default accuracy.
        tune: Search each built-in learner's parameters inside the training folds.
        scale: Standardise the columns. By default, only for the built-in learners that need it.
        drop_label: Leave out what has these labels.
        learning_curve: Also train on smaller shares of the callers.
        seed: Seeds the folds and the learners, by default with 0.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        The scores. ``prediction_table`` has the predictions behind them.

    Example:
        >>> from sklearn.linear_model import Ridge
        >>> found = run_experiment(home, features="dialog", learner=["tree", Ridge(alpha=3)], folds=2)
        >>> found.results["learner"].nunique()
        2
    """
    run = create_run(home, make_spec(settings_among(locals())), study=study)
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
        study, plan, frozen = freeze_run(self.home, study, spec, self.pool, self.progress)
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
