"""OpenAI's Whisper, of any size up to medium: what its encoder hears, and how it scores given words."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d

from callgauge_workers.pretrained import locate
from callgauge_workers.pretrained.converted import GRAPH_CODE, converted
from callgauge_workers.pretrained.onnx import new_session
from callgauge_workers.speech.networks.mel_spectrogram import mel_power

LONGEST_SECONDS = 30
STATE_SECONDS = 0.02
_WIDTH = 400
_ABOVE_BACKGROUND = 10
_UNDER_LOUD = np.array([35, 20])
"""In decibels. Sound this far under the loud rows is silence, and sound this near them never is."""
_MARGIN = 8
_SHORT_ROWS, _CLOSING_ROWS = 300, 24
_WEIGHTS = "model.safetensors"


def log_mel(samples: np.ndarray) -> np.ndarray:
    """Whisper's input: a row of 80 for every 10 ms."""
    power = mel_power(np.pad(samples, _WIDTH // 2, "reflect"), width=_WIDTH, bands=80)[:-1]
    levels = np.log10(np.maximum(power, 1e-10))
    return (np.maximum(levels, levels.max() - 8) + 4) / 4


def without_silence(mel: np.ndarray) -> np.ndarray:
    """The rows of ``log_mel`` that are loud, or within 80 ms of one that is."""
    decibels = 10 * np.log10((10 ** (4 * mel)).sum(axis=1))
    background, loud = np.quantile(decibels, (0.05, 0.95))
    is_loud = decibels >= np.clip(background + _ABOVE_BACKGROUND, *(loud - _UNDER_LOUD))
    return mel[maximum_filter1d(is_loud, 2 * _MARGIN + 1)]


def _ended(mel: np.ndarray) -> np.ndarray:
    """Whisper loses its way in a short sound that stops abruptly, so such a one is given a closing pause."""
    return np.pad(mel, ((0, _CLOSING_ROWS * (len(mel) < _SHORT_ROWS)), (0, 0)), constant_values=mel.max() - 2)


def encoder_states(
    model: str, samples: np.ndarray, layers: Sequence[int], *, quantised: bool = False, trimmed: bool = False
) -> list[np.ndarray]:
    """The output of each of the encoder's ``layers``, counted from 1: a row for every 20 ms.

    Whisper was trained on sound padded to 30 s. Nothing is padded here, so cost follows length.
    ``quantised`` multiplies in 8-bit integers, which takes under half the time on a CPU. If ``trimmed``,
    silence is skipped, but for a closing pause.
    """
    session = _session(model, tuple(layers), quantised)
    mel = _ended(without_silence(log_mel(samples))) if trimmed else log_mel(samples)
    return [state[0] for state in session.run(None, {"mel": mel.T[None]})]


def next_token_logits(
    model: str, sound: np.ndarray, tokens: Sequence[int], *, quantised: bool = False
) -> np.ndarray:
    """Tokens by vocabulary: the scores of what may follow each of up to 448 tokens.

    ``sound`` is the output of the encoder's last layer.
    """
    inputs = {"sound": sound[None], "tokens": np.array([tokens], np.int64)}
    return _session(model, None, quantised).run(None, inputs)[0][0]


@cache
def _session(model: str, layers: tuple[int, ...] | None, quantised: bool) -> Any:
    """For these layers of the encoder, or with None, for the decoder."""

    def build() -> bytes:
        from callgauge_workers.speech.networks import whisper_graph  # Needs the extra.

        weights = locate(model) / _WEIGHTS
        if layers is None:
            return whisper_graph.scoring_graph(weights, quantised=quantised)
        return whisper_graph.encoder_graph(weights, layers, quantised=quantised)

    if not quantised:  # Its graph is too large to keep beside the weights.
        return new_session(build(), use_gpu=True)
    code = (Path(__file__).with_name("whisper_graph.py"), GRAPH_CODE)
    return converted(locate(model) / "graph.onnx", build, new_session, code=code, settings=layers)
