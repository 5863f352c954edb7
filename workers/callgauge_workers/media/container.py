"""Opening a recording safely, and noticing when it is broken."""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from callgauge_workers.errors import MediaError
from callgauge_workers.media.truncation import is_cut_short

MAX_HOURS = 12
MAX_SECONDS = MAX_HOURS * 3600
MAX_PIXELS = 4096 * 4096
SAMPLE_RATES = range(1_000, 768_001)

_OPTIONS = {
    # FFmpeg also reads playlists and scripts, which would have it open other files and addresses.
    "format_whitelist": "wav,w64,aiff,caf,au,nistsphere,flac,ogg,mp3,aac,amr,mov,matroska,avi,asf,flv,"
    "mpeg,mpegts,mpegvideo",
    "protocol_whitelist": "none",
    # FFmpeg searches a WAV's first packets for surround sound in disguise, at ten times the cost of
    # reading a clip. One packet is enough.
    "max_probe_packets": "1",
}
_PLAYLIST_STARTS = (b"ffconcat", b"#extm3u", b"[playlist]", b"#!", b"v=0")


class _Unnamed:
    """Hides a file's name, so that its content alone decides how it is read."""

    def __init__(self, source: BinaryIO) -> None:
        self.read, self.tell, self._source = source.read, source.tell, source

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._source.seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            # A damaged header points anywhere. FFmpeg copes with a refusal, but not with an exception.
            return -1


@contextmanager
def open_recording(source: BinaryIO) -> Iterator[InputContainer]:
    """Open ``source`` from its start. FFmpeg's errors, also in the body, become ``MediaError``."""
    size = source.seek(0, io.SEEK_END)
    source.seek(0)
    head = source.read(64)
    if not head:
        raise MediaError("it is empty (0 bytes). Replace it with a good copy")
    if is_cut_short(source, head, size):
        raise MediaError("it is truncated: its last part is missing. Replace it with a complete copy")
    source.seek(0)
    try:
        container = av.open(
            _Unnamed(source),
            "r",
            container_options=_OPTIONS | {"max_size": str(_wav_packet_bytes(size))},
            options={"threads": "1", "max_pixels": str(2 * MAX_PIXELS)},
            metadata_errors="replace",
        )
    except av.FFmpegError as error:
        raise MediaError(_why_unreadable(head)) from error
    with container:
        check_length(declared_duration(container) or 0)
        try:
            yield container
        except av.FFmpegError as error:
            raise corrupt("it cannot be decoded") from error


def _wav_packet_bytes(file_size: int) -> int:
    """Balances the search of the first packet, which costs by the byte, against Python's cost a packet."""
    return min(max(16 * math.isqrt(file_size), 4096), 65_536)


def _why_unreadable(head: bytes) -> str:
    if head.lstrip().lower().startswith(_PLAYLIST_STARTS):
        return "it is a playlist or script, not a recording. Give the audio or video file itself"
    if head[4:8] == b"ftyp":
        return "it is truncated or corrupt: the index of its contents is missing. Replace it with a good copy"
    return "it is corrupt, or not audio or video (WAV, FLAC, Ogg, MP3, MP4, MOV, WebM). Replace or convert it"


def corrupt(sign: str) -> MediaError:
    return MediaError(f"it is corrupt: {sign}. Replace it with a good copy")


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise MediaError(f"it is longer than the limit of {MAX_HOURS} hours. Cut it into calls")


def check_picture(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise MediaError(f"its {width} x {height} picture is past the limit of 4096 x 4096. Scale it down")


def audio_stream(container: InputContainer) -> av.AudioStream | None:
    """The first sound track."""
    stream = next(iter(container.streams.audio), None)
    if stream is not None and not (stream.codec_context and stream.channels and stream.rate in SAMPLE_RATES):
        raise corrupt("its sound has no known codec or no usable sample rate")
    return stream


def video_stream(container: InputContainer) -> av.VideoStream | None:
    """The first moving picture that there is a decoder for: cover art is none."""
    for stream in container.streams.video:
        if stream.codec_context and not stream.disposition & Disposition.attached_pic:
            check_picture(stream.width, stream.height)
            return stream
    return None


def origin(container: InputContainer) -> float:
    """The timestamp, in seconds, that is time zero for both sound and picture."""
    return max(container.start_time or 0, 0) / av.time_base


def declared_duration(container: InputContainer) -> float | None:
    """The length in the header. None where there is none, or FFmpeg guessed it from the bit rate."""
    name = container.format.name
    # Only an MP3 with a length header also states the encoder's delay.
    if not container.duration or name in ("aac", "amr") or (name == "mp3" and not container.start_time):
        return None
    # Matroska states when it ends, the others how long they last.
    return container.duration / av.time_base - (origin(container) if "matroska" in name else 0)


class Packets:
    """The packets of all streams in file order. Raises ``MediaError`` at the end of a truncated file."""

    def __init__(self, container: InputContainer) -> None:
        self._container = container
        self.end = 0.0
        """Once all are read: when the last one ends, in seconds."""

    def __iter__(self) -> Iterator[av.Packet]:
        # The latest end, not the last packet's: pictures are stored out of order.
        ends: dict[int, int] = {}
        for packet in self._container.demux():
            if packet.size:
                end = (packet.pts or packet.dts or 0) + (packet.duration or 0)
                if end > ends.get(packet.stream_index, 0):
                    ends[packet.stream_index] = end
                yield packet
        streams = self._container.streams
        latest = max((end * (streams[index].time_base or 0) for index, end in ends.items()), default=0)
        self.end = float(latest) - origin(self._container)
        check_length(self.end)
        declared = declared_duration(self._container) or 0
        # Recorders that write the length from their own clock are off by a moment.
        if declared - self.end > min(max(declared / 10, 0.15), 2):
            raise MediaError(
                f"it is truncated: it should last {declared:.1f} s, but ends after {max(self.end, 0):.1f} s. "
                "Replace it with a complete copy"
            )


def decode(stream: av.AudioStream | av.VideoStream, packets: Iterable[av.Packet]) -> Iterator:
    """The frames of one stream. As in a player, the odd bad packet is skipped."""
    codec, index = stream.codec_context, stream.index
    codec.thread_count = 1
    seen = bad = 0
    for packet in packets:
        if packet.stream_index == index:
            seen += 1
            try:
                yield from codec.decode(packet)
            except av.FFmpegError:
                bad += 1
    if bad > max(2, seen // 50) or bad == seen > 0:
        raise corrupt(f"{bad} of its {seen} {stream.type} packets cannot be decoded")
    yield from codec.decode(None)
