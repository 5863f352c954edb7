"""How right a live estimate is after so many seconds, on callers that the model never heard."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import sqlalchemy as sa

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Pool
from callgauge.db.tables.runs import cells
from callgauge.home import Home
from callgauge.models.choosing import choose_cell
from callgauge.models.study_rows import Places, place_features, read_features
from callgauge.models.training import inputs_of, stored_inputs
from callgauge.plain import plain
from callgauge.progress import Progress, no_progress
from callgauge.results.frozen import Examples
from callgauge.results.scores import score_cell
from callgauge.runs.cell_inputs import ReadyCell
from callgauge.study.calls import load_calls
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.live.estimator import lacking_live, require_live
from callgauge_workers.models.inputs import Inputs, missing_from
from callgauge_workers.models.training import fit_rows, gather_features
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
    study: str | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
    **settings: Any,
) -> AccuracyByTime:
    """For the model that ``train_model`` would make. Without ``every``, the times double from half a second.

    Each fold's model learns from whole spans, and is given only the start of those that it never saw.
    """
    if every is not None and not 0.1 <= every < math.inf:
        raise CallgaugeError(f"--every takes 0.1 seconds or more, not {every:g}.")
    study_of_run, found, result, cell = choose_cell(home, study, settings, workers, client, progress)
    spans = Examples(cell.target, cell.dataset.examples).spans
    with home.reading() as connection:
        sources = load_calls(connection, study_of_run.id)
    inputs = inputs_of(cell, [sources[call_id] for call_id in dict.fromkeys(key for key, _ in spans)])
    require_live(inputs, cell.learner)
    lengths = np.array([(span.end or sources[key].duration) - span.start for key, span in spans])
    moments = [*_moments(lengths, every), math.inf]

    cut = [
        (key, span if moment >= length else Span(span.start, round(span.start + moment, 6)))
        for moment in moments
        for (key, span), length in zip(spans, lengths.tolist(), strict=True)
    ]
    # A live estimator knows no turns and no transcript.
    heard = {key: replace(source, turns=(), transcript=None) for key, source in sources.items()}
    with Pool(choose_cluster(client, workers, home)) as pool:
        places = place_features(home, inputs, heard, cut, pool, progress)
    predicted, expected = _predict_held_out(home, cell, inputs, places, progress)

    rows = []
    # Pooling turns into calls has no part in this.
    target = replace(cell.target, level="call")
    for moment, codes, values in zip(moments, predicted, expected, strict=True):
        examples = cell.dataset.examples.assign(predicted=np.nan_to_num(codes), expected=values, task=None)
        for scores in score_cell(examples, target, np.isfinite(codes)):
            rows.append(
                {"seconds": moment, "ended": np.mean(lengths <= moment)}
                | {key: scores[key] for key in _SCORES}
            )
    notes = found.notes + [
        f"Live, there is no {name}: {why}." for name, why in missing_from(lacking_live(inputs)).items()
    ]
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


def _predict_held_out(
    home: Home, cell: ReadyCell, inputs: Inputs, places: list[Places], progress: Progress
) -> np.ndarray:
    """Predicted and expected values, each moments by spans, and NaN where there was too little to go by."""
    rows = cell.dataset.rows.array
    found = np.full((2, len(places) // len(rows), len(rows)), np.nan)
    for done, split in enumerate(cell.splits):
        progress("Scoring beginnings", done, len(cell.splits))
        training, unseen = split.training(rows), np.flatnonzero(split.held_out(rows))
        problem, features, bags = gather_features(
            cell.problem, stored_inputs(cell), home.store.read_array, training
        )
        fitted, of_fold = (
            fit_rows(cell.learner, problem, features, rows[training]),
            replace(inputs, bags=bags),
        )
        for moment in range(found.shape[1]):
            heard = [of_fold.row(read_features(home, places[moment * len(rows) + span])) for span in unseen]
            usable = np.array([not of_fold.obstacle(row, cell.learner) for row in heard])
            found[:, moment, unseen[usable]] = fitted.predict(of_fold.matrix(heard, problem)[usable])
    progress("Scoring beginnings", len(cell.splits), len(cell.splits))
    return found


def _keep_for_report(home: Home, cell: ReadyCell, rows: list[dict[str, Any]]) -> None:
    own = cells.c.id == cell.id
    with home.writing() as connection:
        details = connection.scalar(sa.select(cells.c.details).where(own)) or {}
        connection.execute(cells.update().where(own).values(details=details | {"by_time": rows}))
