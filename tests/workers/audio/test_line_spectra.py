import numpy as np
import pytest
from scipy import linalg, signal

from callgauge_workers.audio.line_spectra import autocorrelation, line_spectral_frequencies
from synthetic_voices import noise


def by_polynomial_roots(lags):
    lags = lags.astype(float) * [1 + 1e-6, *[1] * 8]
    taps = np.array([1, *linalg.solve_toeplitz(lags[:-1], -lags[1:]), 0])
    angles = np.angle([*np.roots(taps + taps[::-1]), *np.roots(taps - taps[::-1])])
    return np.sort(angles[(angles > 1e-6) & (angles < np.pi - 1e-6)])


def resonant_frame(seed):
    random = np.random.default_rng(seed)
    poles = random.uniform(0.3, 0.99, 4) * np.exp(1j * random.uniform(0, np.pi, 4))
    return signal.lfilter([1], np.poly([*poles, *poles.conj()]), noise(0.025, seed=seed)) * np.hamming(400)


def test_autocorrelation_is_numpys():
    frame = noise(0.025)
    expected = np.correlate(frame, frame, "full")[399:408]
    np.testing.assert_allclose(autocorrelation(frame[None])[:, 0], expected, atol=1e-5)


def test_frequencies_are_the_roots_of_the_predictors_two_polynomials():
    lags = autocorrelation(np.array([resonant_frame(seed) for seed in range(500)], np.float32))
    expected = np.transpose([by_polynomial_roots(frame) for frame in lags.T])
    np.testing.assert_allclose(line_spectral_frequencies(lags), expected, atol=1e-3)


def test_silence_is_a_flat_spectrum():
    found = line_spectral_frequencies(np.zeros((9, 1), np.float32))
    np.testing.assert_allclose(found[:, 0], np.arange(1, 9) * np.pi / 9, atol=1e-5)


@pytest.mark.parametrize("radians", [0, 0.05, 1, 3, np.pi])
def test_a_pure_tone_gives_rising_frequencies(radians):
    frame = (np.cos(radians * np.arange(400)) * np.hamming(400)).astype(np.float32)
    found = line_spectral_frequencies(autocorrelation(frame[None]))[:, 0]
    assert (np.diff(found) > 0).all()
    assert np.abs(found - radians).min() < 0.05
