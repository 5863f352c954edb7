import cv2
import numpy as np
import pytest

from callgauge_workers.video import quality


@pytest.fixture
def scene():
    grain = np.random.default_rng(0).normal(0, 1, (240, 320))
    return (128 + 200 * cv2.GaussianBlur(grain, (0, 0), 2)).clip(0, 255).astype(np.uint8)


def test_light_of_a_half_black_half_white_picture():
    assert quality.light(np.tile(np.uint8([0, 255]), (8, 4))) == pytest.approx((0.5, 0.5, 0.5, 0.5))


def test_blur_rises_with_defocus_and_ignores_dimming(scene):
    blurs = [quality.focus(cv2.GaussianBlur(scene, (0, 0), sigma))[1] for sigma in (0.1, 1, 2, 4)]
    assert (np.diff(blurs) > 0).all()
    assert quality.focus(scene // 3)[1] == pytest.approx(blurs[0], abs=0.01)


@pytest.mark.parametrize("sigma", [2, 8])
def test_noise_is_recovered_in_grey_levels(scene, sigma):
    noisy = (scene + np.random.default_rng(1).normal(0, sigma, scene.shape)).clip(0, 255).astype(np.uint8)
    assert quality.noise(noisy) == pytest.approx(sigma, rel=0.1)


def test_blockiness_rises_with_compression_wherever_the_grid_lies(scene):
    coded = [cv2.imencode(".jpg", scene, [cv2.IMWRITE_JPEG_QUALITY, level])[1] for level in (95, 20, 5)]
    blockiness = [quality.blocking(cv2.imdecode(each, cv2.IMREAD_GRAYSCALE)[3:, 5:])[0] for each in coded]
    assert blockiness[0] < 0.05 < blockiness[1] < blockiness[2]


@pytest.mark.parametrize("shape", [(1, 1), (8, 200), (48, 64)])
def test_black_and_tiny_pictures_give_finite_values(shape):
    assert np.isfinite(quality.measure_picture(np.zeros((*shape, 3), np.uint8))).all()
