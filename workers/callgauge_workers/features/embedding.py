"""What a pretrained speech encoder hears: the mean and deviation over time of each of its layers."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from callgauge_workers.extractors.contract import CallContext, FeatureSet
from callgauge_workers.spans import Span
from callgauge_workers.speech.encoding import SharedEncoder
from callgauge_workers.speech.windows import OverCallerSpeech


class _Layers(NamedTuple):
    size: str
    numbers: range
    """Counted from 1."""
    channels: int
    fast: bool = False


_BASE = _Layers("base", range(1, 7), 512)
_SMALL = _Layers("small", range(4, 7), 768)
"""Its middle layers hear most about the voice, and stopping there halves its cost."""


class _Moments(NamedTuple):
    frames: int
    means: np.ndarray
    variances: np.ndarray


class _Encoders(NamedTuple):
    parts: tuple[_Layers, ...]
    encoder: SharedEncoder

    def hear(self, window: np.ndarray, *, is_last: bool) -> _Moments:
        states = np.hstack(
            [
                state
                for size, numbers, _, fast in self.parts
                for state in self.encoder(f"whisper-{size}", window, numbers, fast=fast)
            ]
        )
        return _Moments(len(states), states.mean(axis=0), states.var(axis=0))


def _pool(responses: list[list[_Moments]], *, deviations: bool) -> np.ndarray:
    """As if the frames of all windows had been joined."""
    frames, means, variances = zip(*(window for response in responses for window in response), strict=True)
    shares = np.divide(frames, sum(frames))
    mean = sum(share * part for share, part in zip(shares, means, strict=True))
    variance = sum(
        share * (within + (part - mean) ** 2)
        for share, part, within in zip(shares, means, variances, strict=True)
    )
    return np.hstack((mean, np.sqrt(variance)) if deviations else (mean,), dtype=np.float32)


def _start(
    parts: tuple[_Layers, ...], spans: Sequence[Span], context: CallContext
) -> OverCallerSpeech[_Moments]:
    encoders, fast = _Encoders(parts, SharedEncoder.of(context)), parts[0].fast
    return OverCallerSpeech(
        spans, context, lambda _: encoders, partial(_pool, deviations=not fast), sampled=fast
    )


def _feature_set(*parts: _Layers) -> FeatureSet:
    cells = [
        (size, layer, statistic, channel)
        for statistic in (("mean",) if parts[0].fast else ("mean", "deviation"))
        for size, numbers, channels, _ in parts
        for layer in numbers
        for channel in range(channels)
    ]
    return FeatureSet(
        version=4 if parts[0].fast else 1,
        needs=("sound",),
        columns=tuple(f"{size}{layer}_{statistic}_{channel}" for size, layer, statistic, channel in cells),
        groups=tuple(f"whisper-{size} layer {layer}" for size, layer, *_ in cells),
        start=partial(_start, parts),
        also_reads=("turns", "words"),
        refined_by=("words",),
        speed=250 if parts[0].fast else None,
        models=tuple(f"whisper-{part.size}" for part in parts),
        extra="speech",
        needs_modules=("safetensors",),
    )


FEATURE_SET = _feature_set(_BASE)
FAST = _feature_set(_BASE._replace(fast=True))
"""The means alone, in 8-bit integers, over a sample of the speech with no silence. They predict as well."""
BEST = _feature_set(_BASE, _SMALL)
