import numpy as np
import pytest
from scipy.special import erf, softmax

from callgauge_workers.speech.networks.layers import attend, gelu
from callgauge_workers.speech.networks.mel_spectrogram import mel_power
from callgauge_workers.speech.networks.whisper import Decoder
from spoken import need_models, sentence
from synthetic_voices import utterance


@pytest.mark.parametrize(("width", "bands"), [(400, 80), (321, 120)])
@pytest.mark.filterwarnings("ignore:Empty filters")
def test_the_mel_spectrogram_uses_librosas_bank(width, bands):
    from librosa.filters import mel
    from scipy.signal import get_window

    frame = utterance()[8000:][:width]
    power = np.abs(np.fft.rfft(frame * get_window("hann", width))) ** 2
    expected = mel(sr=16_000, n_fft=width, n_mels=bands) @ power
    np.testing.assert_allclose(mel_power(frame, width=width, bands=bands)[0], expected, rtol=1e-2, atol=1e-9)


def test_gelu_is_close_to_the_exact_function():
    values = np.linspace(-30, 30, 6001, dtype=np.float32)
    np.testing.assert_allclose(gelu(values), values * (1 + erf(values / 2**0.5)) / 2, atol=5e-4)


def test_attention_matches_its_definition():
    queries, keys, values = np.random.default_rng(0).standard_normal((3, 5, 2, 64))
    weights = softmax(np.einsum("qhd,khd->hqk", queries, keys) / 8, axis=2)
    result = attend(*(part.reshape(5, 128) for part in (queries, keys, values)))
    np.testing.assert_allclose(result, np.einsum("hqk,khd->qhd", weights, values).reshape(5, 128))


def test_the_decoder_gives_the_same_for_tokens_together_and_one_by_one():
    need_models("whisper-base")
    tokens, samples = [50258, 50259, 50359, 50363], utterance()[:16_000]
    decoder = Decoder("whisper-base", samples)
    one_by_one = np.vstack([decoder.read([token]) for token in tokens])
    np.testing.assert_allclose(Decoder("whisper-base", samples).read(tokens), one_by_one, atol=1e-2)


def test_whisper_writes_down_a_clear_sentence():
    pytest.importorskip("tokenizers")
    from callgauge_workers.speech.recognition import transcribe

    need_models("whisper-base")
    samples, transcript = sentence(0)
    assert transcribe(samples).lower().strip(" .") == transcript
