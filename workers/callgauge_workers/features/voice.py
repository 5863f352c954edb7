"""41 values every 10 ms, for a bag: cepstra, power, pitch movement and zero crossings."""

from itertools import chain

import numpy as np

from callgauge_workers.audio import framing, mel
from callgauge_workers.audio.contours import DELTA_REACH, deltas
from callgauge_workers.audio.cycles import CORRELATION_WIDTH, correlation_pitch
from callgauge_workers.audio.framing import HOP
from callgauge_workers.extractors.contract import BagSettings, FeatureSet
from callgauge_workers.extractors.routing import FramesPerSpan

_SPECTRAL = (*(f"mfcc{order}" for order in range(1, 13)), "log_power")
COLUMNS = (
    *(f"{kind}{name}" for kind in ("", "delta_", "delta2_") for name in _SPECTRAL),
    "delta_log_f0",
    "zero_crossings",
)

# Frame i is centred on the 10 ms from i / 100 s. These are offsets into its 25 ms.
_TICK_START = (mel.WIDTH - HOP) // 2
_PITCH_START = 64
_WIDTH = _PITCH_START + CORRELATION_WIDTH
_CONTEXT = 2 * DELTA_REACH
_LEAST_POWER = 1e-10
_LARGEST_PITCH_STEP = 0.2
"""No voice moves further in log F0 in 10 ms: such a step is an octave error or the end of voicing."""
_CEPSTRA = mel.Cepstra(range(1, 13))


def _describe(samples: np.ndarray, count: int) -> np.ndarray:
    """The spectral rows, log F0 (0 when unvoiced) and zero crossings, by frames."""
    return np.vstack(
        (
            _CEPSTRA(mel.short_spectra(samples, count)),
            np.log(framing.intensity(samples, count, mel.HAMMING) + _LEAST_POWER),
            np.log(np.maximum(correlation_pitch(samples[_PITCH_START:], count), 1)),
            framing.zero_crossing_rate(samples[_TICK_START:], count, HOP),
        )
    )


def _with_deltas(described: np.ndarray) -> np.ndarray:
    """Frames by ``COLUMNS``, less the context at each end."""
    slopes = deltas(described[:-1])
    jumps = np.abs(np.diff(described[-2])) > _LARGEST_PITCH_STEP
    slopes[-1, np.convolve(jumps, np.ones(2 * DELTA_REACH))[DELTA_REACH - 1 : -1] > 0] = 0
    rows = np.vstack((described[:-2], slopes[:-1], deltas(slopes[:-1]), slopes[-1], described[-1]))
    return rows[:, _CONTEXT:-_CONTEXT].T.copy()


class VoiceFramer:
    """A frame is ready 63 ms after its 10 ms end: the pitch search and the deltas look ahead."""

    def __init__(self) -> None:
        self._blocks = framing.Blocks(_WIDTH)
        self._held: np.ndarray | None = None
        self.push(np.zeros(_TICK_START, np.float32))

    def push(self, piece: np.ndarray) -> np.ndarray:
        blocks = chain(self._blocks.push(piece), self._blocks.flush())
        return _joined([self._advance(_describe(*block)) for block in blocks])

    def finish(self) -> np.ndarray:
        frames = self.push(np.zeros(_WIDTH - _TICK_START - HOP, np.float32))
        if self._held is None:
            return frames
        return _joined([frames, self._advance(self._held[:, -1:].repeat(_CONTEXT, axis=1))])

    def _advance(self, described: np.ndarray) -> np.ndarray:
        if self._held is None:
            self._held = described[:, :1].repeat(_CONTEXT, axis=1)
        described = np.hstack((self._held, described))
        self._held = described[:, -2 * _CONTEXT :]
        return _with_deltas(described)


def _joined(frames: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty((0, len(COLUMNS)), np.float32), *frames])


FEATURE_SET = FeatureSet(
    version=1,
    needs=("sound",),
    columns=COLUMNS,
    start=lambda spans, _: FramesPerSpan(spans, VoiceFramer()),
    bag=BagSettings(),
    framer=lambda _: VoiceFramer(),
)
