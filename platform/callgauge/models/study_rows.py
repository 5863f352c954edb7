"""A model's rows for spans of a study's calls, through the feature cache."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import sqlalchemy as sa

from callgauge.cluster.pool import Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.studies import recordings
from callgauge.features.cache import Need, ensure_features, forget_missing
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.study.calls import Call
from callgauge_workers.errors import Unavailable
from callgauge_workers.extractors.contract import CallContext, Outcome, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.models.context import usual_readings
from callgauge_workers.models.inputs import Inputs
from callgauge_workers.spans import Span

Places = dict[str, str | Unusable]
"""For each set, where in the store a span's features are, or why it has none."""


def readings_of(sets: Sequence[str], calls: Sequence[Call], level: str) -> dict[str, list[str]]:
    contexts = [call.context() for call in calls if call.recording("audio")]
    reading = [
        name for name in sets if FEATURE_SETS[name].reads_context and FEATURE_SETS[name].medium and contexts
    ]
    return {name: usual_readings(name, contexts, level) for name in reading}


def sample_rates(connection: sa.Connection, calls: Iterable[Call]) -> list[int]:
    """Of each of the calls' recordings of sound."""
    ids = {audio.id for call in calls if (audio := call.recording("audio"))}
    query = sa.select(recordings.c.sample_rate)
    return [
        rate for chunk in chunks(ids) for rate in connection.scalars(query.where(recordings.c.id.in_(chunk)))
    ]


def place_features(
    home: Home,
    inputs: Inputs,
    sources: Mapping[int, Call],
    spans: Sequence[tuple[int, Span]],
    pool: Pool,
    progress: Progress,
) -> list[Places]:
    """Extracts what the cache lacks. Each set gets only as much of a call's turns as it had in training."""
    variants: dict[tuple[int, CallContext], int] = {}
    given: dict[tuple[int, str], int | Unusable] = {}
    for call_id in dict.fromkeys(call_id for call_id, _ in spans):
        for name in inputs.sets:
            context = inputs.context_for(name, sources[call_id].context())
            given[call_id, name] = (
                context
                if isinstance(context, Unusable)
                else variants.setdefault((call_id, context), len(variants))
            )
    as_trained = {
        number: replace(sources[call_id], turns=context.turns, transcript=context.transcript)
        for (call_id, context), number in variants.items()
    }

    def need(call_id: int, span: Span, name: str) -> Need | Unusable:
        variant = given[call_id, name]
        return variant if isinstance(variant, Unusable) else Need(variant, span, name)

    needs = [{name: need(*span, name) for name in inputs.sets} for span in spans]
    wanted = (each for of_span in needs for each in of_span.values() if isinstance(each, Need))
    paths = ensure_features(home, as_trained, wanted, pool, progress).paths
    return [
        {name: paths[each] if isinstance(each, Need) else each for name, each in row.items()} for row in needs
    ]


def read_features(home: Home, places: Places) -> dict[str, Outcome]:
    try:
        return {
            name: at if isinstance(at, Unusable) else home.store.read_array(at) for name, at in places.items()
        }
    except FileNotFoundError:
        forget_missing(home, (at for at in places.values() if isinstance(at, str)))
        raise Unavailable(f"Cached features are gone from the store {home.store_url}. Try again.") from None
