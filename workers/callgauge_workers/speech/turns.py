"""Turns found by voice activity, for calls that came without them."""

from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

import numpy as np

from callgauge_workers.spans import SAMPLE_RATE, Turn

DETECTOR_MODELS = ("silero-vad",)

_SURE, _POSSIBLE = 0.5, 0.15
"""Speech is a run of probabilities above the second that somewhere passes the first."""
_LONGEST_PAUSE = 0.4
_SHORTEST_TURN = 0.09
_LAG = 0.03
"""The detector hears speech start and stop a little late."""
_BLEED = 100.0
"""20 dB. Speech so far under the other channel's is that party's voice, leaking across."""


class _Channel(NamedTuple):
    probabilities: np.ndarray
    powers: np.ndarray
    seconds: float


def detect_turns(source: BinaryIO, *, caller_channel: int | None) -> list[Turn]:
    """The turns of a recording, in time order. Raises ``MediaError``.

    Speech on ``caller_channel`` is the caller's, and on any other the system's. With None, the
    channels are mixed and all speech is put down to the caller, unless each channel has its own party.
    """
    # Imported here so that the platform can read the name above without loading FFmpeg and numba.
    from callgauge_workers.media.audio import read_audio
    from callgauge_workers.media.probe import probe

    def listen(channel: int | None) -> _Channel:
        source.seek(0)
        return _listen(read_audio(source, channel=channel, refuse_two_parties=channel is None))

    caller = listen(caller_channel)
    source.seek(0)
    channels = range(0 if caller_channel is None else probe(source).channels)
    others = [listen(channel) for channel in channels if channel != caller_channel]
    if not others:
        return _turns("caller", caller.probabilities, caller.seconds)
    system = _Channel(*(np.max(values, axis=0) for values in zip(*others, strict=True)))
    turns = _turns("caller", _without_bleed(caller, system), caller.seconds)
    turns += _turns("system", _without_bleed(system, caller), caller.seconds)
    return sorted(turns, key=lambda turn: turn.start or 0)


def _listen(pieces: Iterable[np.ndarray]) -> _Channel:
    from callgauge_workers.speech.networks.silero import VoiceActivity

    activity, heard, samples = VoiceActivity(), [], 0
    for piece in pieces:
        heard.append(activity.push(piece))
        samples += len(piece)
    probabilities, powers = np.hstack([*heard, activity.finish()])
    return _Channel(probabilities, powers, samples / SAMPLE_RATE)


def _without_bleed(own: _Channel, other: _Channel) -> np.ndarray:
    from scipy.ndimage import maximum_filter1d

    def peaks(channel: _Channel) -> np.ndarray:
        """Over half a second, which covers the delay of an echo and the dips between syllables."""
        return maximum_filter1d(channel.powers * (channel.probabilities > _POSSIBLE), 15)

    return own.probabilities * (peaks(other) <= _BLEED * peaks(own))


def _turns(speaker: str, probabilities: np.ndarray, seconds: float) -> list[Turn]:
    from callgauge_workers.speech.networks.silero import STEP_SECONDS

    runs = np.flatnonzero(np.diff(probabilities > _POSSIBLE, prepend=False, append=False)).reshape(-1, 2)
    stretches: list[list[float]] = []
    for first, last in runs.tolist():
        if probabilities[first:last].max() > _SURE:
            if not stretches or first * STEP_SECONDS - stretches[-1][1] > _LONGEST_PAUSE:
                stretches.append([first * STEP_SECONDS, 0.0])
            stretches[-1][1] = last * STEP_SECONDS
    return [
        Turn(speaker, round(max(start - _LAG, 0.0), 3), min(round(end - _LAG, 3), float(seconds)))
        for start, end in stretches
        if end - start >= _SHORTEST_TURN
    ]
