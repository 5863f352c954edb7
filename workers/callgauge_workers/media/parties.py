"""Telling a recording with a party on each channel from stereo of one scene."""

import numpy as np

_WINDOWS_A_SECOND = 10
_QUIETEST_SPEECH = 1e-6
"""Mean square: 60 dB under full scale."""
_LEAD = 10.0
"""10 dB. Two microphones in one room seldom differ by as much, in both directions."""


def levels_of(channels: np.ndarray, sample_rate: int) -> np.ndarray:
    """The mean square of each channel in each tenth of a second, from channels by samples."""
    size = sample_rate // _WINDOWS_A_SECOND
    count = channels.shape[1] // size
    windows = channels[:, : count * size].reshape(len(channels), count, size)
    return np.vecdot(windows, windows) / size


class ChannelLevels:
    """Collects each channel's level over time."""

    def __init__(self) -> None:
        self._levels: dict[int, list[np.ndarray]] = {}

    def push(self, channels: np.ndarray, sample_rate: int) -> None:
        """Take channels by samples."""
        if len(channels) > 1:
            self._levels.setdefault(len(channels), []).append(levels_of(channels, sample_rate))

    def show_two_parties(self) -> bool:
        return any(_take_turns(np.hstack(levels)) for levels in self._levels.values())


def _take_turns(levels: np.ndarray) -> bool:
    """Whether two channels each have stretches of sound that the others hardly hear."""
    if not levels.size:
        return False
    # Steady hiss on an unused channel is no party.
    hiss = np.quantile(levels, 0.05, axis=1, keepdims=True)
    sounding = levels > np.maximum(_LEAD * hiss, _QUIETEST_SPEECH)
    alone = (sounding & (levels > _LEAD * np.sort(levels, axis=0)[-2])).sum(axis=1)
    return int(np.sum(alone >= np.maximum(3, sounding.sum(axis=1) / 10))) >= 2
