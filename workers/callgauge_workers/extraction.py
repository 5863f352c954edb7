"""One pass over a call, for all its spans and feature sets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Outcome, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.video import read_video
from callgauge_workers.spans import SAMPLE_RATE, Span
from callgauge_workers.stretches import Stretch

_NO_TIMES = Unusable("its turns have no times")


def require_installed(name: str) -> None:
    FEATURE_SETS[name].require_installed(name)


def is_installed(name: str) -> bool:
    return FEATURE_SETS[name].is_installed


def extract(
    source: BinaryIO | None,
    wanted: Mapping[str, Sequence[Span]],
    context: CallContext,
    *,
    channel: int | None = None,
    without: Sequence[Stretch] = (),
    **refusals: bool,
) -> dict[str, list[Outcome]]:
    """Describe the ``wanted`` spans by each named set, all of one medium. Raises ``MediaError``.

    With no ``source``, the sets get the context alone. The keywords are those of ``read_audio``.
    """
    sets = [FEATURE_SETS[name] for name in wanted]
    pieces: Iterable[Any] = ()
    if source and all(each.medium == "audio" for each in sets):
        pieces = read_audio(source, channel=channel, without=without, **refusals)
    elif source:
        rates = {each.frame_rate for each in sets}
        pieces = read_video(source, frame_rate=rates.pop() if len(rates) == 1 else None)
    return describe(pieces, wanted, context)


def describe(
    pieces: Iterable[Any], wanted: Mapping[str, Sequence[Span]], context: CallContext
) -> dict[str, list[Outcome]]:
    """As ``extract``, from a call's sound or pictures in ``pieces``."""
    sets = {name: FEATURE_SETS[name] for name in wanted}
    placed = {name: [span for span in wanted[name] if _can_find(sets[name], span)] for name in wanted}
    extractors = {name: each.start(placed[name], context.only(each.reads)) for name, each in sets.items()}
    for piece in pieces:
        for extractor in extractors.values():
            extractor.push(piece)
    found = {name: dict(zip(placed[name], each.finish(), strict=True)) for name, each in extractors.items()}
    return {name: [found[name].get(span, _NO_TIMES) for span in spans] for name, spans in wanted.items()}


def _can_find(feature_set: FeatureSet, span: Span) -> bool:
    """A turn that has no times cannot be found in a recording."""
    return span.turn is None or bool(set(feature_set.needs) - {"sound", "picture"})


def warm_up(names: Iterable[str]) -> None:
    """Fill numba's cache in one process: workers that compile at the same time can corrupt it."""
    sound = np.sin(np.arange(SAMPLE_RATE, dtype=np.float32) / 16)
    for name in names:
        feature_set = FEATURE_SETS[name]
        if feature_set.needs == ("sound",):
            # Sets with a model are slow to load, and their compiled code is emobase2010's.
            extractor = FEATURE_SETS["emobase2010" if feature_set.models else name.partition("@")[0]].start(
                [Span()], CallContext()
            )
            extractor.push(sound)
            extractor.finish()
