import numpy as np
import pytest

from callgauge_workers.video.eyes import FILTERS, haar_features


def test_the_integral_image_gives_the_plain_sums_of_boxes():
    region = np.random.default_rng(0).integers(0, 256, (12, 24), np.uint8)
    for (pattern, left, top, width, height), value in zip(FILTERS, haar_features(region), strict=True):
        window = region[top : top + height, left : left + width].astype(float)
        ys, xs = np.indices(window.shape)
        signs = {
            "edge_x": np.where(xs < width / 2, 1, -1),
            "edge_y": np.where(ys < height / 2, 1, -1),
            "line_x": np.where(xs * 3 // width == 1, 2, -1),
            "line_y": np.where(ys * 3 // height == 1, 2, -1),
            "diagonal": np.where((xs < width / 2) == (ys < height / 2), 1, -1),
        }[pattern]
        assert value == pytest.approx((window * signs).mean() / region.std())


def test_lighting_drops_out():
    region = np.random.default_rng(0).integers(0, 100, (12, 24), np.uint8)
    np.testing.assert_allclose(haar_features(2 * region + 30), haar_features(region), atol=1e-9)
