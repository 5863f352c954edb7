import io
from contextlib import suppress

import av
import numpy as np
import pytest

from callgauge_workers.errors import MediaError
from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.preview import write_preview
from callgauge_workers.media.probe import probe
from callgauge_workers.media.video import read_video
from media_files import FORMATS, moving_pictures, recording, tone
from real_data import DATA, needs_real_data


def hear(source):
    return list(read_audio(source))


def watch(source):
    return [frame.rgb() for frame in read_video(source)]


def sample(suffix, seconds=2, **options):
    pictures = moving_pictures(25 * seconds, 32, 32) if FORMATS[suffix][2] else None
    return recording(suffix, [tone(seconds)] * 2, pictures, **options)


@pytest.mark.parametrize("seconds", [2, 13])
@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_is_described(suffix, seconds):
    info = probe(io.BytesIO(sample(suffix, seconds)))
    assert info.duration == pytest.approx(seconds, abs=0.1)
    assert (info.channels, info.has_video) == (2, bool(FORMATS[suffix][2]))
    assert info.sample_rate == (48_000 if suffix in ("ogg", "webm") else 16_000)


@pytest.mark.parametrize(("suffix", "options"), [("webm", {"live": "1"}), ("mp3", {"write_xing": "0"})])
def test_a_length_that_the_header_lacks_is_measured(suffix, options):
    assert probe(io.BytesIO(sample(suffix, options=options))).duration == pytest.approx(2, abs=0.12)


@pytest.mark.parametrize("placeholder", [b"\xff\xff\xff\xff", b"\x00\xf0\xff\x7f", bytes(4)])
@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_mulaw"])
def test_a_wav_written_to_a_pipe_is_whole(placeholder, codec):
    data = bytearray(sample("wav", audio_codec=codec))
    size_at = data.index(b"data") + 4
    data[4:8] = data[size_at : size_at + 4] = placeholder
    assert probe(io.BytesIO(data)).duration == pytest.approx(2)


def test_a_missing_medium_is_named():
    silent_film = io.BytesIO(recording("mp4", pictures=moving_pictures(25)))
    assert probe(silent_film) == (1, 0, 0, True)
    with pytest.raises(MediaError, match="no audio"):
        hear(silent_film)
    with pytest.raises(MediaError, match="no video"):
        watch(io.BytesIO(sample("wav")))


def test_sound_that_ends_before_the_picture_is_not_truncated():
    source = io.BytesIO(recording("webm", tone(1), moving_pictures(75)))
    assert sum(map(len, hear(source))) == pytest.approx(16_000, abs=400)


@pytest.mark.parametrize("seconds", [3, 4, 5, 6])
def test_slow_video_stored_out_of_order_is_not_truncated(seconds):
    data = recording("mp4", pictures=moving_pictures(1) * seconds, frame_rate=1)
    assert probe(io.BytesIO(data)).duration == seconds


def test_cover_art_is_no_video():
    flac = sample("flac")
    encoder = av.CodecContext.create("png", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 96, 64, "rgb24"
    png = bytes(encoder.encode(av.VideoFrame.from_ndarray(moving_pictures(1)[0], format="rgb24"))[0])
    cover = (3).to_bytes(4) + (9).to_bytes(4) + b"image/png" + bytes(20) + len(png).to_bytes(4) + png
    source = io.BytesIO(flac[:42] + b"\x06" + len(cover).to_bytes(3) + cover + flac[42:])
    assert av.open(source).streams.video
    assert not probe(source).has_video


@pytest.mark.parametrize("seconds", [2, 24])
@pytest.mark.parametrize("suffix", sorted(set(FORMATS) - {"mpg", "mov"}))
def test_a_truncated_file_is_reported(suffix, seconds):
    data = sample(suffix, seconds)
    for read in (probe, hear, watch) if FORMATS[suffix][2] else (probe, hear):
        with pytest.raises(MediaError, match="truncated"):
            read(io.BytesIO(data[: len(data) // 2]))


def test_a_caf_file_cut_short_is_reported(monkeypatch):
    monkeypatch.setitem(FORMATS, "caf", ("caf", "pcm_s16le", None))
    data = recording("caf", tone(2))
    assert probe(io.BytesIO(data)).duration == 2
    for read in (probe, hear):
        with pytest.raises(MediaError, match="truncated"):
            read(io.BytesIO(data[: len(data) // 2]))


def test_a_flac_with_a_hole_is_corrupt():
    data = sample("flac", 6)
    with pytest.raises(MediaError, match="corrupt"):
        hear(io.BytesIO(data[: len(data) // 2] + bytes(len(data) // 4) + data[len(data) * 3 // 4 :]))


@pytest.mark.parametrize("read", [probe, hear, watch])
@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (b"<html>Access denied</html>", "not audio or video"),
        (b"ffconcat version 1.0\nfile other.wav\n", "playlist or script"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.wav\n#EXT-X-ENDLIST\n", "playlist or script"),
    ],
)
def test_what_is_no_recording_is_refused(tmp_path, monkeypatch, read, content, reason):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(sample("wav"))
    (tmp_path / "call.webm").write_bytes(content)
    with (tmp_path / "call.webm").open("rb") as file, pytest.raises(MediaError, match=reason):
        read(file)


@pytest.mark.parametrize("read", [probe, hear])
def test_a_header_with_no_samples_is_empty(read):
    data = sample("wav")
    header = data[:4] + bytes(4) + data[8 : data.index(b"data") + 4] + bytes(4)
    with pytest.raises(MediaError, match="empty"):
        read(io.BytesIO(header))


@pytest.mark.parametrize("read", [probe, hear])
@pytest.mark.parametrize("options", [{}, {"live": "1"}])
def test_a_recording_past_the_length_limit_is_refused(read, options):
    data = recording("webm", tone(1), moving_pictures(5), sound_start=13 * 3600, options=options)
    with pytest.raises(MediaError, match="12 hours"):
        read(io.BytesIO(data))


def test_a_picture_past_the_size_limit_is_refused():
    data = recording("avi", pictures=[np.zeros((4112, 4112, 3), np.uint8)])
    with pytest.raises(MediaError, match="4096 x 4096"):
        probe(io.BytesIO(data))


@pytest.mark.parametrize("suffix", FORMATS)
def test_random_damage_gives_finite_sound_or_a_media_error(suffix):
    random, whole = np.random.default_rng(0), np.frombuffer(sample(suffix, 1), np.uint8)
    for trial in range(12):
        damaged = whole.copy()
        places = random.integers(0, 400 if trial % 2 else len(whole), 6) * random.choice([-1, 1], 6)
        damaged[places] = random.integers(0, 256, 6)
        with suppress(MediaError):
            assert all(np.isfinite(piece).all() for piece in read_audio(io.BytesIO(damaged)))
        for read in (probe, watch, lambda source: write_preview(source, io.BytesIO())):
            with suppress(MediaError):
                read(io.BytesIO(damaged))


@needs_real_data
@pytest.mark.parametrize(
    ("name", "seconds", "shape"),
    [
        ("media/chrome57.webm", 7.6, (480, 640, 3)),
        ("media/firefox55.webm", 8.65, (480, 640, 3)),
        ("media/portrait.MOV", 2.07, (568, 320, 3)),
        ("media/mulaw-8khz.wav", 6, None),
        ("faces/bbaf2n.mpg", 3, (288, 360, 3)),
    ],
)
def test_real_recordings_have_their_length_and_shape(name, seconds, shape):
    with (DATA / name).open("rb") as file:
        assert probe(file).duration == pytest.approx(seconds, abs=0.05)
        assert sum(map(len, hear(file))) / 16_000 == pytest.approx(seconds, abs=0.05)
        if shape:
            assert next(read_video(file)).rgb().shape == shape
