"""A run's scores, with everything that a reader needs in order to judge them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.tables.runs import cells
from callgauge.home import Home
from callgauge.results.frozen import TARGET, StoredTarget, load_targets
from callgauge.results.judging import judge
from callgauge.results.left_out import left_out_calls, skipped_cells
from callgauge.results.metrics import HUMAN, SCORES, WITH_INTERVALS
from callgauge.results.notes import Note, NoteKind, notes_on_targets
from callgauge.results.rated_calls import agreement_among, rated_since
from callgauge.results.stored_runs import filters_of, find_run, status_of
from callgauge.results.stored_scores import are_current, derive_scores, keep_scores
from callgauge.study.filters import EVERY_CALL, Filters, kept_choices
from callgauge.study.studies import Study, find_study

_ERRORS = ["error", "baseline_error", "informed_error"]
_COLUMNS = [
    *TARGET,
    *("task", "features", "learner", "n", "accuracy", "accuracy_interval", "baseline", "recalls"),
    *("harmonic_mean", "qwk", "pearson", "harmonic_mean_interval", "qwk_interval", "pearson_interval"),
    *("p_value", "p_uncorrected", "beats_baseline", "picked_afterwards"),
    *(*HUMAN, "callers", "group_by", "folds", "cell", "streams"),
    *("informed_baseline", "verdict", "failed_baseline", "gain", "gain_interval", "error_measure", *_ERRORS),
    *(
        "tells_high_from_low",
        "p_over_baseline",
        "classes",
        "confusion",
        "rare_classes",
        "importance",
        "stream_weights",
        "chosen",
    ),
]
_BASELINES = ["baseline", "informed_baseline"]
_NUMBERS = [*SCORES, *_BASELINES, *_ERRORS, *HUMAN, "p_uncorrected", "p_over_baseline"]
_CURVE = [
    *TARGET,
    "features",
    "learner",
    "cell",
    "share",
    "training_spans",
    "n",
    *_BASELINES,
    *WITH_INTERVALS,
]
_POOLED = ["n", "callers", *_BASELINES, "recalls", "confusion", *WITH_INTERVALS]

Agreement = dict[str | None, dict[str, Any]]
"""The raters' coefficients for each task, and under None for all."""


@dataclass(frozen=True)
class RunResults:
    """A run's scores, with the notes that a reader needs. Most of it is in ``results``."""

    run: int
    study: str
    synthetic: bool
    status: str
    stale: str | None
    spec: dict[str, Any]
    results: pd.DataFrame
    """A row for each cell over all tasks (``task`` is null), and one for each of its tasks."""
    pooled_calls: pd.DataFrame
    """For each cell of turns: the scores of whole calls, pooled from their turns' predictions."""
    learning_curve: pd.DataFrame
    """With ``learning_curve``: each cell's scores when trained on a ``share`` of the callers."""
    targets: pd.DataFrame
    """For each rubric, role and level: its grouping, ties, dropped labels and the raters' agreement."""
    skipped: list[dict[str, str]]
    left_out: pd.DataFrame
    """The calls that lack a feature set for some or all of their ``spans``, and the ``reason``."""
    caveats: list[Note]
    """What a reader must know, as values that code can act on."""
    notes: list[str] = field(init=False)
    """The same as sentences, to show wherever the results are shown."""
    work: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "notes", list(map(str, self.caveats)))


def run_results(
    home: Home, run: int | None = None, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> RunResults:
    """Return the scores of an earlier run. With ``filters``, only those calls' predictions are scored.

    Args:
        run: The run's number. By default, the study's latest.
        home, study, filters: See ``help(callgauge)``.

    Returns:
        The scores, with the notes that a reader needs.

    Example:
        >>> run_results(home).status
        'finished'
    """
    with home.reading() as connection:
        row = find_run(connection, run, study)
        about = find_study(connection, row.study)
        of_run = load_targets(connection, row.id)
        stored = _stored_cells(connection, of_run)
        derived = {
            cell.id: derive_scores(connection, cell.id, of_run[cell.target_id])
            for cell in stored
            if cell.status == "done" and not are_current(cell.scores)
        }
        scored = _tabulate(
            _describe(cell, of_run[cell.target_id], scores, _frozen_agreement(of_run[cell.target_id]))
            for cell in stored
            if cell.status == "done"
            for scores in derived.get(cell.id, cell.scores)
        )
        missing = left_out_calls(connection, row.id)
        changed = of_run.values() if about.revision != row.study_revision else ()
        newer = {each.name: rated_since(connection, about, each, filters_of(row.spec)) for each in changed}
    if derived:
        keep_scores(home, about, derived)

    results, pooled, curve = _split(scored, scored[scored["share"] == 1], row.spec)
    described = [
        target.name._asdict()
        | {"ordered": target.ordered, "group_by": target.kept_apart, "folds": target.folds}
        | target.labelling
        for target in of_run.values()
    ]
    found = RunResults(
        *(row.id, row.study, about.synthetic, status_of(row), row.stale, row.spec),
        *(results, pooled, curve, pd.DataFrame(described)),
        (row.skipped or []) + skipped_cells(stored, of_run),
        missing,
        [*_notes_on_run(row, about), *notes_on_targets(list(of_run.values()), row.spec, results, newer)],
    )
    return filter_results(home, found, filters)


def filter_results(
    home: Home, found: RunResults, filters: Filters, only_cells: Collection[int] | None = None
) -> RunResults:
    """The unfiltered ``found``, scored again on the calls that pass the filters.

    ``only_cells`` saves the time of scoring the others, and changes none of the rows that remain.
    """
    if filters == EVERY_CALL:
        return found
    rows = []
    with home.reading() as connection:
        study, of_run = find_study(connection, found.study), load_targets(connection, found.run)
        filters.check_among(kept_choices(home, connection, study))
        wanted = [
            cell
            for cell in _stored_cells(connection, of_run)
            if cell.status == "done" and (only_cells is None or cell.id in only_cells)
        ]
        task = filters.tasks[0] if filters == Filters(tasks=filters.tasks[:1]) else None
        agreement: dict[int, Agreement] = {}
        for cell in wanted:
            target = of_run[cell.target_id]
            if task is not None:
                agreement[target.id] = dict.fromkeys((None, task), _frozen_agreement(target).get(task, {}))
            elif target.id not in agreement:
                both = (filters_of(found.spec), filters)
                agreement[target.id] = agreement_among(connection, study, target, *both)
            if task is not None and target.level != "turn" and are_current(cell.scores):
                own = [scores for scores in cell.scores if scores["task"] == task]
                derived = [scores | {"task": None} for scores in own] + own
            else:
                derived = derive_scores(connection, cell.id, target, filters)
            rows += [_describe(cell, target, scores, agreement[target.id]) for scores in derived]
        missing = left_out_calls(connection, found.run, filters)
    results, pooled, curve = _split(_tabulate(rows), found.results, found.spec)
    caveats = [Note(NoteKind.SCORES_FILTERED, {"filters": filters.describe()}), *found.caveats]
    return replace(
        found, results=results, pooled_calls=pooled, learning_curve=curve, left_out=missing, caveats=caveats
    )


def leading_cells(found: RunResults) -> pd.DataFrame:
    """For each rubric, role and level, the row over all tasks of its best cell, or of its only one."""
    overall = found.results[found.results["task"].isna()]
    best_first = overall.sort_values("picked_afterwards", ascending=False, kind="stable")
    return best_first.drop_duplicates(TARGET).sort_index()


def _stored_cells(connection: sa.Connection, of_run: dict[int, StoredTarget]) -> Any:
    return connection.execute(cells.select().where(cells.c.target_id.in_(of_run)).order_by(cells.c.id)).all()


def _frozen_agreement(target: StoredTarget) -> Agreement:
    return {None: target.labelling["agreement"]} | target.labelling["agreement_by_task"]


def _describe(
    cell: Any, target: StoredTarget, scores: dict[str, Any], agreement: Agreement
) -> dict[str, Any]:
    task = scores["task"]
    return (
        target.name._asdict()
        | {"group_by": target.kept_apart, "folds": target.folds, "classes": list(target.classes.values())}
        | {name: getattr(cell, name) for name in ("features", "streams", "learner", "share")}
        | {"cell": cell.id}
        | {name: agreement.get(task, {}).get(name) for name in HUMAN}
        | (cell.details if task is None else {})
        | scores
    )


def _tabulate(rows: Any) -> pd.DataFrame:
    table = pd.DataFrame(list(rows), columns=[*_COLUMNS, "share", "training_spans", "pooled"])
    return table.astype(dict.fromkeys(_NUMBERS, float))


def _split(
    scored: pd.DataFrame, unfiltered: pd.DataFrame, spec: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The results with their verdicts, the pooled calls, and the learning curve."""
    results = judge(scored[scored["share"] == 1].reset_index(drop=True), unfiltered, spec["objective"])
    named = [*TARGET, "features", "learner", "cell", "picked_afterwards"]
    pooled = [row | row["pooled"] for row in results.dropna(subset="pooled").to_dict("records")]
    curve = scored.loc[scored["task"].isna() & spec["learning_curve"], _CURVE]
    return (
        results[_COLUMNS],
        pd.DataFrame(pooled, columns=named + _POOLED),
        curve.sort_values([*TARGET, "features", "learner", "share"], ignore_index=True),
    )


def _notes_on_run(run: Any, study: Study) -> Iterator[Note]:
    if study.synthetic:
        yield Note(NoteKind.SYNTHETIC)
    if (status := status_of(run)) != "finished":
        yield Note(NoteKind.UNFINISHED, {"status": status, "error": run.error or ""})
    if run.stale:
        yield Note(NoteKind.STALE, {"reason": run.stale})
    if (filters := filters_of(run.spec)) != EVERY_CALL:
        yield Note(NoteKind.RUN_FILTERED, {"filters": filters.describe()})
