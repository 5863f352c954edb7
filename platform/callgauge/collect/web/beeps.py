"""The sound check: beeps to count."""

import io
import wave

import numpy as np

from callgauge.collect.enrolment import BEEPS

_RATE = 16_000
_SLOT_SECONDS, _BEEP_SECONDS = 0.6, 0.2


def beeps_wav(count: int) -> bytes:
    """A WAV file whose length is the same for every count, so that only listening tells."""
    times = np.arange(round(_BEEP_SECONDS * _RATE)) / _RATE
    beep = 0.2 * np.sin(2 * np.pi * 660 * times) * np.sin(np.pi * times / _BEEP_SECONDS) ** 0.5
    slots = np.zeros((max(BEEPS) + 1, round(_SLOT_SECONDS * _RATE)))
    # The first is silent, since wireless headphones take a moment to wake.
    slots[1 : count + 1, : len(beep)] = beep
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, _RATE, 0, "NONE", ""))
        file.writeframes((slots.ravel() * 32767).astype("<i2").tobytes())
    return content.getvalue()
