import numpy as np
import pytest

from callgauge_workers.pretrained import is_present, locate
from callgauge_workers.speech.networks.segmentation import voice_activity
from callgauge_workers.speech.networks.silero import speech_probabilities
from callgauge_workers.speech.networks.whisper import (
    encoder_states,
    log_mel,
    next_token_logits,
    without_silence,
)
from callgauge_workers.speech.quality import opinion_score
from makers import MAKERS, two_vowels
from spoken import need_models
from synthetic_voices import utterance


@pytest.mark.parametrize("model", ["whisper-base", "whisper-small"])
def test_whispers_layers_are_its_makers(model):
    if model == "whisper-small" and not is_present(model):
        pytest.skip("whisper-small is too large to fetch for a test")
    need_models(model)
    states = np.array(encoder_states(model, utterance(), range(1, 7)))
    np.testing.assert_allclose(states[:, 10::60, ::128], MAKERS[model]["layers"], atol=5e-3)


def test_whisper_in_integers_stays_close():
    need_models("whisper-base")
    exact, rough = (
        encoder_states("whisper-base", utterance(), range(1, 7), quantised=each) for each in (False, True)
    )
    for one, other in zip(exact, rough, strict=True):
        assert 0.99 < np.corrcoef(one.mean(axis=0), other.mean(axis=0))[0, 1] < 1


@pytest.mark.parametrize("hiss", [0, 0.001])
def test_trimming_drops_silence_and_keeps_quieter_sound(hiss):
    second = np.sin(np.arange(16_000, dtype=np.float32) / 4) / 4
    sound = np.concatenate([0 * second, second, 0 * second, 0 * second, second / 8, 0 * second])
    sound += np.random.default_rng(0).normal(0, hiss, len(sound)).astype(np.float32)
    assert len(without_silence(log_mel(sound))) == pytest.approx(2 * (100 + 16), abs=8)
    for steady in (second, 0 * second, second[:320]):
        assert len(without_silence(log_mel(steady))) == len(log_mel(steady))


def test_whispers_logits_are_its_makers():
    need_models("whisper-base")
    sound = encoder_states("whisper-base", utterance(), range(1, 7))[-1]
    logits = next_token_logits("whisper-base", sound, MAKERS["tokens"])
    np.testing.assert_allclose(logits[:, ::9000], MAKERS["whisper-base"]["logits"], atol=2e-2)


@pytest.mark.parametrize("model", ["whisper-tiny", "whisper-base"])
def test_the_recognisers_logits_follow_its_makers(model):
    """It works in 8-bit integers, on another engine."""
    ctranslate2 = pytest.importorskip("ctranslate2")
    from callgauge_workers.speech.networks.whisper_engine import load_engine

    need_models(model)
    engine = load_engine(locate(model) / "model.safetensors", locate(model))
    mel, random = log_mel(utterance()).T[None], np.random.default_rng(0)
    unforced = {"beam_size": 1, "suppress_blank": False, "suppress_tokens": []}

    def dithered_logits():
        dithered = np.ascontiguousarray(mel + random.normal(0, 1e-6, mel.shape), np.float32)
        sound, prompt = ctranslate2.StorageView.from_array(dithered), MAKERS["tokens"][:4]
        (found,) = engine.generate(sound, [prompt], max_length=8, return_logits_vocab=True, **unforced)
        return np.array(found.logits[0][0]).ravel()[::9000]

    # The input's last bit, which differs between machines, moves one pass's logits by up to 0.5.
    logits = np.mean([dithered_logits() for _ in range(100)], axis=0)
    # A shift of all logits changes no probability.
    errors = logits - MAKERS[model]["logits"][3]
    np.testing.assert_allclose(errors, errors.mean(), atol=0.3)


def test_whispers_logits_in_integers_stay_close():
    need_models("whisper-base")
    sound = encoder_states("whisper-base", utterance(), range(1, 7))[-1]
    logits = next_token_logits("whisper-base", sound, MAKERS["tokens"], quantised=True)
    assert np.corrcoef(logits[:, ::9000].ravel(), np.ravel(MAKERS["whisper-base"]["logits"]))[0, 1] > 0.98


def test_sileros_probabilities_are_its_makers():
    need_models("silero-vad")
    np.testing.assert_allclose(speech_probabilities(np.tile(utterance(), 2)), MAKERS["silero-vad"], atol=1e-3)


def test_who_speaks_in_8_bits_follows_the_makers_network():
    need_models("pyannote-segmentation")
    found = [activity.mean(axis=0) for activity in voice_activity(two_vowels())]
    np.testing.assert_allclose(found, MAKERS["pyannote-segmentation"], atol=0.15)


def test_the_opinion_score_is_its_makers():
    need_models("dnsmos")
    assert opinion_score(utterance()) == pytest.approx(MAKERS["dnsmos"], abs=5e-3)
