"""Estimates for a study's unrated calls. They are stored apart from ratings, and join no statistic."""

import logging
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import sqlalchemy as sa

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.models import estimates, models
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls
from callgauge.features.turn_detection import detect_missing_turns
from callgauge.home import Home
from callgauge.models.estimate_tables import COLUMNS, as_row, as_table, warn_of_bands, warn_of_missing
from callgauge.models.study_rows import place_features, read_features, sample_rates
from callgauge.models.training import record_model
from callgauge.progress import Progress, no_progress
from callgauge.study.calls import Call, load_calls
from callgauge.study.counted import counts
from callgauge.study.studies import Study, find_study, touch_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.levels import spans_of
from callgauge_workers.models.model import Card, Estimate, Model
from callgauge_workers.models.model_file import load_model
from callgauge_workers.spans import Span

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

_SPANS_AT_ONCE = 500
_CALLS_NAMED = 20

_OfSpans = dict[Span, Estimate | Unusable]


def predict_unrated(
    home: Home,
    model: str | Path,
    *,
    study: str | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Score the calls with no rating that counts for the model's rubric and role, and store the estimates.

    They replace any earlier ones for that rubric and role. ``model`` is the file.
    """
    loaded = load_model(model)
    with home.reading() as connection:
        about = find_study(connection, study)
    _check_rubric(loaded.card, about)
    loaded.inputs.fetch_pretrained()
    with Pool(choose_cluster(client, workers, home)) as pool:
        if loaded.inputs.needs_turns:
            detect_missing_turns(home, about.id, pool, progress)
        with home.reading() as connection:
            sources = _unrated(connection, about, loaded.card)
            warn_of_bands(loaded.card, sample_rates(connection, sources.values()), "Calls")
        of_spans = _estimate_spans(home, about, loaded, sources, pool, progress)

    pooled = {call_id: loaded.pool(list(of_spans[call_id].values())) for call_id in sources}
    scored = {call_id: each for call_id, each in pooled.items() if isinstance(each, Estimate)}
    _name_left_out(
        {sources[key].name: each.reason for key, each in pooled.items() if isinstance(each, Unusable)}
    )
    if sources and not scored:
        raise CallgaugeError(f"None of the {len(sources):,} unrated calls could be scored.")
    warn_of_missing(scored.values(), "Calls")
    rows = [_stored_row(key, each, of_spans[key], loaded.card) for key, each in scored.items()]
    _store(home, about, loaded.card, Path(model), rows)
    return as_table(
        [{"call_id": sources[key].name, **as_row(each)} for key, each in scored.items()],
        ["call_id", *COLUMNS],
    )


def _check_rubric(card: Card, study: Study) -> None:
    classes = list(study.rubric(card.rubric).classes.values())
    if classes != card.classes:
        raise CallgaugeError(
            f"The model answers {card.rubric} with {', '.join(card.classes)}, and in {study.name} it has "
            f"{', '.join(classes)}. Train a model on this study, or score the recordings as files."
        )


def _unrated(connection: sa.Connection, study: Study, card: Card) -> dict[int, Call]:
    of_panel = (ratings.c.rubric_id == study.rubric(card.rubric).id, ratings.c.role == card.role)
    rated = set(
        connection.scalars(sa.select(ratings.c.call_id).distinct().where(*of_panel, counts(study.id)))
    )
    by_name = sorted(load_calls(connection, study.id).items(), key=lambda pair: pair[1].name)
    return {call_id: source for call_id, source in by_name if call_id not in rated}


def _estimate_spans(
    home: Home, study: Study, model: Model, sources: dict[int, Call], pool: Pool, progress: Progress
) -> dict[int, _OfSpans]:
    spans = [
        (key, span) for key, source in sources.items() for span in spans_of(source.turns, model.card.level)
    ]
    places = place_features(home, model.inputs, sources, spans, pool, progress)
    found: dict[int, _OfSpans] = defaultdict(dict)
    for first in range(0, len(spans), _SPANS_AT_ONCE):
        part = range(first, min(first + _SPANS_AT_ONCE, len(spans)))
        rows = [model.inputs.row(read_features(home, places[index])) for index in part]
        for index, estimate in zip(part, model.estimate(rows), strict=True):
            found[spans[index][0]][spans[index][1]] = estimate
        progress("Estimating", part.stop, len(spans))
    return found


def _name_left_out(reasons: dict[str, str]) -> None:
    """Calls that share a reason, such as having no recording, come after those that have one of their own."""
    shared = Counter(reasons.values())
    for name in sorted(reasons, key=lambda name: shared[reasons[name]])[:_CALLS_NAMED]:
        logger.warning("%s was not scored: %s", name, reasons[name])
    if len(reasons) > _CALLS_NAMED:
        logger.warning("More calls that were not scored: %d.", len(reasons) - _CALLS_NAMED)


def _stored_row(call_id: int, estimate: Estimate, of_spans: _OfSpans, card: Card) -> dict[str, Any]:
    spans = [
        span._asdict() | {"predicted": each.code, "expected": each.expected}
        for span, each in of_spans.items()
        if isinstance(each, Estimate)
    ]
    return {
        "call_id": call_id,
        "predicted": estimate.code,
        "expected": estimate.expected,
        "probabilities": estimate.probabilities,
        "spans": None if card.level == "call" else spans,
    }


def _store(home: Home, study: Study, card: Card, path: Path, rows: list[dict[str, Any]]) -> None:
    with home.writing() as connection:
        touch_study(connection, study.id)
        model_id = record_model(connection, study, card, path)
        of_panel = (models.c.rubric_id == study.rubric(card.rubric).id, models.c.role == card.role)
        connection.execute(
            estimates.delete().where(estimates.c.model_id.in_(sa.select(models.c.id).where(*of_panel)))
        )
        # Calls may have been removed since they were read.
        alive = set(connection.scalars(sa.select(calls.c.id).where(calls.c.study_id == study.id)))
        for chunk in chunks(row | {"model_id": model_id} for row in rows if row["call_id"] in alive):
            connection.execute(estimates.insert(), chunk)
        if stale := connection.scalar(sa.select(models.c.stale).where(models.c.id == model_id)):
            logger.warning("This model is stale (%s). Train it again.", stale)
