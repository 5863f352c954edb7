"""The voices in a recording: on which channel each is, when it speaks and how it sounds."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import BinaryIO, NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.probe import probe
from callgauge_workers.media.stereo import is_dual_mono
from callgauge_workers.spans import SAMPLE_RATE
from callgauge_workers.speech import timbre
from callgauge_workers.speech.diarization import diarize
from callgauge_workers.speech.networks.silero import STEP_SECONDS, VoiceActivity
from callgauge_workers.speech.parties import CLIP_SECONDS, Detection, Voice
from callgauge_workers.stretches import Stretch, cut_out, joined, runs_of

_SURE, _POSSIBLE = 0.5, 0.15
"""Speech is a run of probabilities above the second that somewhere passes the first."""
_CLEAR = 0.9
_LAG = 0.03
"""The detector hears speech start and stop a little late."""
_BLEED_DB = 20
"""Speech so far under another channel's is that party's voice, leaking across."""
_LEAD_DB, _LEADING_SHARE = 4.5, 0.1
"""A channel has a party of its own if it leads by so much for this share of the speech, or ever by 20 dB."""
_SHORTEST_LEAD = 8
_PEAK_STEPS = 15
"""Half a second, which covers the delay of an echo and the dips between syllables."""
_STRETCHES_IN_A_PRINT = 40
_HELD_SECONDS = 180


class _Channel(NamedTuple):
    probabilities: np.ndarray
    powers: np.ndarray
    seconds: float


def find_voices(source: BinaryIO) -> Detection:
    """Who is the caller is not decided here. Raises ``MediaError``."""
    info = probe(source)
    sound = _sound_of(source, info.duration)
    differ = info.channels > 1 and not is_dual_mono(source)
    channels = [_listen(sound(number)) for number in range(info.channels)] if differ else []
    own, are_apart = _speech_by_channel(channels) if channels else ({}, False)
    if are_apart:
        voices = (_voice(at, channels[at], each, _moments(sound(at), each)) for at, each in own.items())
        return Detection(tuple(voices))
    # Where one channel alone has speech, the others would add only their noise.
    channel = min(own) if len(own) == 1 else None
    heard = _listen(sound(None)) if channel is None else channels[channel]
    if not (speech := _speech(heard.probabilities, heard.seconds)):
        return Detection(())
    if heard.seconds >= CLIP_SECONDS and (division := diarize(sound(channel), speech)):
        halves = zip(division.stretches, division.moments, strict=True)
        voices = (_voice(channel, heard, joined(each), summed) for each, summed in halves)
        return Detection(tuple(voices), round(division.separation, 3))
    return Detection((_voice(channel, heard, speech, _moments(sound(channel), speech)),))


def _sound_of(source: BinaryIO, seconds: float) -> Callable[[int | None], Iterable[np.ndarray]]:
    """Gives a channel's sound, again and again. A short recording is decoded only once."""
    if seconds > _HELD_SECONDS:
        return lambda channel: read_audio(source, channel=channel)
    return cache(lambda channel: list(read_audio(source, channel=channel)))


def _listen(pieces: Iterable[np.ndarray]) -> _Channel:
    activity, heard, samples = VoiceActivity(), [], 0
    for piece in pieces:
        heard.append(activity.push(piece))
        samples += len(piece)
    probabilities, powers = np.hstack([*heard, activity.finish()])
    return _Channel(probabilities, powers, samples / SAMPLE_RATE)


def _speech_by_channel(channels: Sequence[_Channel]) -> tuple[dict[int, list[Stretch]], bool]:
    """The speech of each channel that has any, without echoes, and whether the channels are parties."""
    probabilities, powers, seconds = map(np.array, zip(*channels, strict=True))
    # By all sound, not only speech: the detector may hear one voice start on one channel first.
    leads = _leads(powers)
    leading = (probabilities > _SURE) & (leads > _LEAD_DB)
    enough = max(_SHORTEST_LEAD, _LEADING_SHARE * (probabilities > _SURE).any(axis=0).sum())
    parties = [
        number
        for number, own in enumerate(leading)
        if own.sum() >= enough or (leads[number, own] > _BLEED_DB).sum() >= _SHORTEST_LEAD
    ]
    speech = {}
    for number, lead in enumerate(_leads(powers * (probabilities > _POSSIBLE))):
        # With strong crosstalk, another party's voice is less than 20 dB down.
        others = [other for other in parties if other != number and len(parties) > 1]
        limit = min([_BLEED_DB, *(np.median(leads[other, leading[other]]) / 2 for other in others)])
        if found := _speech(probabilities[number] * (lead >= -limit), seconds[number].item()):
            speech[number] = found
    return speech, len(speech.keys() & parties) > 1


def _leads(powers: np.ndarray) -> np.ndarray:
    """Channels by steps: the decibels by which each one's recent peak is above the loudest other's."""
    levels = 10 * np.log10(maximum_filter1d(powers, _PEAK_STEPS, axis=1) + 1e-12)
    return np.array([own - np.delete(levels, at, axis=0).max(axis=0) for at, own in enumerate(levels)])


def _speech(probabilities: np.ndarray, seconds: float) -> list[Stretch]:
    runs = (run for run in runs_of(probabilities > _POSSIBLE) if probabilities[slice(*run)].max() > _SURE)
    times = ((max(first * STEP_SECONDS - _LAG, 0.0), last * STEP_SECONDS - _LAG) for first, last in runs)
    within = ((start, min(end, seconds)) for start, end in times)
    return [(start, end) for start, end in within if start < end]


def _moments(pieces: Iterable[np.ndarray], speech: list[Stretch]) -> np.ndarray:
    openings = [(start, min(end, start + 5)) for start, end in speech[:_STRETCHES_IN_A_PRINT]]
    clips = cut_out(pieces, openings)
    return np.sum([timbre.moments(clip) for clip in clips], axis=0)


def _voice(channel: int | None, heard: _Channel, speech: list[Stretch], moments: np.ndarray) -> Voice:
    steps = [slice(int(start / STEP_SECONDS), int(end / STEP_SECONDS) + 1) for start, end in speech]
    sure, power = (np.array([values[each].max() for each in steps]) for values in heard[:2])
    usual = np.quantile(power, 0.5, weights=np.diff(speech)[:, 0], method="inverted_cdf")
    first_clear = np.argmax((sure > _CLEAR) & (power > usual / 10 ** (_BLEED_DB / 10)))
    rounded = tuple((round(start, 3), round(end, 3)) for start, end in speech)
    return Voice(channel, rounded, rounded[first_clear][0], timbre.voiceprint(moments))
