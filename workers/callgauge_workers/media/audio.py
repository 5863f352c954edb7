"""The sound of a recording, a few seconds at a time."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import BinaryIO, NamedTuple

import av
import numpy as np
from av.container import InputContainer

from callgauge_workers.errors import MediaError, TwoParties
from callgauge_workers.media.container import (
    Packets,
    audio_stream,
    check_length,
    corrupt,
    decode,
    open_recording,
    origin,
)
from callgauge_workers.media.masking import masked
from callgauge_workers.media.parties import ChannelLevels, levels_of
from callgauge_workers.media.resampling import Resampler, mix_down, to_float, to_mono_16k
from callgauge_workers.media.watchdog import watched
from callgauge_workers.stretches import Stretch

__all__ = ["Resampler", "read_audio", "read_levels", "to_mono_16k"]

_PIECE_SECONDS = 10
_JITTER_SECONDS = 0.08
"""Browsers stamp packets by the wall clock, so a packet that is only this late follows no gap."""
_INVERTED_FROM = 0.75
"""The share of two channels' power that a mix would lose. Sound in a room never loses so much."""


class _Block(NamedTuple):
    sample_rate: int
    channels: np.ndarray
    """float32, channels by samples."""


def read_audio(
    source: BinaryIO,
    *,
    channel: int | None = None,
    without: Sequence[Stretch] = (),
    refuse_two_parties: bool = False,
) -> Iterator[np.ndarray]:
    """Yield mono float32 at 16 kHz from time zero, with silence for a late start and for gaps.

    ``channel`` counts from 0, and None mixes down. The stretches in ``without`` are replaced by the line's
    background. ``MediaError`` may come after the last piece: only then is it known that a file is
    truncated, or has a party on each channel.
    """
    read = partial(_read, source, channel, refuse_two_parties and not without)
    return masked(read, without) if without else read()


@watched
def _read(source: BinaryIO, channel: int | None, refuse_two_parties: bool) -> Iterator[np.ndarray]:
    levels = ChannelLevels()
    with open_recording(source) as container:
        stream = _sound_track(container)
        if channel is not None and not 0 <= channel < stream.channels:
            has = "only channel 0" if stream.channels == 1 else f"channels 0 to {stream.channels - 1}"
            raise MediaError(f"it has no channel {channel}: it has {has}. Choose a channel that it has")
        for rate, blocks in groupby(_blocks(container, stream), attrgetter("sample_rate")):
            resampler = Resampler(rate)
            for _, channels in blocks:
                if channel is None and refuse_two_parties:
                    levels.push(channels, rate)
                # A stream may fall back to mono part of the way through.
                mono = (
                    mix_down(_in_phase(channels))
                    if channel is None
                    else channels[min(channel, len(channels) - 1)]
                )
                if len(piece := resampler.push(mono)):
                    yield piece
            if len(piece := resampler.finish()):
                yield piece
    if levels.show_two_parties():
        raise TwoParties(
            "it has a different party on each channel. Set caller_channel (0 is left, 1 is right) "
            "in calls.csv or study.toml"
        )


@watched
def read_levels(source: BinaryIO) -> Iterator[np.ndarray]:
    """Yield channels by tenths of a second: the mean square, wherever a recording has several channels."""
    with open_recording(source) as container:
        for rate, channels in _blocks(container, _sound_track(container)):
            if len(channels) > 1:
                yield levels_of(channels, rate)


def _in_phase(channels: np.ndarray) -> np.ndarray:
    """A miswired recorder inverts one channel of the same sound, which would cancel the other in a mix."""
    if len(channels) != 2:
        return channels
    left, right = channels
    is_inverted = 2 * (left @ right) < -_INVERTED_FROM * (left @ left + right @ right)
    return np.stack((left, -right)) if is_inverted else channels


def _sound_track(container: InputContainer) -> av.AudioStream:
    stream = audio_stream(container)
    if stream is None:
        raise MediaError("it has no audio. Give a recording with sound")
    return stream


def _blocks(container: InputContainer, stream: av.AudioStream) -> Iterator[_Block]:
    """Join the codec's short frames inside FFmpeg, since an array for each would cost more than decoding."""
    zero, tick = origin(container), float(stream.time_base or 0)
    continuous = container.format.name == "flac"
    position, tolerance = 0.0, 0.001
    waiting = av.AudioFifo()
    for frame in decode(stream, Packets(container)):
        rate = frame.sample_rate
        gap = 0 if frame.pts is None else frame.pts * tick - zero - position
        if gap > tolerance:
            if continuous and position:
                raise corrupt(f"{gap:.1f} s are missing after {position:.1f} s")
            position += gap
            check_length(position)
            yield from _drain(waiting)
            yield from _silence(round(gap * rate), rate)
        position, tolerance = position + frame.samples / rate, _JITTER_SECONDS
        frame.pts = None
        try:
            waiting.write(frame)
        except ValueError:  # The rate, the channels or the sample type changed.
            yield from _drain(waiting)
            waiting = av.AudioFifo()
            waiting.write(frame)
        if waiting.samples >= _PIECE_SECONDS * rate:
            check_length(position)
            yield from _drain(waiting)
    if not position:
        raise MediaError("it is empty: its sound track holds no samples. Replace it with a good copy")
    yield from _drain(waiting)


def _drain(waiting: av.AudioFifo) -> Iterable[_Block]:
    frame = waiting.read()
    if frame is None:
        return []
    samples: np.ndarray = frame.to_ndarray()
    if not frame.format.is_planar:
        samples = np.ascontiguousarray(samples.reshape(frame.samples, -1).T)
    return [_Block(frame.sample_rate, to_float(samples))]


def _silence(samples: int, rate: int) -> Iterator[_Block]:
    for start in range(0, samples, _PIECE_SECONDS * rate):
        yield _Block(rate, np.zeros((1, min(samples - start, _PIECE_SECONDS * rate)), np.float32))
