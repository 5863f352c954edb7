"""How right a live estimate is after so many seconds, on callers that the model never heard."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Pool
from callgauge.db.tables.runs import cells
from callgauge.home import Home
from callgauge.models.choosing import choose_cell
from callgauge.models.study_rows import Places, place_features, read_rows
from callgauge.models.training import training_of
from callgauge.plain import plain
from callgauge.progress import Progress, no_progress
from callgauge.results.frozen import Examples
from callgauge.results.scores import score_cell
from callgauge.runs.cell_inputs import ReadyCell
from callgauge.runs.spec import GroupBy, Learners, Level, Preset, Role, settings_among
from callgauge.study.calls import Call, load_calls_by_id
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Objective
from callgauge_workers.models.context import declaration_of
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.models.model import obstacle
from callgauge_workers.models.training import TrainingData
from callgauge_workers.spans import Span

if TYPE_CHECKING:
    from distributed import Client

MOST_MOMENTS = 50
_FIRST_MOMENT = 0.5
_SCORES = ["n", "callers", "baseline"] + [
    f"{score}{suffix}"
    for score in ("accuracy", "harmonic_mean", "qwk", "pearson")
    for suffix in ("", "_interval")
]


@dataclass(frozen=True)
class AccuracyByTime:
    """How well a model scores after hearing only the first seconds."""

    run: int
    rubric: str
    role: str
    level: str
    features: str
    learner: str
    results: pd.DataFrame
    """A row for each number of ``seconds`` from a span's start, and a last one (null) for whole spans."""
    notes: list[str]


def accuracy_by_time(
    home: Home,
    *,
    every: float | None = None,
    rubric: str | None = None,
    role: Role | None = None,
    level: Level | None = None,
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
) -> AccuracyByTime:
    """Find out how soon a live estimate is right, for the model that ``train_model`` would make.

    In each fold, a model learns from whole calls or turns, and is tested on the first seconds of others. The
    other arguments are those of ``train_model``.

    Args:
        every: The step in seconds. By default, the times double from half a second.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        The scores after each number of seconds.

    Example:
        >>> found = accuracy_by_time(home, every=10, features="dialog", learner="ridge", folds=2)
        >>> float(found.results["seconds"].iloc[0])
        10.0
    """
    settings = settings_among(locals())
    if every is not None and not 0.1 <= every < math.inf:
        raise CallgaugeError(f"--every takes 0.1 seconds or more, not {every:g}.")
    study_of_run, found, result, cell = choose_cell(home, study, settings, workers, client, progress)
    spans = Examples(cell.target, cell.dataset.examples).spans
    with home.reading() as connection:
        calls = load_calls_by_id(connection, study_of_run.id, (key for key, _ in spans))
    timed = np.array([calls[key].timetable.has_times for key, _ in spans])
    if not timed.any():
        raise CallgaugeError(
            "These calls' turns have no times, so nothing can be scored by the seconds heard."
        )
    inputs, data = training_of(home, cell, calls, progress)
    lengths = np.array([(span.end or calls[key].duration) - span.start for key, span in spans])
    # A span with no times has no beginning: it trains the models, and is not scored.
    lengths[~timed] = 0
    moments = [*_moments(lengths[timed], every), math.inf]
    with Pool(choose_cluster(client, workers, home)) as pool:
        places = _place_beginnings(home, inputs, calls, spans, lengths, moments, pool, progress)
    predicted, expected = _predict_held_out(home, cell, inputs, data, places, progress)

    rows = []
    # Pooling turns into calls has no part in this.
    target = replace(cell.target, level="call")
    for moment, codes, values in zip(moments, predicted, expected, strict=True):
        examples = cell.dataset.examples.assign(predicted=np.nan_to_num(codes), expected=values, task=None)
        for scores in score_cell(examples, target, np.isfinite(codes) & timed):
            rows.append(
                {"seconds": moment, "ended": np.mean(lengths[timed] <= moment)}
                | {key: scores[key] for key in _SCORES}
            )
    notes = list(found.notes)
    if not timed.all():
        notes.append(f"Not scored, since their turns have no times: {(~timed).sum():,} of {len(timed):,}.")
    if result["picked_afterwards"]:
        notes.append("This cell was picked afterwards as the best of several, so its scores flatter it.")
    _keep_for_report(home, cell, plain(rows))
    named = {key: result[key] for key in ("rubric", "role", "level", "features", "learner")}
    return AccuracyByTime(found.run, **named, results=pd.DataFrame(plain(rows)), notes=notes)


def _moments(lengths: np.ndarray, every: float | None) -> list[float]:
    """Up to the time by which nine spans in ten have ended."""
    longest = float(np.quantile(lengths, 0.9))
    if every is None:
        return [moment for step in range(MOST_MOMENTS) if (moment := _FIRST_MOMENT * 2**step) < longest]
    if longest / every > MOST_MOMENTS:
        least = math.ceil(10 * longest / MOST_MOMENTS) / 10
        raise CallgaugeError(
            f"That is more than {MOST_MOMENTS} times to score. Give --every {least:g} or more."
        )
    return [round(every * step, 6) for step in range(1, math.ceil(longest / every))]


def _place_beginnings(
    home: Home,
    inputs: Inputs,
    calls: dict[int, Call],
    spans: list[tuple[int, Span]],
    lengths: np.ndarray,
    moments: list[float],
    pool: Pool,
    progress: Progress,
) -> list[list[Places]]:
    """For each moment, the features of each span up to it, given only the turns that have ended by then."""
    reading = {name for name in inputs.sets if declaration_of(name).reads_context}
    cut = [
        (key, span if moment >= length else Span(span.start, round(span.start + moment, 6)), span)
        for moment in moments
        for (key, span), length in zip(spans, lengths.tolist(), strict=True)
    ]
    listened = [(key, part, set(inputs.sets_for(span)) - reading) for key, part, span in cut]
    places = place_features(home, inputs, calls, listened, pool, progress)
    if reading:
        so_far = {
            at: _until(calls[key], None if part == span else part.end)
            for at, (key, part, span) in enumerate(cut)
        }
        read = place_features(
            home, inputs, so_far, [(at, each[1], reading) for at, each in enumerate(cut)], pool, progress
        )
        places = [first | second for first, second in zip(places, read, strict=True)]
    return [places[first : first + len(spans)] for first in range(0, len(places), len(spans))]


def _until(call: Call, time: float | None) -> Call:
    if time is None:
        return call
    ends = (call.timetable.span_of_turn(at).end or math.inf for at in range(len(call.turns)))
    return replace(call, turns=tuple(compress(call.turns, (end <= time for end in ends))), transcript=None)


def _predict_held_out(
    home: Home,
    cell: ReadyCell,
    inputs: Inputs,
    data: TrainingData,
    places: list[list[Places]],
    progress: Progress,
) -> np.ndarray:
    """Predicted and expected values, each moments by spans, and NaN where there was too little to go by."""
    found = np.full((2, len(places), len(data.rows)), np.nan)
    folds = data.folds(LEARNERS[cell.learner], (split.training(data.rows) for split in cell.splits))
    progress("Scoring beginnings", 0, len(cell.splits))
    for done, (split, (fitted, encoders, _)) in enumerate(zip(cell.splits, folds, strict=True), 1):
        unseen, of_fold = np.flatnonzero(split.held_out(data.rows)), replace(inputs, encoders=encoders)
        for moment, of_spans in enumerate(places):
            rows = read_rows(home, of_fold, (of_spans[span] for span in unseen))
            usable = np.array([not obstacle(row, fitted) for row in rows])
            features = of_fold.matrix(rows, dict(fitted.problem.streams))
            found[:, moment, unseen[usable]] = fitted.predict(features[usable])
        progress("Scoring beginnings", done, len(cell.splits))
    return found


def _keep_for_report(home: Home, cell: ReadyCell, rows: list[dict[str, Any]]) -> None:
    own = cells.c.id == cell.id
    with home.writing() as connection:
        details = connection.scalar(sa.select(cells.c.details).where(own)) or {}
        connection.execute(cells.update().where(own).values(details=details | {"by_time": rows}))
