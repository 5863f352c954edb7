"""A run's scores, with everything that a reader needs in order to judge them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.db.columns import read_columns
from callgauge.db.frames import read_frame
from callgauge.db.tables.runs import cells, examples, left_out, predictions, targets
from callgauge.db.tables.studies import calls
from callgauge.home import Home
from callgauge.results.frozen import StoredTarget, load_targets
from callgauge.results.notes import write_notes
from callgauge.results.significance import SIGNIFICANCE, holm
from callgauge.results.stored_runs import find_run, status_of
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import find_study

TARGET = ["rubric", "role", "level"]
_COLUMNS = [
    *TARGET,
    *("task", "features", "learner", "n", "accuracy", "accuracy_interval", "baseline", "recalls"),
    *("harmonic_mean", "qwk", "pearson", "harmonic_mean_interval", "qwk_interval", "pearson_interval"),
    *("p_value", "p_uncorrected", "beats_baseline", "picked_afterwards"),
    *("human_accuracy", "human_qwk", "human_pearson", "callers", "group_by", "folds", "cell", "streams"),
    *("classes", "confusion", "rare_classes", "importance", "stream_weights", "chosen"),
]
_NUMBERS = ["accuracy", "baseline", "harmonic_mean", "qwk", "pearson", "p_uncorrected"]
_HUMAN = ["human_accuracy", "human_qwk", "human_pearson"]
_CURVE = [*TARGET, "features", "learner", "share", "training_spans", "n", "baseline"] + [
    f"{score}{suffix}"
    for score in ("accuracy", "harmonic_mean", "qwk", "pearson")
    for suffix in ("", "_interval")
]
_POOLED = ["n", "callers", "baseline", "recalls", "confusion"] + [
    f"{score}{suffix}"
    for score in ("accuracy", "harmonic_mean", "qwk", "pearson")
    for suffix in ("", "_interval")
]


@dataclass(frozen=True)
class RunResults:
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
    notes: list[str]
    """Sentences to show wherever the results are shown."""
    work: dict[str, int] = field(default_factory=dict)


def run_results(
    home: Home, run: int | None = None, *, study: str | None = None, filters: Filters = EVERY_CALL
) -> RunResults:
    """The study's latest run, or the one of that number. ``filters`` choose which predictions are scored."""
    with home.reading() as connection:
        row = find_run(connection, run, study)
        of_run = load_targets(connection, row.id)
        stored = connection.execute(
            cells.select().where(cells.c.target_id.in_(of_run)).order_by(cells.c.id)
        ).all()
        scored = pd.DataFrame(
            [
                _describe(cell, of_run[cell.target_id], scores)
                for cell in stored
                if cell.status == "done"
                for scores in _scores_of(connection, cell, of_run[cell.target_id], filters)
            ],
            columns=[*_COLUMNS, "share", "training_spans", "pooled"],
        ).astype(dict.fromkeys(_NUMBERS + _HUMAN, float))
        missing = _left_out(connection, row.id)
        synthetic = find_study(connection, row.study).synthetic

    results = _judge(scored[scored["share"] == 1].reset_index(drop=True), row.spec["objective"])[_COLUMNS]
    curve = scored[scored["task"].isna() & row.spec["learning_curve"]]
    described = pd.DataFrame(
        [
            {name: getattr(target, name) for name in (*TARGET, "ordered", "group_by", "folds")}
            | target.labelling
            for target in of_run.values()
        ]
    )
    return RunResults(
        row.id,
        row.study,
        synthetic,
        status_of(row),
        row.stale,
        row.spec,
        results,
        _pooled_calls(scored, results),
        curve[_CURVE].sort_values([*TARGET, "features", "learner", "share"], ignore_index=True),
        described,
        (row.skipped or []) + _skipped_cells(stored, of_run),
        missing,
        write_notes(row, status_of(row), synthetic, list(of_run.values()), results),
    )


def leading_cells(found: RunResults) -> pd.DataFrame:
    """For each rubric, role and level, the row over all tasks of its best cell, or of its only one."""
    overall = found.results[found.results["task"].isna()]
    best_first = overall.sort_values("picked_afterwards", ascending=False, kind="stable")
    return best_first.drop_duplicates(TARGET).sort_index()


def cell_results(home: Home, found: RunResults, cell: int, filters: Filters) -> pd.DataFrame:
    """One cell's rows of the unfiltered ``found``, scored again on the calls that pass the filters.

    Quicker than filtering a whole run. Its tests are still corrected for all the run's cells.
    """
    own = found.results["cell"] == cell
    if filters == EVERY_CALL:
        return found.results[own]
    with home.reading() as connection:
        stored = connection.execute(cells.select().where(cells.c.id == cell)).one()
        target = load_targets(connection, found.run)[stored.target_id]
        rows = [_describe(stored, target, each) for each in _scores_of(connection, stored, target, filters)]
    scored = pd.DataFrame(found.results[~own].to_dict("records") + rows, columns=_COLUMNS)
    judged = _judge(scored.astype(dict.fromkeys(_NUMBERS + _HUMAN, float)), found.spec["objective"])
    picked = found.results["picked_afterwards"][own].any()
    return judged[judged["cell"] == cell].assign(picked_afterwards=picked)


def cell_predictions(connection: sa.Connection, cell_id: int, filters: Filters = EVERY_CALL) -> pd.DataFrame:
    """A cell's spans with their labels and predictions; ``shown`` says whether each passes the filters."""
    shown = sa.case((sa.and_(sa.true(), *filters.conditions()), 1), else_=0).label("shown")
    query = sa.select(examples, predictions.c.predicted, predictions.c.expected, shown)
    query = query.select_from(predictions.join(examples).join(calls)).where(predictions.c.cell_id == cell_id)
    return read_columns(connection, query).astype({"shown": bool}).sort_values("id", ignore_index=True)


def _scores_of(
    connection: sa.Connection, cell: Any, target: StoredTarget, filters: Filters
) -> list[dict[str, Any]]:
    if cell.scores is not None and filters == EVERY_CALL:
        return cell.scores
    from callgauge.results.scores import score_cell

    spans = cell_predictions(connection, cell.id, filters)
    return score_cell(spans, target, spans["shown"].to_numpy(bool))


def _describe(cell: Any, target: StoredTarget, scores: dict[str, Any]) -> dict[str, Any]:
    task = scores["task"]
    agreement = (
        target.labelling["agreement"] if task is None else target.labelling["agreement_by_task"].get(task, {})
    )
    return (
        {name: getattr(target, name) for name in (*TARGET, "group_by", "folds")}
        | {name: getattr(cell, name) for name in ("features", "streams", "learner", "share")}
        | {"cell": cell.id, "classes": list(target.classes.values())}
        | {name: agreement.get(name) for name in _HUMAN}
        | (cell.details if task is None else {})
        | scores
    )


def _judge(results: pd.DataFrame, objective: str) -> pd.DataFrame:
    """Correct the tests for their number, and mark the best of several cells as picked afterwards."""
    overall = results["task"].isna()
    p_value = np.ones(len(results))
    for family in (overall.to_numpy(), ~overall.to_numpy()):
        p_value[family] = holm(results["p_uncorrected"].to_numpy()[family])
    rivals = results[overall].assign(score=results[objective].fillna(-np.inf)).groupby(TARGET)
    best = rivals["score"].idxmax()[rivals.size() > 1]
    return results.assign(
        p_value=p_value,
        beats_baseline=p_value < SIGNIFICANCE,
        picked_afterwards=results["cell"].isin(results["cell"][best]),
    )


def _pooled_calls(scored: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    named = [*TARGET, "features", "learner", "cell", "picked_afterwards"]
    pooled = scored.dropna(subset="pooled").set_index("cell")["pooled"]
    overall = results.loc[results["task"].isna() & results["cell"].isin(pooled.index), named]
    rows = [row | pooled[row["cell"]] for row in overall.to_dict("records")]
    return pd.DataFrame(rows, columns=named + _POOLED)


def _skipped_cells(stored: Any, of_run: dict[int, StoredTarget]) -> list[dict[str, str]]:
    """Cells with one target and one reason are listed together."""
    together: dict[tuple[int, str], list[Any]] = {}
    for cell in stored:
        if cell.status in ("skipped", "failed") and cell.share == 1:
            together.setdefault((cell.target_id, cell.reason), []).append(cell)
    entries = []
    for (target_id, reason), found in together.items():
        features = list(dict.fromkeys(cell.features for cell in found))
        named = ", ".join(features) if len(features) < 6 else f"{len(features)} choices of features"
        learners = ", ".join(dict.fromkeys(cell.learner for cell in found))
        entries.append({"what": f"{of_run[target_id].title} from {named} with {learners}", "reason": reason})
    return entries


def _left_out(connection: sa.Connection, run: int) -> pd.DataFrame:
    keys = (calls.c.name.label("call_id"), targets.c.level, left_out.c.feature_set, left_out.c.reason)
    query = (
        sa.select(
            *keys,
            sa.func.count(sa.func.coalesce(examples.c.turn, examples.c.start).distinct()).label("spans"),
        )
        .select_from(left_out.join(examples).join(targets).join(calls))
        .where(targets.c.run_id == run)
        .group_by(*keys)
    )
    return read_frame(connection, query).sort_values(["call_id", "level", "feature_set"], ignore_index=True)
