"""``SET@system``: any audio set, hearing the system where it would hear the caller."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from callgauge_workers.extractors.contract import CallContext, Extractor, FeatureSet, Outcome, Unusable
from callgauge_workers.levels import Timetable
from callgauge_workers.spans import OTHER_PARTY, Span, to_samples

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


def channel_of(side: str, caller_channel: int | None, channels: int) -> int | None:
    """The channel on which that side is heard, or None for the mix."""
    if side == "caller":
        return caller_channel
    return None if caller_channel is None or channels < 2 else int(caller_channel == 0)


def _start(feature_set: FeatureSet, spans: Sequence[Span], context: CallContext) -> Extractor:
    swapped = tuple(turn._replace(speaker=OTHER_PARTY[turn.speaker]) for turn in context.turns)
    # A whole call's transcript is read as the caller's words.
    extractor = feature_set.start(spans, replace(context, turns=swapped, transcript=None))
    return _InSystemTurns(extractor, len(spans), context) if context.mixed else extractor


class _InSystemTurns:
    """On a channel that both parties share, silences all but the system's turns."""

    def __init__(self, extractor: Extractor, spans: int, context: CallContext) -> None:
        self._extractor, self._spans = extractor, spans
        times = Timetable(context.turns)
        own = [at for at, turn in enumerate(context.turns) if turn.speaker == "system" and times.has_times]
        bounds = [
            (to_samples(start), end and to_samples(end)) for start, end, _ in map(times.span_of_turn, own)
        ]
        self._bounds = np.nan_to_num(np.array(bounds, float).reshape(-1, 2), nan=np.inf)
        self._position = 0

    def push(self, piece: np.ndarray) -> None:
        bounds = (self._bounds - self._position).clip(0, len(piece)).astype(int)
        self._position += len(piece)
        kept = np.zeros_like(piece)
        for start, end in bounds[bounds[:, 0] < bounds[:, 1]].tolist():
            kept[start:end] = piece[start:end]
        if len(self._bounds):
            self._extractor.push(kept)

    def finish(self) -> list[Outcome]:
        return self._extractor.finish() if len(self._bounds) else [NO_SYSTEM_SOUND] * self._spans
