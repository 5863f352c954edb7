"""Whether a span holds speech, and any sound at all. A trained model asks this before it judges a voice."""

import numpy as np

from callgauge_workers.audio.voicing import SpeechListener
from callgauge_workers.extractors.contract import FeatureSet
from callgauge_workers.extractors.routing import PerSpan


class _Listener:
    def __init__(self) -> None:
        self._speech, self._has_sound = SpeechListener(), False

    def push(self, rows: np.ndarray) -> None:
        self._speech.push(rows)
        self._has_sound = self._has_sound or bool(rows.any())

    def finish(self) -> np.ndarray:
        return np.array([*self._speech.finish(), self._has_sound], np.float32)


FEATURE_SET = FeatureSet(
    version=1,
    needs=("sound",),
    columns=("has_speech", "has_speech_as_turn", "has_sound"),
    start=lambda spans, _: PerSpan(spans, _Listener),
)
