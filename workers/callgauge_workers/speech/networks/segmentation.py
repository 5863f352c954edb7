"""pyannote's segmentation model, on ONNX Runtime: which of up to three voices speaks when."""

from collections.abc import Sequence

import numpy as np

from callgauge_workers.pretrained import locate
from callgauge_workers.pretrained.onnx import open_session
from callgauge_workers.spans import SAMPLE_RATE

MODEL = "pyannote-segmentation"
WINDOW_SECONDS = 10
"""What it was trained on. It confuses voices in longer sounds."""
STEP_SECONDS = 270 / SAMPLE_RATE
_STEP = 270
_REACH = 991
"""The samples under one frame."""
_PAUSE = round(0.15 * SAMPLE_RATE)
_VOICES_OF_CLASS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)


def voice_activity(clips: Sequence[np.ndarray]) -> list[np.ndarray]:
    """For each clip, frames by three: the probability that each voice speaks.

    The clips are heard as one sound, with a short pause after each. The voices' numbers hold only there.
    """
    sound = np.concatenate([*(np.pad(clip, (0, _PAUSE)) for clip in clips), np.zeros(_REACH, np.float32)])
    session = open_session(locate(MODEL) / "model_quantized.onnx")
    activity = np.exp(session.run(None, {"input_values": sound[None, None]})[0][0]) @ _VOICES_OF_CLASS
    starts = np.cumsum([0, *(len(clip) + _PAUSE for clip in clips[:-1])])
    firsts = np.maximum(starts - (_REACH - _STEP) // 2, 0) // _STEP
    return [activity[first:][: len(clip) // _STEP + 1] for first, clip in zip(firsts, clips, strict=True)]
