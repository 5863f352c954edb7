"""Silero's voice activity detector."""

import numpy as np

from callgauge_workers.pretrained import locate
from callgauge_workers.pretrained.onnx import open_session
from callgauge_workers.spans import SAMPLE_RATE

MODEL = "silero-vad"
STEP = 512
STEP_SECONDS = STEP / SAMPLE_RATE
_CONTEXT = 64
_BLOCK_STEPS = 128
_NOTHING = np.empty((2, 0), np.float32)


class VoiceActivity:
    """Two rows, the same however a stream is cut up: each 32 ms's probability of speech, and its power."""

    def __init__(self) -> None:
        self._held = np.zeros(_CONTEXT, np.float32)
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)

    def push(self, samples: np.ndarray) -> np.ndarray:
        self._held = np.concatenate((self._held, samples), dtype=np.float32)
        # Only whole blocks are taken, because a row is rounded by where it lies in its matrix.
        blocks = (len(self._held) - _CONTEXT) // (_BLOCK_STEPS * STEP)
        return np.hstack([_NOTHING, *(self._take(_BLOCK_STEPS) for _ in range(blocks))])

    def finish(self) -> np.ndarray:
        steps = -((_CONTEXT - len(self._held)) // STEP)
        self._held = np.pad(self._held, (0, STEP))
        return self._take(steps) if steps else _NOTHING

    def _take(self, steps: int) -> np.ndarray:
        frames = np.lib.stride_tricks.sliding_window_view(self._held, _CONTEXT + STEP)[: steps * STEP : STEP]
        self._held = self._held[steps * STEP :]
        session = open_session(locate(MODEL) / "silero_vad_16k_sequence.onnx")
        inputs = {"input": frames, "h": self._hidden, "c": self._cell}
        probabilities, self._hidden, self._cell = session.run(None, inputs)
        return np.stack((probabilities, frames.var(axis=1)))


def speech_probabilities(samples: np.ndarray) -> np.ndarray:
    activity = VoiceActivity()
    return np.hstack((activity.push(samples), activity.finish()))[0]
