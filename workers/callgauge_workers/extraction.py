"""One pass over a recording, for all its spans and feature sets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import Any, BinaryIO

import numpy as np

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import CallContext, Outcome
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.video import read_video
from callgauge_workers.spans import SAMPLE_RATE, Span


def is_installed(name: str) -> bool:
    return all(find_spec(module) for module in FEATURE_SETS[name].needs_modules)


def require_installed(name: str) -> None:
    if not is_installed(name):
        extra = FEATURE_SETS[name].extra
        raise CallgaugeError(
            f'{name} needs the "{extra}" extra. In your callgauge checkout, run: pip install ".[{extra}]"'
        )


def extract(
    source: BinaryIO,
    wanted: Mapping[str, Sequence[Span]],
    context: CallContext,
    *,
    channel: int | None = None,
    **refusals: bool,
) -> dict[str, list[Outcome]]:
    """Describe the ``wanted`` spans by each named set, all of one medium. Raises ``MediaError``.

    ``refusals`` are those of ``read_audio``.
    """
    sets = [FEATURE_SETS[name] for name in wanted]
    extractors = {name: FEATURE_SETS[name].start(spans, context) for name, spans in wanted.items()}
    pieces: Iterator[Any]
    if sets[0].medium == "audio":
        pieces = read_audio(source, channel=channel, **refusals)
    else:
        rates = {feature_set.frame_rate for feature_set in sets}
        pieces = read_video(source, frame_rate=rates.pop() if len(rates) == 1 else None)
    for piece in pieces:
        for extractor in extractors.values():
            extractor.push(piece)
    return {name: extractor.finish() for name, extractor in extractors.items()}


def warm_up(names: Iterable[str]) -> None:
    """Fill numba's cache in one process: workers that compile at the same time can corrupt it."""
    sound = np.sin(np.arange(SAMPLE_RATE, dtype=np.float32) / 16)
    for name in names:
        feature_set = FEATURE_SETS[name]
        if feature_set.medium == "audio":
            # Sets with a model are slow to load, and their compiled code is emobase2010's.
            extractor = FEATURE_SETS["emobase2010" if feature_set.models else name].start(
                [Span()], CallContext()
            )
            extractor.push(sound)
            extractor.finish()
