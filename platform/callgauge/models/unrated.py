"""Estimates for a study's unrated calls. They are stored apart from ratings, and join no statistic."""

import logging
from collections import defaultdict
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
from callgauge.features.detector_models import DetectorMissing
from callgauge.features.preparing import prepare_calls
from callgauge.home import Home
from callgauge.models.estimate_tables import COLUMNS, EstimateTable, as_row, warn_of
from callgauge.models.records import check_rubric, record_model
from callgauge.models.study_rows import is_mixed, place_features, read_rows
from callgauge.progress import Progress, no_progress
from callgauge.study.calls import Call, load_calls_by_id
from callgauge.study.counted import counts
from callgauge.study.studies import Study, find_study, touch_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.models.card import Card
from callgauge_workers.models.cautions import Caution, CautionKind
from callgauge_workers.models.model import Estimate, Model, marked
from callgauge_workers.models.model_file import load_model
from callgauge_workers.spans import Span

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

_SPANS_AT_ONCE = 500

_OfSpans = dict[Span, Estimate | Unusable]


def predict_unrated(
    home: Home,
    model: Model | str | Path,
    *,
    study: str | None = None,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Score the calls that have no rating for the model's rubric and role, and store the estimates.

    They replace any earlier estimates for that rubric and role.

    Args:
        model: A model's file, or what ``load_model`` returned.
        home, study, workers, client, progress: See ``help(callgauge)``.

    Returns:
        A row for each call, with its ``value``. A call that cannot be judged has a ``reason`` instead, and
        one with no recording, turns or attributes is left out.

    Example:
        >>> len(predict_unrated(home, "experience.model"))
        0
    """
    model = model if isinstance(model, Model) else load_model(model)
    model.require_current()
    card, path = model.card, model.path
    if path is None or not path.is_file():
        raise CallgaugeError(
            "Stored estimates name their model's file, and this model's is gone. Load it again."
        )
    with home.reading() as connection:
        about = find_study(connection, study)
    check_rubric(card, about)
    model.inputs.fetch_pretrained()
    with Pool(choose_cluster(client, workers, home)) as pool:
        try:
            prepare_calls(home, about.id, model.inputs.sets, model.inputs.needs_turns, pool, progress)
        except DetectorMissing as error:
            logger.warning(
                "Parties that share a channel cannot be told apart, and are heard together. %s", error
            )
        with home.reading() as connection:
            unrated = _unrated(connection, about, card)
        of_spans = _estimate_spans(home, model, unrated, pool, progress)

    pooled = {key: model.pool(list(of_spans[key].values())) for key in unrated}
    warn_of({unrated[key].name: each for key, each in pooled.items()}, "calls")
    shown = [key for key, call in unrated.items() if call.recordings or call.context() != CallContext()]
    if unrated and not shown:
        raise CallgaugeError(f"None of the {len(unrated):,} unrated calls could be scored.")
    rows = [
        _stored_row(key, each, of_spans[key], card)
        for key, each in pooled.items()
        if isinstance(each, Estimate)
    ]
    # A model that can judge none of them leaves another's estimates in place.
    if rows or not unrated:
        _store(home, about, card, path, rows)
    return EstimateTable(
        ["call_id", *COLUMNS], [{"call_id": unrated[key].name, **as_row(pooled[key])} for key in shown]
    ).frame()


def _unrated(connection: sa.Connection, study: Study, card: Card) -> dict[int, Call]:
    of_panel = (ratings.c.rubric_id == study.rubric(card.rubric).id, ratings.c.role == card.role)
    rated = set(
        connection.scalars(sa.select(ratings.c.call_id).distinct().where(*of_panel, counts(study.id)))
    )
    unrated = set(connection.scalars(sa.select(calls.c.id).where(calls.c.study_id == study.id))) - rated
    loaded = load_calls_by_id(connection, study.id, unrated, attributes=card.attributes)
    return dict(sorted(loaded.items(), key=lambda pair: pair[1].name))


def _estimate_spans(
    home: Home, model: Model, unrated: dict[int, Call], pool: Pool, progress: Progress
) -> dict[int, _OfSpans]:
    inputs = model.inputs
    spans = [
        (key, span, inputs.sets_for(span))
        for key, call in unrated.items()
        for span in call.timetable.spans(inputs.level)
    ]
    places = place_features(home, inputs, unrated, spans, pool, progress)
    knows_only_written = any(FEATURE_SETS[name].takes_recognised_words for name in inputs.sets) and not (
        inputs.recognition and inputs.recognition.as_in_training
    )
    cautions = {
        key: model.card.cautions_on_sound(audio.sample_rate, mixed=is_mixed(call))
        + [Caution(CautionKind.MAYBE_SWAPPED)] * call.roles_guessed
        + [Caution(CautionKind.RECOGNISED)] * (knows_only_written and _has_recognised_words(call))
        for key, call in unrated.items()
        if (audio := call.recording("audio"))
    }
    found: dict[int, _OfSpans] = defaultdict(dict)
    for first in range(0, len(spans), _SPANS_AT_ONCE):
        part = slice(first, first + _SPANS_AT_ONCE)
        for (key, span, _), each in zip(
            spans[part], model.estimate(read_rows(home, inputs, places[part])), strict=True
        ):
            found[key][span] = marked(each, cautions.get(key, ()))
        progress("Estimating", min(part.stop, len(spans)), len(spans))
    return found


def _has_recognised_words(call: Call) -> bool:
    return any(call.turns[at].transcript for at in call.recognised)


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
        "cautions": [*estimate.cautions, *((CautionKind.MISSING, stream) for stream in estimate.missing)]
        or None,
        "spans": None if card.level == "call" else spans,
    }


def _store(home: Home, study: Study, card: Card, path: Path, rows: list[dict[str, Any]]) -> None:
    with home.writing() as connection:
        touch_study(connection, study.id, same_dialogs=True)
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
