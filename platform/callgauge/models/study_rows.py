"""A model's rows for spans of a study's calls, through the feature cache."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import mode

import numpy as np

from callgauge.cluster.pool import Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.speech import transcribed_calls
from callgauge.features.cache import Need, ensure_features, read_cached
from callgauge.features.sources import FeatureSource, source_of
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.study.calls import Call
from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.streams import Stream
from callgauge_workers.models.context import USUAL_SHARE, has_readings, usual_readings
from callgauge_workers.models.inputs import Inputs, Recognition, Row
from callgauge_workers.spans import Span
from callgauge_workers.speech.parties import CLIP_SECONDS, longest_clip
from callgauge_workers.speech.sizes import DEFAULT_SIZE
from callgauge_workers.stretches import Track

Places = dict[str, str | Unusable]
"""For each set, where in the store a span's features are, or why it has none."""

_SPANS_LISTENED_TO = 200
_SPANS_READ_AT_ONCE = 200
_USUALLY_SPEECH = 0.8


def inputs_of(
    home: Home,
    level: str,
    streams: tuple[Stream, ...],
    calls: Mapping[int, Call],
    spans: Sequence[tuple[int, Span]],
    progress: Progress,
) -> Inputs:
    """What a model that learns from these spans is given, as yet without its encoders."""
    inputs, trained = Inputs(level, streams), [calls[key] for key in dict.fromkeys(key for key, _ in spans)]
    readings = {}
    for name in filter(has_readings, inputs.sets):
        if contexts := [
            call.context(FEATURE_SETS[name])
            for call in trained
            if isinstance(source_of(call, name), FeatureSource)
        ]:
            readings[name] = usual_readings(name, contexts, level)
    sounds = [audio for call in trained if (audio := call.recording("audio"))]
    clips = sum(each.channels == 1 and each.duration < CLIP_SECONDS for each in sounds)
    inputs = replace(
        inputs,
        readings=readings,
        recognition=_recognition(home, inputs, trained),
        clip_seconds=longest_clip(clips, len(sounds)),
    )
    if not (check := inputs.speech_check):
        return inputs
    sample = spans[:: -(-len(spans) // _SPANS_LISTENED_TO)]
    needs = [Need(key, Span() if level == "exchange" else span, check) for key, span in sample]
    paths = ensure_features(home, calls, needs, Pool(), progress).paths.values()
    heard = read_cached(home, [path for path in paths if isinstance(path, str)])
    return replace(
        inputs, needs_speech=bool(heard and np.mean(list(map(inputs.hears_speech, heard))) >= _USUALLY_SPEECH)
    )


def _recognition(home: Home, inputs: Inputs, trained: Sequence[Call]) -> Recognition | None:
    """How most of the calls got their turns' words, if the model reads those."""
    worded = [call for call in trained if any(turn.transcript for turn in call.turns)]
    reads_words = any(FEATURE_SETS[name].takes_recognised_words for name in inputs.sets)
    if not (reads_words and worded) or len(worded) < USUAL_SHARE * len(trained):
        return None
    with home.reading() as connection:
        size_of = {row.call_id: row.size for row in connection.execute(transcribed_calls.select())}
    sizes = sorted(size_of.get(call.id, DEFAULT_SIZE) for call in worded if call.recognised)
    languages = sorted(filter(None, (call.language or call.recognised_language for call in worded)))
    return Recognition(
        mode(sizes or [DEFAULT_SIZE]),
        mode(languages) if languages else None,
        len(sizes) >= USUAL_SHARE * len(worded),
    )


def is_mixed(call: Call) -> bool:
    """Whether both parties are known to speak on the one channel that is heard."""
    return bool(call.tracks and call.tracks["caller"].without)


def place_features(
    home: Home,
    inputs: Inputs,
    calls: Mapping[int, Call],
    wanted: Sequence[tuple[int, Span, Iterable[str]]],
    pool: Pool,
    progress: Progress,
) -> list[Places]:
    """Of each call, span and its sets. Each set gets only as much of a call's turns as it had in training."""
    variants: dict[tuple[int, CallContext], int] = {}
    given: dict[tuple[int, str], int | Unusable] = {}

    def need(key: int, span: Span, name: str) -> Need | Unusable:
        if (variant := given.get((key, name))) is None:
            context = inputs.context_for(
                name, calls[key].context(FEATURE_SETS[name] if inputs.separates_parties else None)
            )
            variant = given[key, name] = (
                context
                if isinstance(context, Unusable)
                else variants.setdefault((key, context), len(variants))
            )
        return variant if isinstance(variant, Unusable) else Need(variant, span, name)

    needs = [{name: need(key, span, name) for name in names} for key, span, names in wanted]
    as_trained = {
        number: _as_trained(calls[key], context, inputs) for (key, context), number in variants.items()
    }
    usable = (each for of_span in needs for each in of_span.values() if isinstance(each, Need))
    paths = ensure_features(home, as_trained, usable, pool, progress).paths
    return [
        {name: paths[each] if isinstance(each, Need) else each for name, each in row.items()} for row in needs
    ]


def _as_trained(call: Call, context: CallContext, inputs: Inputs) -> Call:
    tracks = call.tracks
    if not inputs.separates_parties:
        tracks = {party: Track(track.channel) for party, track in tracks.items()}
    return replace(
        call,
        turns=context.turns,
        transcript=context.transcript,
        tracks=tracks,
        turns_detected=False,
        recognised=frozenset(),
    )


def read_rows(home: Home, inputs: Inputs, spans: Iterable[Places]) -> list[Row]:
    rows = []
    # A bag's spans one at a time, since the frames of many long calls would not fit in memory.
    at_once = 1 if any(FEATURE_SETS[name].bag for name in inputs.sets) else _SPANS_READ_AT_ONCE
    for some in chunks(spans, at_once):
        stored = [at for places in some for at in places.values() if isinstance(at, str)]
        arrays = dict(zip(stored, read_cached(home, stored), strict=True))
        rows += inputs.rows(
            [
                {name: at if isinstance(at, Unusable) else arrays[at] for name, at in each.items()}
                for each in some
            ]
        )
    return rows
