"""Whether a recording's channels carry the same sound. Only their levels are compared, which is quick."""

from typing import BinaryIO

import numpy as np

from callgauge_workers.media.audio import read_levels

_SAME_LEVEL = 2.0
"""3 dB, which leaves room for a codec's noise."""
_INAUDIBLE = 1e-8
_TOGETHER = 0.9
_SILENT = 1e-5
"""Mean square: 50 dB under full scale."""


def is_dual_mono(source: BinaryIO) -> bool:
    """Whether no channel is ever louder than another, as where mono was saved as stereo."""
    return all(
        (levels.max(axis=0) <= _SAME_LEVEL * levels.min(axis=0) + _INAUDIBLE).all()
        for levels in read_levels(source)
    )


def is_one_scene(source: BinaryIO) -> bool:
    """Whether the first two channels swell and fade together, as two microphones in one room do."""
    left, right = np.sqrt(np.hstack([np.empty((2, 0)), *(levels[:2] for levels in read_levels(source))]))
    return bool(len(left) and np.ptp(left) and np.ptp(right) and np.corrcoef(left, right)[0, 1] > _TOGETHER)


def has_one_sounding_channel(source: BinaryIO) -> bool:
    """Whether all channels but one are silent throughout."""
    sounding: set[int] = set()
    for levels in read_levels(source):
        sounding.update(np.flatnonzero((levels > _SILENT).any(axis=1)).tolist())
        if len(sounding) > 1:
            break
    return len(sounding) == 1
