import io

import av
import numpy as np
import pytest

from callgauge_workers.media import preview
from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.video import read_video
from media_files import FORMATS, moving_pictures, recording, tone


def preview_of(data):
    target = io.BytesIO()
    mime_type = preview.write_preview(io.BytesIO(data), target)
    target.seek(0)
    return mime_type, target


@pytest.mark.parametrize(
    ("suffix", "mime_type", "codecs"),
    [
        ("wav", "audio/wav", {"pcm_s16le"}),
        ("flac", "audio/flac", {"flac"}),
        ("mp3", "audio/mpeg", {"mp3"}),
        ("ogg", "audio/webm", {"opus"}),
        ("webm", "video/webm", {"opus", "vp8"}),
        *[(suffix, "video/mp4", {"aac", "h264"}) for suffix in ("mp4", "mov", "mkv", "mpg", "avi")],
    ],
)
def test_every_format_becomes_one_that_browsers_play(suffix, mime_type, codecs):
    given, target = preview_of(
        recording(suffix, tone(2), moving_pictures(50) if FORMATS[suffix][2] else None)
    )
    assert given == mime_type
    with av.open(target) as container:
        assert {stream.codec_context.codec.canonical_name for stream in container.streams} == codecs
        assert container.duration / 1e6 == pytest.approx(2, abs=0.15)


def test_a_browsers_recording_gains_a_length_and_keeps_its_pictures():
    data = recording("webm", tone(2), moving_pictures(50), options={"live": "1"})
    assert av.open(io.BytesIO(data)).duration is None
    _, target = preview_of(data)
    assert av.open(target).duration / 1e6 == pytest.approx(2, abs=0.05)
    for before, after in zip(read_video(io.BytesIO(data)), read_video(target), strict=True):
        np.testing.assert_array_equal(before.rgb(), after.rgb())


@pytest.mark.parametrize(("limit", "shape"), [(10**9, (800, 64, 3)), (0, (640, 52, 3))])
def test_only_a_large_recording_is_scaled_and_both_stay_upright_and_in_time(monkeypatch, limit, shape):
    monkeypatch.setattr(preview, "LARGEST_UNCONVERTED", limit)
    sound = np.concatenate([np.zeros(8000), tone(0.5)])
    _, target = preview_of(recording("mov", sound, moving_pictures(25, width=800), rotation=90))
    frames = list(read_video(target))
    assert frames[0].rgb().shape == shape
    assert [frame.time for frame in frames] == pytest.approx(np.arange(25) / 25, abs=0.002)
    onset = np.argmax(np.concatenate(list(read_audio(target))) > 0.15) / 16_000
    assert onset == pytest.approx(0.5, abs=0.01)


def test_telephone_sound_is_converted():
    mime_type, target = preview_of(recording("wav", tone(1, rate=8000), rate=8000, audio_codec="pcm_mulaw"))
    assert mime_type == "audio/mp4"
    np.testing.assert_allclose(next(read_audio(target))[4000:12_000], tone(1)[4000:12_000], atol=0.05)


@pytest.mark.parametrize("suffix", ["wav", "flac", "mp3", "ogg", "mp4"])
def test_a_copy_has_the_same_sound_and_no_tags(suffix):
    tagged = io.BytesIO()
    with (
        av.open(io.BytesIO(recording(suffix, tone(1)))) as plain,
        av.open(tagged, "w", FORMATS[suffix][0]) as output,
    ):
        stream = output.add_stream_from_template(plain.streams.audio[0])
        output.metadata["title"] = stream.metadata["title"] = "version-two"
        for packet in plain.demux():
            if packet.pts is not None:
                packet.stream = stream
                output.mux(packet)
    assert b"version-two" in tagged.getvalue()
    _, target = preview_of(tagged.getvalue())
    assert b"version-two" not in target.getvalue()
    before, after = (
        np.concatenate(list(read_audio(io.BytesIO(file.getvalue())))) for file in (tagged, target)
    )
    np.testing.assert_allclose(after[2000:14_000], before[2000:14_000], atol=1e-3)
