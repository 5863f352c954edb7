import io

import numpy as np
import pytest

from callgauge_workers.errors import MediaError
from callgauge_workers.media.video import Frame, read_video
from media_files import FORMATS, moving_pictures, recording

WITH_VIDEO = [suffix for suffix, codecs in FORMATS.items() if codecs[2]]


def watch(data, **options):
    return list(read_video(io.BytesIO(data), **options))


@pytest.mark.parametrize("suffix", WITH_VIDEO)
def test_every_format_gives_its_pictures_at_their_times(suffix):
    pictures = moving_pictures(30)
    frames = watch(recording(suffix, pictures=pictures))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(30) / 25)
    errors = [np.abs(frames[20].rgb().astype(int) - picture).mean() for picture in pictures]
    assert np.argmin(errors) == 20


@pytest.mark.parametrize("suffix", WITH_VIDEO)
@pytest.mark.parametrize("rate", [1, 2])
def test_a_lower_rate_gives_exactly_the_first_picture_of_each_interval(suffix, rate):
    data = recording(suffix, pictures=moving_pictures(110))
    firsts = {int(frame.time * rate + 1e-6): frame for frame in reversed(watch(data))}
    for frame, tick in zip(watch(data, frame_rate=rate), sorted(firsts), strict=True):
        assert frame.time == firsts[tick].time
        np.testing.assert_array_equal(frame.rgb(), firsts[tick].rgb())


@pytest.mark.parametrize("turns", [1, 2, -1])
def test_rotated_video_comes_upright(turns):
    upright = moving_pictures(1)[0]
    (frame,) = watch(recording("mov", pictures=[np.rot90(upright, -turns).copy()], rotation=90 * turns))
    assert np.abs(frame.rgb().astype(int) - upright).mean() < 10


def test_a_live_frame_keeps_its_picture_when_the_camera_reuses_the_buffer():
    buffer = np.ones((4, 6, 3), np.uint8)
    frame = Frame(buffer, 1.5)
    buffer[:] = 0
    assert frame.rgb().all()


@pytest.mark.parametrize(
    ("picture", "time"),
    [
        (np.zeros((4, 4), np.uint8), 0),
        (np.zeros((4, 4, 3)), 0),
        (np.zeros((4, 4, 3), np.uint8), np.nan),
        (np.zeros((4, 4, 3), np.uint8), 1.8e9),
    ],
)
def test_a_live_frame_must_be_rgb_at_a_time_within_the_call(picture, time):
    with pytest.raises(MediaError, match="must be"):
        Frame(picture, time)
