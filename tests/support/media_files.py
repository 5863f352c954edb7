"""Builders of small synthetic recordings. Each returns bytes: write them, or wrap them in BytesIO."""

import io
from fractions import Fraction

import av
import numpy as np

FORMATS = {
    # suffix: container, audio codec, video codec
    "wav": ("wav", "pcm_s16le", None),
    "flac": ("flac", "flac", None),
    "ogg": ("ogg", "libopus", None),
    "mp3": ("mp3", "libmp3lame", None),
    "mp4": ("mp4", "aac", "libx264"),
    "mov": ("mov", "aac", "libx264"),
    "webm": ("webm", "libopus", "libvpx"),
    "mkv": ("matroska", "pcm_s16le", "ffv1"),
    "mpg": ("mpeg", "mp2", "mpeg1video"),
    "avi": ("avi", "pcm_s16le", "mpeg4"),
}
_VIDEO_OPTIONS = {"libx264": {"preset": "veryfast"}, "libvpx": {"deadline": "realtime", "b": "1M"}}


def tone(seconds, hertz=440, rate=16_000, level=0.3):
    return (level * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def moving_pictures(count, width=96, height=64, seed=0):
    """RGB pictures of a coloured texture that slides one pixel to the left in each."""
    coarse = np.random.default_rng(seed).integers(40, 216, (height // 8 + 1, width // 4 + 1, 3), np.uint8)
    texture = coarse.repeat(8, axis=0).repeat(8, axis=1)
    return [np.roll(texture, -index, axis=1)[:height, :width].copy() for index in range(count)]


def recording(
    suffix="wav",
    sound=None,
    pictures=None,
    *,
    rate=16_000,
    frame_rate=25,
    sound_start=0.0,
    gap=None,
    rotation=0,
    audio_codec=None,
    options=None,
):
    """Encode ``sound`` (mono, or channels by samples) and RGB ``pictures``.

    ``gap`` is (start, end) in seconds, whose packets are lost. ``options={"live": "1"}`` writes WebM
    with no duration, as browsers do. Opus needs a rate of 8, 16, 24 or 48 kHz.
    """
    container_name, usual_audio_codec, video_codec = FORMATS[suffix]
    file = io.BytesIO()
    with av.open(file, "w", format=container_name, container_options=options or {}) as container:
        packets = []
        if pictures is not None:
            packets += _encode_pictures(container, video_codec, pictures, frame_rate, rotation)
        if sound is not None:
            packets += _encode_sound(container, audio_codec or usual_audio_codec, sound, rate, sound_start)
        for packet in sorted(packets, key=lambda packet: packet.dts * packet.time_base):
            if not (gap and gap[0] <= packet.pts * packet.time_base < gap[1]):
                container.mux(packet)
    return file.getvalue()


def _encode_pictures(container, codec, pictures, frame_rate, rotation):
    stream = container.add_stream(codec, frame_rate, options=_VIDEO_OPTIONS.get(codec, {}))
    stream.codec_context.thread_count = 1
    if rotation:
        stream.set_display_rotation(rotation)
    packets = []
    for index, picture in enumerate(pictures):
        if index == 0:
            stream.height, stream.width = picture.shape[:2]
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
        frame.pts, frame.time_base = index, Fraction(1, frame_rate)
        packets += stream.codec_context.encode(frame)
    return _owned_by(stream, packets + stream.codec_context.encode(None))


def _encode_sound(container, codec, sound, rate, start):
    channels = np.atleast_2d(sound).astype(np.float32)
    layout = {1: "mono", 2: "stereo", 6: "5.1"}[len(channels)]
    stream = container.add_stream(codec, rate, {"aac_coder": "fast"} if codec == "aac" else {}, layout=layout)
    packets = []
    for first in range(0, channels.shape[1], 1024):
        frame = av.AudioFrame.from_ndarray(channels[:, first : first + 1024].copy(), "fltp", layout)
        frame.sample_rate, frame.pts, frame.time_base = rate, round(start * rate) + first, Fraction(1, rate)
        packets += stream.codec_context.encode(frame)
    return _owned_by(stream, packets + stream.codec_context.encode(None))


def _owned_by(stream, packets):
    for packet in packets:
        packet.stream = stream
    return packets
