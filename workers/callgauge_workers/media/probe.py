"""What a recording holds, without decoding it."""

from collections import deque
from contextlib import suppress
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer

from callgauge_workers.errors import MediaError
from callgauge_workers.media.container import (
    Packets,
    audio_stream,
    declared_duration,
    open_recording,
    origin,
    video_stream,
)
from callgauge_workers.media.watchdog import decoding

_TAIL_SECONDS = 10


class MediaInfo(NamedTuple):
    duration: float
    channels: int
    """0 when there is no audio, as is ``sample_rate``."""
    sample_rate: int
    has_video: bool


@decoding()
def probe(source: BinaryIO) -> MediaInfo:
    """Raises ``MediaError`` for a file that is empty, truncated, past a limit or not a recording."""
    with suppress(MediaError), open_recording(source) as container:
        # A file whose last seconds are there is whole. If they are not, reading it all says why.
        tail = (declared_duration(container) or 0) - _TAIL_SECONDS
        if tail > 0:
            container.seek(int((origin(container) + tail) * av.time_base))
        return _read_to_end(container)
    with open_recording(source) as container:
        return _read_to_end(container)


def _read_to_end(container: InputContainer) -> MediaInfo:
    audio, has_video = audio_stream(container), video_stream(container) is not None
    packets = Packets(container)
    deque(packets, maxlen=0)
    if packets.end <= 0 or not (audio or has_video):
        raise MediaError("it is empty: it holds no sound and no video. Replace it with a good copy")
    duration = declared_duration(container) or packets.end
    return MediaInfo(duration, audio.channels if audio else 0, audio.rate if audio else 0, has_video)
