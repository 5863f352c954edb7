"""Fixes a run's spans, labels, folds and cells in the database."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.cluster.pool import Pool
from callgauge.db.frames import insert_frame
from callgauge.db.tables.runs import cells, examples, runs, targets
from callgauge.features.detector_models import DetectorMissing
from callgauge.features.preparing import prepare_calls
from callgauge.features.sources import FeatureSource, source_of
from callgauge.features.turn_detection import ensure_parties, log_parties
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.results.frozen import TargetName
from callgauge.results.rated_calls import count_rated_calls
from callgauge.runs.duration_check import separation_by_duration
from callgauge.runs.inventory import take_inventory
from callgauge.runs.labelling import Labelled, label_spans
from callgauge.runs.own_folds import OwnFolds, count_split_callers, read_own_folds
from callgauge.runs.planning import Cell, Plan, Target, plan_run
from callgauge.runs.presets import dropped_labels
from callgauge.runs.spec import Spec
from callgauge.study.calls import Call, load_calls
from callgauge.study.people import call_groups, load_people
from callgauge.study.studies import Study, find_study
from callgauge_workers.learning.folds import assign_folds
from callgauge_workers.learning.splits import TRAINING_ONLY


class FrozenTarget(NamedTuple):
    row: dict[str, Any]
    examples: pd.DataFrame
    cells: list[Cell]


def freeze_run(
    home: Home, study: Study, spec: Spec, pool: Pool, progress: Progress
) -> tuple[Study, Plan, list[FrozenTarget]]:
    """Plan the cells, find the turns that they need, and settle labels and folds. No run is stored."""
    # What `auto` stands for depends on whether the calls have two parties.
    with suppress(DetectorMissing):
        ensure_parties(home, study.id, pool, progress, clips=False)
    log_parties(home, study.id)
    with home.reading() as connection:
        inventory = take_inventory(connection, study)
    plan = plan_run(spec, inventory, fetch_models=True)
    sets = {name for planned in plan.cells.values() for cell in planned for name in cell.sets}
    by_turn = any(target.level != "call" for target in plan.cells)
    try:
        prepare_calls(home, study.id, sets, by_turn, pool, progress)
    except DetectorMissing as error:
        plan.skip("finding turns, so a call without any counts as one turn of the caller's", str(error))
    with home.reading() as connection:
        study = find_study(connection, study.name)
        frozen = freeze_targets(connection, study, spec, plan)
    return study, plan, frozen


def freeze_targets(connection: sa.Connection, study: Study, spec: Spec, plan: Plan) -> list[FrozenTarget]:
    sources = load_calls(connection, study.id, *spec.filters.conditions())
    own_folds = read_own_folds(connection, study.id, spec)
    people = load_people(connection, study.id)
    callers = call_groups(connection, study.id, people).to_frame("group")
    callers["unnamed"] = ~callers.index.isin(people.callers.index)
    frozen = []
    for target, planned in plan.cells.items():
        labelled = label_spans(connection, study.id, target, sources)
        if labelled.spans.empty:
            reason = (
                "its raters tied everywhere"
                if labelled.findings["ties"]
                else f"no {target.level} has a label"
            )
            plan.skip(f"{target.rubric.name} by {target.role}s, per {target.level}", reason)
        else:
            name = TargetName(target.rubric.name, target.role, target.level)
            labelled.findings["rated_calls"] = count_rated_calls(connection, study, name, spec.filters)
            if own_folds and spec.test_set:
                # The human level stands beside the model's, so it is of the same calls.
                tested = {key: sources[key] for key in own_folds.of_call.index[own_folds.of_call == 0]}
                among = label_spans(connection, study.id, target, tested).findings
                labelled.findings.update({key: among[key] for key in ("agreement", "agreement_by_task")})
            frozen.append(_freeze(target, labelled, planned, sources, callers, spec, own_folds))
    return frozen


def _freeze(
    target: Target,
    labelled: Labelled,
    planned: list[Cell],
    sources: Mapping[int, Call],
    callers: pd.DataFrame,
    spec: Spec,
    own_folds: OwnFolds | None,
) -> FrozenTarget:
    spans, findings = labelled
    of_span = [sources[call_id] for call_id in spans["call_id"]]
    person = pd.factorize(callers["group"].loc[spans["call_id"]], sort=True)[0]
    spans = spans.assign(task=[each.task for each in of_span], person=person)
    unnamed = callers["unnamed"].loc[spans["call_id"].unique()]
    # With no callers, calls may still share a recording.
    linked = not unnamed.all() or spans["person"].nunique() < len(unnamed)
    group_by = "call" if spec.group_by == "caller" and not linked else spec.group_by
    groups = groups_of(spans, group_by)

    dropping = dropped_labels(spec, target.rubric)
    dropped = spans["label"].isin(dropping).to_numpy()
    if dropping:
        seconds = (
            spans["end"].fillna(pd.Series([each.duration for each in of_span])) - spans["start"]
        ).to_numpy()
        timed = seconds > 0
        findings["dropped"] = {
            "labels": [target.rubric.classes[code] for code in dropping],
            "n": int(dropped.sum()),
            "duration_alone": separation_by_duration(
                seconds[timed], dropped[timed], groups[timed], spec.folds, spec.seed
            )
            if timed.any()
            else None,
        }

    sets = {name for cell in planned for name in cell.sets}
    described = {
        call_id: any(isinstance(source_of(sources[call_id], name), FeatureSource) for name in sets)
        for call_id in spans["call_id"].unique().tolist()
    }
    usable = ~dropped & spans["call_id"].map(described).to_numpy(bool)
    fold = pd.Series(pd.NA, index=spans.index, dtype="Int64")
    if own_folds:
        given = spans["call_id"].map(own_folds.of_call).astype("Int64")
        fold[usable] = given[usable]
        findings["fold_column"] = own_folds.column
        findings["calls_without_fold"] = spans["call_id"][given.isna()].nunique()
        findings["callers_split"] = count_split_callers(spans["person"], fold)
    elif usable.any():
        fold[usable] = assign_folds(spans["label"].to_numpy()[usable], groups[usable], spec.folds, spec.seed)
    findings["calls_without_caller"] = 0 if unnamed.all() else int(unnamed.sum())
    row = {
        "rubric_id": target.rubric.id,
        "role": target.role,
        "level": target.level,
        "classes": list(target.rubric.classes.items()),
        "ordered": target.rubric.ordered,
        "group_by": group_by,
        "folds": int(fold[fold != TRAINING_ONLY].nunique()),
        "labelling": findings,
    }
    return FrozenTarget(row, spans.assign(fold=fold)[~dropped], planned)


def groups_of(spans: pd.DataFrame, group_by: str) -> np.ndarray:
    """Numbers the units that folds keep whole, by their place in ``spans`` and not by database id."""
    if group_by == "none":
        return np.arange(len(spans))
    return spans["person"].to_numpy() if group_by == "caller" else pd.factorize(spans["call_id"])[0]


def store_frozen(
    connection: sa.Connection, run: int, study: Study, plan: Plan, frozen: list[FrozenTarget]
) -> None:
    for target in frozen:
        target_id = connection.scalar(
            targets.insert().values(run_id=run, **target.row).returning(targets.c.id)
        )
        insert_frame(connection, examples, target.examples.assign(target_id=target_id))
        rows = [
            cell._asdict()
            | {"streams": "+".join(map(str, cell.streams)), "target_id": target_id, "status": "pending"}
            for cell in target.cells
        ]
        connection.execute(cells.insert(), rows)
    connection.execute(
        runs.update().where(runs.c.id == run).values(skipped=plan.skipped, study_revision=study.revision)
    )
