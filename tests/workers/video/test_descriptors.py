from itertools import product

import numpy as np
import pytest

from callgauge_workers.media.video import Frame
from callgauge_workers.spans import Span
from callgauge_workers.video.descriptors import SIFT_DIRECTIONS, hog_at, sift3d_at
from callgauge_workers.video.interest_points import at_blobs, at_random, in_boxes
from callgauge_workers.video.stills import Stills


def stills_of(volume, times=None):
    stills = Stills()
    for time, gray in zip(times or range(len(volume)), volume, strict=True):
        stills.push(Frame(np.dstack([gray] * 3).astype(np.uint8), time))
    return stills


def sift3d_by_voxel(volume, t, y, x):
    histogram = np.zeros((2, 2, 2, 80))
    for dt, dy, dx in product(range(-6, 7), repeat=3):
        k, j, i = t + dt, y + dy, x + dx
        if not 0 <= k < len(volume):
            continue
        gradient = [
            volume[min(k + 1, len(volume) - 1), j, i] - volume[max(k - 1, 0), j, i],
            volume[k, j + 1, i] - volume[k, j - 1, i],
            volume[k, j, i + 1] - volume[k, j, i - 1],
        ]
        if not any(gradient):
            continue
        closeness = SIFT_DIRECTIONS.astype(float) @ gradient
        nearest = np.argsort(-closeness, kind="stable")[:3]
        shares = closeness[nearest] ** 20
        vote = np.linalg.norm(gradient) * np.exp(-(dt**2 + dy**2 + dx**2) / (2 * 5**2))
        histogram[int(dt >= 0), int(dy >= 0), int(dx >= 0), nearest] += vote * shares / shares.sum()
    clipped = np.minimum(histogram.ravel() / np.linalg.norm(histogram), 0.2)
    return clipped / np.linalg.norm(clipped)


@pytest.mark.parametrize(("seconds", "position"), [(17, 8), (17, 0), (17, 15), (3, 1), (1, 0)])
@pytest.mark.parametrize("levels", [3, 256], ids=["many ties", "full range"])
def test_sift3d_matches_a_loop_over_voxels(seconds, position, levels):
    volume = np.random.default_rng(seconds).integers(0, levels, (seconds, 60, 320))
    (descriptor,) = sift3d_at(stills_of(volume), np.arange(seconds), np.array([[position, 7, 312]]))
    np.testing.assert_allclose(descriptor, sift3d_by_voxel(volume, position, 7, 312), atol=1e-5)


def test_the_eighty_directions_cover_the_sphere_evenly():
    directions = SIFT_DIRECTIONS / 2**14
    neighbours = np.degrees(np.arccos(np.sort(directions @ directions.T, axis=1)[:, -2]))
    assert directions.shape == (80, 3)
    assert 17 < neighbours.min() <= neighbours.max() < 22


@pytest.mark.parametrize("orientation", [0, 2, 7])
def test_hog_finds_the_orientation_of_stripes(orientation):
    ys, xs = np.indices((60, 320))
    angle = np.radians(20 * orientation)
    stripes = 128 + 100 * np.sin((xs * np.cos(angle) + ys * np.sin(angle)) / 3)
    (descriptor,) = hog_at(stills_of([stripes]), np.arange(1), np.array([[0, 30, 100]]))
    assert (descriptor.reshape(16, 9).argmax(axis=1) == orientation).all()


def test_a_flash_is_removed_as_an_outlier():
    volume = np.random.default_rng(0).integers(100, 120, (30, 60, 320))
    volume[11] = 255
    assert set(range(30)) - set(stills_of(volume).during(Span())) == {11}


def test_a_still_is_held_through_a_gap_but_not_before_the_first_or_after_the_last():
    stills = stills_of(np.zeros((4, 60, 320)), times=[1.2, 1.6, 2.0, 5.5])
    assert list(stills.during(Span())) == [0, 1, 1, 1, 2]
    assert list(stills.during(Span(3.2, 3.4))) == [1]
    assert len(stills.during(Span(0, 1))) == len(stills.during(Span(6, 9))) == 0


def test_random_points_fill_the_volume_up_to_its_margins():
    points = at_random(stills_of(np.zeros((5, 60, 320))), np.arange(5), 5000, 7)
    assert (list(points.min(axis=0)), list(points.max(axis=0))) == ([0, 7, 7], [4, 52, 312])


def test_the_strongest_blob_is_the_spot_that_appears():
    volume = np.full((5, 60, 320), 50)
    volume[:, 18:23, 48:53] = volume[3, 28:33, 198:203] = 250
    points = at_blobs(stills_of(volume), np.arange(5), 50, 7)
    assert (len(points), list(points[0])) == (50, [3, 30, 200])


def test_points_stay_in_the_boxes_of_the_stills_that_have_one():
    boxes = [None, np.array([[0.25, 0.5], [0.5, 1.2]]), None]
    points = in_boxes(boxes, stills_of(np.zeros((3, 60, 320))), np.arange(3), 2000, 7)
    assert (list(points.min(axis=0)), list(points.max(axis=0))) == ([1, 30, 80], [1, 52, 159])
