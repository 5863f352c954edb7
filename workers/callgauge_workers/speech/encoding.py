"""Lets the feature sets of one call share the work of Whisper's encoder."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.whisper import encoder_states

_MOST_SAMPLES = 90 * SAMPLE_RATE
"""It covers a span's sample of speech, which a live call's sets hear again for each estimate."""


class SharedEncoder:
    """``encoder_states``, remembering the latest windows. If ``fast``, it is quantised and trimmed."""

    def __init__(self) -> None:
        self._recent: dict[tuple[Any, ...], tuple[int, list[np.ndarray]]] = {}

    @classmethod
    def of(cls, context: CallContext) -> Self:
        return context.shared.setdefault("speech encoder", cls())

    def __call__(
        self, model: str, window: np.ndarray, layers: Sequence[int], *, fast: bool
    ) -> list[np.ndarray]:
        key = (model, tuple(layers), fast, window.tobytes())
        _, states = self._recent.pop(key, (0, []))
        states = states or encoder_states(model, window, layers, quantised=fast, trimmed=fast)
        self._recent[key] = (len(window), states)
        while sum(length for length, _ in self._recent.values()) > _MOST_SAMPLES:
            del self._recent[next(iter(self._recent))]
        return states

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A live estimate finishes a copy of each extractor, and the copies share too."""
        return self
