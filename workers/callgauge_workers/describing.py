"""The features of one file that is in no study: of all of it, of each window, or of each frame."""

from typing import BinaryIO, NamedTuple

import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet, Unusable
from callgauge_workers.extractors.routing import FRAME_RATE
from callgauge_workers.spans import Span
from callgauge_workers.speech.parties import Basis
from callgauge_workers.stretches import Track
from callgauge_workers.text.measures import is_of_a_party


class FileRows(NamedTuple):
    values: np.ndarray
    """Rows by the set's columns."""
    bounds: np.ndarray | None = None
    """Each row's start and end in seconds, unless the one row is of the whole file."""


def describe_file(
    source: BinaryIO, feature_set: FeatureSet, channel: int | None, every: float | None, context: CallContext
) -> FileRows | Unusable:
    """``channel`` is the caller's, and ``context`` has any transcript. A window with no features is NaN."""
    from callgauge_workers.media.audio import read_audio
    from callgauge_workers.media.probe import probe
    from callgauge_workers.media.video import read_video
    from callgauge_workers.speech.turns import find_parties

    spans, track = [Span()], Track(channel)
    unknown: list[int] = []
    if every:
        edges = np.append(np.arange(0, (duration := probe(source).duration) - 1e-6, every), duration).round(6)
        bounds = np.column_stack([edges[:-1], edges[1:]])
        spans = [Span(*each) for each in bounds.tolist()]
    if "turns" in feature_set.needs or feature_set.side == "system":
        source.seek(0)
        parties = find_parties(source, caller_channel=channel)
        context = CallContext(tuple(parties.turns), overlaps_known=not parties.share_a_channel)
        track = parties.track(feature_set.side)
        if parties.basis is Basis.GUESS:
            if feature_set.side == "system":
                return Unusable("nothing shows which of its two voices is the system's")
            unknown = [at for at, column in enumerate(feature_set.columns) if is_of_a_party(column)]
    source.seek(0)
    extractor = feature_set.start(spans, context)
    for piece in (
        read_audio(source, channel=track.channel, without=track.without)
        if feature_set.medium == "audio"
        else read_video(source, frame_rate=feature_set.frame_rate)
    ):
        extractor.push(piece)
    outcomes = extractor.finish()
    usable = [each for each in outcomes if isinstance(each, np.ndarray)]
    if not usable:
        return next((each for each in outcomes if isinstance(each, Unusable)), Unusable("it is too short"))
    if usable[0].ndim == 2:
        return FileRows(usable[0], (np.arange(len(usable[0]))[:, None] + [0, 1]) / FRAME_RATE)
    nothing = np.full(len(feature_set.columns), np.nan, np.float32)
    values = np.array([nothing if isinstance(each, Unusable) else each for each in outcomes])
    values[:, unknown] = np.nan
    # What is left after the last whole window may be too short to describe.
    kept = len(values) - isinstance(outcomes[-1], Unusable)
    return FileRows(values[:kept], bounds[:kept] if every else None)
