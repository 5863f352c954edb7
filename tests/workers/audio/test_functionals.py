import librosa
import numpy as np
import pytest
from scipy import ndimage, stats

from callgauge_workers.audio.contours import deltas, smoothed
from callgauge_workers.audio.functionals import FUNCTIONALS, summarise


def by_scipy(contour):
    time = np.arange(len(contour))
    line = stats.linregress(time, contour)
    residuals = contour - line.intercept - line.slope * time
    p1, q1, q2, q3, p99 = np.percentile(contour, [1, 25, 50, 75, 99])
    return {
        "max": contour.max(),
        "min": contour.min(),
        "range": np.ptp(contour),
        "maxPos": contour.argmax(),
        "minPos": contour.argmin(),
        "maxPosShare": contour.argmax() / len(contour),
        "minPosShare": contour.argmin() / len(contour),
        "amean": contour.mean(),
        "linregc1": line.slope,
        "linregc2": line.intercept,
        "linregerrA": np.abs(residuals).mean(),
        "linregerrQ": np.square(residuals).mean(),
        "stddev": contour.std(),
        "skewness": stats.skew(contour),
        "kurtosis": stats.kurtosis(contour, fisher=False),
        "quartile1": q1,
        "quartile2": q2,
        "quartile3": q3,
        "iqr1-2": q2 - q1,
        "iqr2-3": q3 - q2,
        "iqr1-3": q3 - q1,
        "percentile1.0": p1,
        "percentile99.0": p99,
        "pctlrange0-1": p99 - p1,
        "upleveltime75": np.mean(contour > contour.min() + 0.75 * np.ptp(contour)),
        "upleveltime90": np.mean(contour > contour.min() + 0.9 * np.ptp(contour)),
    }


def named(contour):
    return dict(zip(FUNCTIONALS, summarise(np.array([contour], np.float32))[0], strict=True))


@pytest.mark.parametrize("length", [2, 3, 7, 100, 1001, 360_000])
def test_functionals_are_scipys(length):
    contour = (100 + np.random.default_rng(length).gamma(2, size=length)).astype(np.float32)
    assert named(contour) == pytest.approx(by_scipy(contour.astype(float)), rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("length", [1, 50])
def test_a_level_contour_has_no_spread_slope_or_shape(length):
    found = named([0.1] * length)
    assert found["amean"] == found["linregc2"] == found["percentile99.0"] == np.float32(0.1)
    assert not any(found[name] for name in ("stddev", "skewness", "kurtosis", "linregc1", "maxPos"))


def test_an_empty_contour_is_all_zeros():
    assert not any(named([]).values())


def test_smoothing_and_deltas_are_scipys_and_librosas():
    contours = np.random.default_rng(0).standard_normal((3, 40))
    np.testing.assert_allclose(smoothed(contours), ndimage.uniform_filter1d(contours, 3, mode="nearest"))
    np.testing.assert_allclose(deltas(contours), librosa.feature.delta(contours, width=5, mode="nearest"))
