import librosa
import numpy as np
import pytest
from scipy import fft, signal

from callgauge_workers.audio import framing, mel
from callgauge_workers.audio.spectra import LinearMap, inverse_transform, power_rows
from synthetic_voices import RATE, noise, utterance


def frames_of(samples, width):
    return librosa.util.frame(samples.astype(float), frame_length=width, hop_length=160)


def test_short_spectra_are_those_of_emphasised_hamming_frames():
    frames = frames_of(samples := noise(), 400)
    emphasised = signal.lfilter([1, -0.97], 1, frames, axis=0)
    emphasised[0] *= 0.03
    expected = np.abs(fft.rfft(emphasised * signal.windows.hamming(400)[:, None], 512, axis=0)) ** 2
    np.testing.assert_allclose(mel.short_spectra(samples, frames.shape[1]), expected, rtol=1e-3, atol=1e-6)


def test_the_inverse_transform_of_power_is_the_autocorrelation():
    frame = noise(0.02)
    power = power_rows(np.pad(frame, (0, 1024 - len(frame)))[None])
    expected = librosa.autocorrelate(frame, max_size=300)
    np.testing.assert_allclose(
        inverse_transform(power, size=1024, lags=300)[:, 0] / 1024, expected, atol=1e-5
    )


@pytest.mark.parametrize("seed", range(10))
def test_a_linear_map_is_a_matrix_product(seed):
    random = np.random.default_rng(seed)
    rows, inner, columns = random.integers(1, 70, 3)
    matrix = random.standard_normal((rows, inner)) * (random.random((rows, inner)) < random.random())
    matrix[0] = 0
    values = random.standard_normal((inner, columns), np.float32)
    np.testing.assert_allclose(LinearMap(matrix)(values), matrix @ values, atol=1e-4)


@pytest.mark.parametrize(("bands", "low", "high", "tolerance"), [(26, 0, 8000, 0.02), (8, 20, 6500, 0.04)])
def test_the_filter_bank_is_librosas_but_for_sides_straight_in_mels(bands, low, high, tolerance):
    expected = librosa.filters.mel(sr=RATE, n_fft=512, n_mels=bands, fmin=low, fmax=high, htk=True, norm=None)
    bank = mel.filter_bank(bands, low=low, high=high)
    first = 2 if low else 1
    np.testing.assert_allclose(bank[:, first:], expected[:, first:], atol=tolerance)
    assert not bank[:, :first].any()


def test_cepstra_are_the_liftered_cosine_transform_of_log_bands():
    spectra = mel.short_spectra(utterance(), 290)
    bands = np.log(np.maximum(mel.filter_bank(26, low=0, high=8000) @ spectra * 32767**2, 1))
    lifter = 1 + 11 * np.sin(np.pi * np.arange(1, 13) / 22)
    expected = fft.dct(bands, axis=0, norm="ortho")[1:13] * lifter[:, None]
    np.testing.assert_allclose(mel.Cepstra(range(1, 13))(spectra), expected, atol=1e-3)


def test_a_tone_has_its_mean_square_and_two_crossings_a_cycle():
    tone = 0.2 * np.sin(2 * np.pi * 1010 * np.arange(RATE) / RATE).astype(np.float32)
    np.testing.assert_allclose(framing.intensity(tone, 90, mel.HAMMING), 0.02, rtol=0.01)
    np.testing.assert_allclose(framing.zero_crossing_rate(tone, 90, 400), 2 * 1010 / RATE, atol=1 / 400)
