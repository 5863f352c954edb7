"""How listeners would rate a recording's sound, by Microsoft's DNSMOS P.808."""

import numpy as np

from callgauge_workers.pretrained import locate
from callgauge_workers.pretrained.onnx import open_session
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech.networks.mel_spectrogram import mel_power

MODEL = "dnsmos"
_WINDOW = 9 * SAMPLE_RATE
_WIDTH = 321


def opinion_score(samples: np.ndarray) -> float:
    """From 1 to 5: the mean over windows of 9 s. A shorter sound is repeated to fill one."""
    session = open_session(locate(MODEL) / "model_v8.onnx")
    scores = []
    for part in np.array_split(samples, -(-len(samples) // _WINDOW)):
        power = mel_power(np.pad(np.resize(part, _WINDOW), _WIDTH // 2), width=_WIDTH, bands=120)
        levels = 10 * np.log10(np.maximum(power, 1e-10))
        scaled = (np.maximum(levels - levels.max(), -80) + 40) / 40
        scores.append(session.run(None, {"input_1": scaled[None].astype(np.float32)})[0].item())
    return float(np.mean(scores))
