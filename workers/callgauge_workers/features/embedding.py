"""What a pretrained speech encoder hears: the mean and deviation over time of each of its layers."""

from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from callgauge_workers.features.contract import FeatureSet
from callgauge_workers.speech.networks.whisper import encoder_states
from callgauge_workers.speech.windows import OverCallerSpeech


class _Moments(NamedTuple):
    frames: int
    means: np.ndarray
    """Layers by channels, as are ``variances``."""
    variances: np.ndarray


class _Encoder(NamedTuple):
    model: str
    layers: int

    def hear(self, window: np.ndarray, *, is_last: bool) -> _Moments:
        states = np.stack(list(islice(encoder_states(self.model, window), self.layers)))
        return _Moments(states.shape[1], states.mean(axis=1), states.var(axis=1))


def _pool(responses: list[list[_Moments]]) -> np.ndarray:
    """As if the frames of all windows had been joined."""
    frames, means, variances = zip(*(window for response in responses for window in response), strict=True)
    shares = np.divide(frames, sum(frames))
    mean = sum(share * part for share, part in zip(shares, means, strict=True))
    variance = sum(
        share * (within + (part - mean) ** 2)
        for share, part, within in zip(shares, means, variances, strict=True)
    )
    return np.hstack((mean, np.sqrt(variance)), dtype=np.float32).ravel()


def _feature_set(model: str, *, layers: int, channels: int) -> FeatureSet:
    encoder = _Encoder(model, layers)
    numbers = range(1, layers + 1)
    return FeatureSet(
        version=1,
        medium="audio",
        columns=tuple(
            f"layer{layer}_{statistic}_{channel}"
            for layer in numbers
            for statistic in ("mean", "deviation")
            for channel in range(channels)
        ),
        groups=tuple(f"encoder layer {layer}" for layer in numbers for _ in range(2 * channels)),
        start=partial(OverCallerSpeech, listen=lambda _: encoder, describe=_pool),
        reads_context=True,
        models=(model,),
        extra="speech",
        needs_modules=("huggingface_hub",),
    )


FEATURE_SET = _feature_set("whisper-base", layers=6, channels=512)
BEST = _feature_set("whisper-small", layers=8, channels=768)
