"""``SET@system``: any audio set, hearing the system where it would hear the caller."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from callgauge_workers.extractors.contract import CallContext, Extractor, FeatureSet, Unusable
from callgauge_workers.spans import OTHER_PARTY, Span

SYSTEM_SUFFIX = "@system"
NO_SYSTEM_SOUND = Unusable("the system has neither a channel of its own nor turns with times")


def on_system_side(feature_set: FeatureSet) -> FeatureSet:
    turns = () if "turns" in feature_set.reads else ("turns",)
    return replace(
        feature_set,
        start=partial(_start, feature_set),
        needs=("sound",),
        also_reads=(*(kind for kind in feature_set.reads if kind != "sound"), *turns),
        side="system",
    )


def _start(feature_set: FeatureSet, spans: Sequence[Span], context: CallContext) -> Extractor:
    swapped = tuple(turn._replace(speaker=OTHER_PARTY[turn.speaker]) for turn in context.turns)
    # A whole call's transcript is read as the caller's words.
    return feature_set.start(spans, replace(context, turns=swapped, transcript=None))
