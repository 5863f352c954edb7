import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from callgauge_workers.audio import pitch
from callgauge_workers.audio.cycles import correlation_pitch
from synthetic_voices import RATE, noise, vowel


def by_subharmonics(samples, count):
    return pitch.subharmonic_pitch(samples, count)[0]


def by_cepstrum(samples, count):
    return pitch.cepstral_pitch(samples, count)[0]


every_method = pytest.mark.parametrize("method", [by_subharmonics, by_cepstrum, correlation_pitch])


@every_method
@pytest.mark.parametrize("level", [1, 0.001])
@pytest.mark.parametrize("hertz", [90, 123, 187, 260, 440])
def test_a_vowels_pitch_is_found_at_any_level(method, hertz, level):
    np.testing.assert_allclose(method(level * vowel(hertz, 0.6).samples[800:], 40), hertz, rtol=0.01)


@every_method
def test_pitch_is_found_under_noise(method):
    samples = vowel(150).samples
    np.testing.assert_allclose(method(samples + noise(level=0.2 * samples.std()), 90), 150, rtol=0.02)


@every_method
@pytest.mark.parametrize("level", [0, 0.1])
def test_noise_and_silence_are_unvoiced(method, level):
    assert not method(noise(level=level), 90).any()


def test_subharmonic_voicing_is_that_of_a_plain_sum_over_scipys_spline():
    samples = vowel(140).samples[1600:]
    spectrum = np.abs(np.fft.rfft(samples[:960] * np.exp(-0.5 * (np.linspace(-4, 4, 960)) ** 2), 1024))
    scale, step = np.linspace(np.log2(25), np.log2(8000), 513, retstep=True)
    curve = CubicSpline(np.log2(np.arange(1, 513) * RATE / 1024), spectrum[1:], bc_type="natural")(scale)
    shifts = np.round(np.log2(np.arange(1, 16)) / step).astype(int)
    scores = sum(0.85**order * np.pad(curve[shift:], (0, shift)) for order, shift in enumerate(shifts))
    assert pitch.subharmonic_pitch(samples, 1)[1][0] == pytest.approx(1 - scores.mean() / scores.max(), 0.003)


def test_the_highest_peak_is_placed_between_points_and_an_end_is_no_peak():
    points = np.arange(10)
    curves = np.transpose([5 - (points - 3.3) ** 2, points]).astype(np.float32, order="C")
    np.testing.assert_allclose(pitch.highest_peaks(curves), [[3.3, 0], [5, 0]], atol=1e-5)


def test_blips_go_and_stretches_stay():
    contour = np.array([0, 0, 150, 0, 0, 100, 100, 200, 100, 100, 0, 0])
    assert pitch.without_blips(contour).tolist() == [0, 0, 0, 0, 0, 100, 100, 100, 100, 100, 0, 0]


def test_the_envelope_follows_slowly_and_holds():
    contour = np.array([0, 100, 0, 200], np.float32)
    assert pitch.envelope(contour).tolist() == [0, 100, 100, 125]
    assert pitch.envelope(contour, from_zero=True).tolist() == [0, 25, 25, 68.75]
