"""How listeners would rate a recording's sound, by Microsoft's DNSMOS P.808."""

from functools import cache

import cv2
import numpy as np

from callgauge_workers.pretrained import locate
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.mel_spectrogram import mel_power

MODEL = "dnsmos"
_WINDOW = 9 * SAMPLE_RATE
_WIDTH = 321


@cache
def _model() -> bytes:
    return (locate(MODEL) / "model_v8.onnx").read_bytes()


def opinion_score(samples: np.ndarray) -> float:
    """From 1 to 5: the mean over windows of 9 s. A shorter sound is repeated to fill one."""
    # A network holds its input, so threads cannot share one; building it takes a millisecond or two.
    network = cv2.dnn.readNetFromONNX(np.frombuffer(_model(), np.uint8))
    scores = []
    for part in np.array_split(samples, -(-len(samples) // _WINDOW)):
        power = mel_power(np.pad(np.resize(part, _WINDOW), _WIDTH // 2), width=_WIDTH, bands=120)
        levels = 10 * np.log10(np.maximum(power, 1e-10))
        network.setInput((np.maximum(levels - levels.max(), -80)[None] + 40) / 40)
        scores.append(network.forward().item())
    return float(np.mean(scores))
