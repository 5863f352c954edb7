"""Silero's voice activity detector."""

from functools import cache

import numpy as np

from callgauge_workers.audio.compiling import kernel
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.layers import Weights

MODEL = "silero-vad"
STEP = 512
STEP_SECONDS = STEP / SAMPLE_RATE
_CONTEXT = 64
_BLOCK_STEPS = 128
_NOTHING = np.empty((2, 0), np.float32)


@cache
def _weights() -> tuple[Weights, np.ndarray]:
    weights = Weights(locate(MODEL) / "silero_vad_16k.safetensors")
    return weights, weights["lstm_cell.bias_ih"] + weights["lstm_cell.bias_hh"]


@kernel
def _recur(gates: np.ndarray, feedback: np.ndarray, state: np.ndarray, outputs: np.ndarray) -> None:
    """An LSTM, from its gates' inputs. ``state`` holds the last output, then the cell."""
    size, one = state.shape[1], np.float32(1)
    for step in range(len(gates)):
        gate = gates[step]
        for row in range(4 * size):
            total = gate[row]
            for at in range(size):
                total += feedback[row, at] * state[0, at]
            gate[row] = total
        for at in range(size):
            kept = state[1, at] / (one + np.exp(-gate[size + at]))
            state[1, at] = kept + np.tanh(gate[2 * size + at]) / (one + np.exp(-gate[at]))
            state[0, at] = outputs[step, at] = np.tanh(state[1, at]) / (one + np.exp(-gate[3 * size + at]))


class VoiceActivity:
    """Two rows, the same however a stream is cut up: each 32 ms's probability of speech, and its power."""

    def __init__(self) -> None:
        self._held = np.zeros(_CONTEXT, np.float32)
        self._state = np.zeros((2, 128), np.float32)

    def push(self, samples: np.ndarray) -> np.ndarray:
        self._held = np.concatenate((self._held, samples), dtype=np.float32)
        # Only whole blocks are taken, because BLAS rounds a row by where it lies in its matrix.
        blocks = (len(self._held) - _CONTEXT) // (_BLOCK_STEPS * STEP)
        return np.hstack([_NOTHING, *(self._take(_BLOCK_STEPS) for _ in range(blocks))])

    def finish(self) -> np.ndarray:
        steps = -((_CONTEXT - len(self._held)) // STEP)
        self._held = np.pad(self._held, (0, STEP))
        return self._take(steps) if steps else _NOTHING

    def _take(self, steps: int) -> np.ndarray:
        weights, bias = _weights()
        windows = np.lib.stride_tricks.sliding_window_view
        frames = windows(self._held, _CONTEXT + STEP)[: steps * STEP : STEP]
        self._held = self._held[steps * STEP :]
        quarters = windows(np.pad(frames, ((0, 0), (0, _CONTEXT)), "reflect"), 256, axis=1)[:, ::128]
        parts = np.square(weights.linear("stft_conv", quarters.reshape(-1, 256))).reshape(steps, 4, 2, -1)
        rows = np.sqrt(parts[:, :, 0] + parts[:, :, 1])
        for layer, stride in enumerate((1, 2, 2, 1), start=1):
            rows = np.maximum(weights.convolve(f"conv{layer}", rows, stride=stride), 0)
        outputs = np.empty((steps, 128), np.float32)
        gates = rows[:, 0] @ weights["lstm_cell.weight_ih"].T + bias
        _recur(gates, weights["lstm_cell.weight_hh"], self._state, outputs)
        logits = weights.linear("final_conv", np.maximum(outputs, 0))[:, 0]
        return np.stack(((1 + np.tanh(logits / 2)) / 2, frames.var(axis=1)))


def speech_probabilities(samples: np.ndarray) -> np.ndarray:
    activity = VoiceActivity()
    return np.hstack((activity.push(samples), activity.finish()))[0]
