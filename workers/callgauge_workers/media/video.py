"""The pictures of a recording, on the same clock as its sound."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from callgauge_workers.errors import MediaError
from callgauge_workers.media.container import (
    MAX_PIXELS,
    MAX_SECONDS,
    Packets,
    check_length,
    check_picture,
    decode,
    open_recording,
    origin,
    video_stream,
)
from callgauge_workers.media.watchdog import watched


class Frame:
    """One picture and its time in seconds. For live use: ``Frame(rgb_array, time)``."""

    def __init__(self, picture: np.ndarray | Callable[[], np.ndarray], time: float) -> None:
        if not callable(picture):
            # A copy, because cameras reuse their buffer.
            picture = np.array(picture, order="C")
            if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
                raise MediaError(
                    f"a picture must be uint8 RGB, height x width x 3, not {picture.dtype} {picture.shape}"
                )
            check_picture(picture.shape[1], picture.shape[0])
        if not -math.inf < time <= MAX_SECONDS:
            raise MediaError(f"a picture's time must be in seconds from the start of the call, not {time}")
        self._picture = picture
        self.time = max(time, 0.0)

    def rgb(self) -> np.ndarray:
        """Upright uint8, height by width by 3. Converted on first use; the size may change in a call."""
        if callable(self._picture):
            self._picture = self._picture()
        return self._picture


def tick_of(time: float, rate: float) -> int:
    """Which of the ``rate`` intervals a second holds ``time``, whatever rounding did to it."""
    return math.floor(time * rate + 1e-6)


@watched
def read_video(source: BinaryIO, *, frame_rate: float | None = None) -> Iterator[Frame]:
    """Yield frames in time order: all, or the first in each ``1 / frame_rate`` s. Raises ``MediaError``."""
    with open_recording(source) as container:
        stream = video_stream(container)
        if stream is None:
            raise MediaError("it has no video. Give a recording with a picture")
        packets: Iterable[av.Packet] = Packets(container)
        if frame_rate and stream.codec_context.name in ("h264", "hevc") and container.format.name != "avi":
            packets = _skipping_unneeded(packets, stream, origin(container), frame_rate)
        convert = partial(_upright_rgb, VideoReformatter(), float(stream.sample_aspect_ratio or 1))
        last_tick = -1
        for time, picture in _timed_pictures(container, stream, packets):
            tick = tick_of(time, frame_rate) if frame_rate else last_tick + 1
            if tick > last_tick:
                last_tick = tick
                yield Frame(partial(convert, picture), time)
        if last_tick < 0:
            raise MediaError("it is empty: its video holds no pictures. Replace it with a good copy")


def _timed_pictures(
    container: InputContainer, stream: av.VideoStream, packets: Iterable[av.Packet]
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Decoded pictures with times that never go back."""
    stream.codec_context.options = {"max_pixels": str(2 * MAX_PIXELS)}
    zero, unit = origin(container), float(stream.time_base or 0)
    step = 1 / float(stream.guessed_rate or 25)
    time = following = 0.0
    for picture in decode(stream, packets):
        check_picture(picture.width, picture.height)
        time = max(following if picture.pts is None else picture.pts * unit - zero, time)
        check_length(time)
        following = time + step
        yield time, picture


def _skipping_unneeded(
    packets: Iterable[av.Packet], stream: av.VideoStream, zero: float, rate: float
) -> Iterator[av.Packet]:
    """Have the decoder pass over pictures that are not first in their tick, and that no other builds on."""
    unit = float(stream.time_base or 0)
    earliest: dict[int, int] = {}
    for packet in packets:
        if packet.stream_index == stream.index:
            needed = True
            if packet.pts is not None and not packet.is_discard:
                tick = tick_of(packet.pts * unit - zero, rate)
                earliest[tick] = min(packet.pts, earliest.get(tick, packet.pts))
                needed = earliest[tick] == packet.pts
            stream.codec_context.skip_frame = "DEFAULT" if needed else "NONREF"
            yield packet


def _upright_rgb(reformatter: VideoReformatter, pixel_aspect: float, picture: av.VideoFrame) -> np.ndarray:
    width = max(round(picture.width * min(max(pixel_aspect, 0.25), 4)), 1)
    try:
        rgb = reformatter.reformat(picture, width=width, format="rgb24", threads=1).to_ndarray()
    except av.FFmpegError as error:
        raise MediaError("its colours cannot be converted. Convert it to H.264 or VP8") from error
    return np.ascontiguousarray(np.rot90(rgb, round(picture.rotation / 90)))
