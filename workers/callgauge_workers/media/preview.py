"""A copy of a recording that browsers can play and seek in."""

import heapq
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import BinaryIO

import av
from av.container import InputContainer, OutputContainer
from av.video.reformatter import VideoReformatter

from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.container import Packets, audio_stream, open_recording, origin, video_stream
from callgauge_workers.media.probe import MediaInfo, probe
from callgauge_workers.media.video import Frame, read_video
from callgauge_workers.spans import SAMPLE_RATE

LARGEST_UNCONVERTED = 500_000_000
"""Bytes. Up to here a recording keeps its own quality, which is one of the things that experts rate."""
_LONGER_SIDE = 640
_FRAME_RATE = 30
_MILLISECOND = Fraction(1, 1000)

_PLAYABLE_AS_THEY_ARE = {
    ("wav", "pcm_s16le"): "audio/wav",
    ("flac", "flac"): "audio/flac",
    ("mp3", "mp3"): "audio/mpeg",
}
_PLAYABLE_CODECS = {"webm": {"vp8", "vp9", "opus", "vorbis"}, "mp4": {"h264", "aac"}}
_PLAYABLE_PIXELS = ("yuv420p", "yuvj420p", "yuva420p")


def write_preview(source: BinaryIO, target: BinaryIO) -> str:
    """Fill the empty, seekable ``target`` and return its MIME type. Raises ``MediaError``."""
    info = probe(source)
    kind = "video" if info.has_video else "audio"
    if source.seek(0, io.SEEK_END) <= LARGEST_UNCONVERTED:
        with open_recording(source) as container:
            video = video_stream(container)
            streams = [stream for stream in (video, audio_stream(container)) if stream]
            codecs = [stream.codec_context.codec.canonical_name for stream in streams]
            if mime_type := _PLAYABLE_AS_THEY_ARE.get((container.format.name, codecs[0])):
                with suppress(av.FFmpegError):
                    _remux(container, streams, target, container.format.name)
                    return mime_type
            for name, playable in _PLAYABLE_CODECS.items():
                if playable.issuperset(codecs) and (video is None or video.pix_fmt in _PLAYABLE_PIXELS):
                    # Muxers refuse some timestamps that decoders take.
                    with suppress(av.FFmpegError):
                        _remux(container, streams, target, name)
                        return f"{kind}/{name}"
    target.seek(0)
    target.truncate()
    _transcode(source, info, target)
    return f"{kind}/mp4"


def _remux(container: InputContainer, streams: list, target: BinaryIO, format_name: str) -> None:
    """Copy the packets into a new file, which gets the length and index that a browser's recording lacks.

    Tags are left behind: a title may name the call or its version, and the copy goes to raters.
    """
    with av.open(target, "w", format=format_name) as output:
        copies = {stream.index: output.add_stream_from_template(stream, opaque=True) for stream in streams}
        zero = origin(container)
        for packet in Packets(container):
            if packet.stream_index in copies and packet.pts is not None:
                shift = round(zero / packet.time_base)
                packet.pts -= shift
                packet.dts = None if packet.dts is None else packet.dts - shift
                packet.stream = copies[packet.stream_index]
                output.mux(packet)


def _transcode(source: BinaryIO, info: MediaInfo, target: BinaryIO) -> None:
    with av.open(target, "w", format="mp4") as output:
        # One file cannot be read in two places at once, so the sound, which is small, waits in memory.
        sound = list(_encode_sound(source, output)) if info.channels else []
        pictures = (
            _encode_pictures(read_video(source, frame_rate=_FRAME_RATE), output) if info.has_video else []
        )
        for packet in heapq.merge(sound, pictures, key=lambda packet: (packet.dts or 0) * packet.time_base):
            output.mux(packet)


def _encode_sound(source: BinaryIO, output: OutputContainer) -> Iterator[av.Packet]:
    stream = output.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono", bit_rate=48_000)
    position = 0
    for samples in read_audio(source):
        frame = av.AudioFrame.from_ndarray(samples[None].clip(-1, 1), "fltp", "mono")
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, position, Fraction(1, SAMPLE_RATE)
        position += len(samples)
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _encode_pictures(frames: Iterator[Frame], output: OutputContainer) -> Iterable[av.Packet]:
    first = next(frames)
    height, width = first.rgb().shape[:2]
    scale = min(_LONGER_SIDE / max(height, width), 1)
    width, height = (max(round(side * scale / 2), 1) * 2 for side in (width, height))
    options = {"preset": "superfast", "crf": "27", "g": str(2 * _FRAME_RATE), "bf": "0"}
    stream = output.add_stream("libx264", _FRAME_RATE, options, width=width, height=height)
    stream.codec_context.time_base = _MILLISECOND
    reformatter, last = VideoReformatter(), -1
    for frame in chain([first], frames):
        picture = av.VideoFrame.from_ndarray(frame.rgb(), format="rgb24")
        picture = reformatter.reformat(picture, width, height, "yuv420p")
        last = max(round(frame.time / _MILLISECOND), last + 1)
        picture.pts, picture.time_base = last, _MILLISECOND
        yield from stream.encode(picture)
    yield from stream.encode(None)
