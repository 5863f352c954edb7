import io
import tracemalloc

import cv2
import numpy as np
import pytest

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extraction import extract
from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.media.video import Frame, read_video
from callgauge_workers.pretrained import locate
from callgauge_workers.spans import Span
from callgauge_workers.video import landmarks, tracking
from media_files import moving_pictures, recording
from real_data import DATA, needs_real_data

WHOLE = (Span(),)


@pytest.fixture(scope="module")
def face_models():
    try:
        locate("face-mesh")
    except CallgaugeError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def portrait(face_models):
    if not DATA.is_dir():
        pytest.skip("needs the public clips of faces")
    with (DATA / "faces" / "bbaf2n.mpg").open("rb") as file:
        return next(read_video(file)).rgb()


def describe(name, frames, spans=WHOLE):
    extractor = FEATURE_SETS[name].start(spans, CallContext())
    for frame in frames:
        extractor.push(frame)
    return extractor.finish()


def appearance(frames):
    return dict(zip(FEATURE_SETS["appearance"].columns, describe("appearance", frames)[0], strict=True))


def turned(picture, degrees, scale=1.0):
    return cv2.warpAffine(picture, cv2.getRotationMatrix2D((160, 170), degrees, scale), (360, 288))


def test_a_spans_descriptors_depend_on_nothing_outside_it():
    frames = [Frame(picture, second) for second, picture in enumerate(moving_pictures(20))]
    whole, turn, late = describe("sift3d", frames, [Span(), Span(4, 9), Span(30, 31)])
    assert whole.shape == turn.shape == (50, 640)
    np.testing.assert_allclose(np.linalg.norm(whole, axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(turn, describe("sift3d", frames[4:9])[0])
    assert isinstance(late, Unusable)


def test_the_picture_may_change_size_midway():
    frames = [Frame(moving_pictures(1, width, 64)[0], second) for second, width in enumerate((96, 32, 640))]
    assert np.isfinite(describe("sift3d", frames)[0]).all()


def test_half_an_hour_of_stills_is_not_kept_in_memory():
    picture = moving_pictures(1, 320, 240)[0]
    tracemalloc.start()
    (descriptors,) = describe("sift3d", (Frame(picture, second) for second in range(1800)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert descriptors.any()
    assert peak < 1800 * 320 * 240 / 3


def test_sets_give_the_same_values_alone_and_together(portrait):
    video = recording("mp4", pictures=[turned(portrait, step / 4) for step in range(30)])
    names = [name for name in FEATURE_SETS.names() if FEATURE_SETS[name].medium == "video"]
    spans = [Span(), Span(0.5, 1.1)]
    together = extract(io.BytesIO(video), dict.fromkeys(names, spans), CallContext())
    for name in names:
        alone = extract(io.BytesIO(video), {name: spans}, CallContext())[name]
        for one, other in zip(alone, together[name], strict=True):
            assert np.isfinite(one).any()
            np.testing.assert_array_equal(one, other, err_msg=name)


@needs_real_data
def test_a_face_is_found_throughout_every_real_clip(face_models):
    for clip in (DATA / "faces").glob("*.mpg"):
        tracker = tracking.FaceTracker()
        with clip.open("rb") as file:
            assert all(tracker.mesh(frame) is not None for frame in read_video(file, frame_rate=4))


@pytest.mark.parametrize("name", ["face-shape", "gaze"])
def test_rows_follow_the_audio_clock_and_are_nan_without_a_face(portrait, name):
    wall = np.full_like(portrait, 90)
    (rows,) = describe(
        name, [Frame(portrait, 0.05), Frame(wall, 0.3), Frame(portrait, 0.5), Frame(portrait, 0.54)]
    )
    assert list(np.flatnonzero(np.isfinite(rows).all(axis=1))) == [*range(5, 30), *range(50, 58)]
    assert np.isnan(rows[30:50]).all()
    assert (rows[5:30] == rows[5]).all()


def test_face_is_the_shape_less_its_mean_so_far(portrait):
    frames = [Frame(turned(portrait, 3 * step), step / 25) for step in range(5)]
    shapes, movements = (describe(name, frames)[0][::4] for name in ("face-shape", "face"))
    means = shapes.cumsum(axis=0) / np.arange(1, 6)[:, None]
    np.testing.assert_allclose(movements, shapes - means, atol=1e-6)


def test_face_and_gaze_track_each_picture_once(portrait, monkeypatch):
    fits, fit_mesh = [], tracking.fit_mesh
    monkeypatch.setattr(tracking, "fit_mesh", lambda *given: fits.append(1) or fit_mesh(*given))
    video = recording("mp4", pictures=[portrait] * 10)
    extract(io.BytesIO(video), {"face": WHOLE, "gaze": WHOLE}, CallContext())
    assert len(fits) == 10 + 1  # The first is refined.


def test_shape_ignores_size_and_place_and_pose_follows_a_tilt(portrait):
    plain, small, tilted = (
        tracking.FaceTracker().mesh(Frame(picture, 0))
        for picture in (portrait, np.roll(turned(portrait, 0, 0.7), 60, axis=1), turned(portrait, -20))
    )
    np.testing.assert_allclose(landmarks.shape(small), landmarks.shape(plain), atol=0.08)
    assert landmarks.pose(tilted)[2] - landmarks.pose(plain)[2] == pytest.approx(20, abs=2)


def test_appearance_measures_framing_and_freezes(portrait):
    before = appearance([Frame(portrait, 0)])
    after = appearance([Frame(np.roll(portrait, 72, axis=1), time) for time in (0, 2)])
    assert after["face_x_mean"] - before["face_x_mean"] == pytest.approx(72 / 360, abs=0.01)
    assert (after["frozen_mean"], after["face_found_mean"]) == (1, 1)


def test_without_a_face_the_picture_is_still_described(face_models):
    frames = [Frame(picture, index / 2) for index, picture in enumerate(moving_pictures(4))]
    values = appearance(frames)
    assert values["brightness_mean"] == pytest.approx(0.5, abs=0.05)
    assert values["face_found_mean"] == values["frozen_mean"] == 0
    assert np.isnan(values["yaw_mean"])
    assert describe("sift3d-face", frames) == [Unusable("no face was found")]
