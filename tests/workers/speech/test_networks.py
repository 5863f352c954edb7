import numpy as np
import pytest

from callgauge_workers.pretrained import is_present
from callgauge_workers.speech.networks.silero import speech_probabilities
from callgauge_workers.speech.networks.whisper import encoder_states, next_token_logits
from callgauge_workers.speech.quality import opinion_score
from makers import MAKERS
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


def test_whispers_logits_are_its_makers():
    need_models("whisper-base")
    logits = next_token_logits("whisper-base", utterance(), MAKERS["tokens"])
    np.testing.assert_allclose(logits[:, ::9000], MAKERS["whisper-base"]["logits"], atol=2e-2)


def test_sileros_probabilities_are_its_makers():
    need_models("silero-vad")
    np.testing.assert_allclose(speech_probabilities(np.tile(utterance(), 2)), MAKERS["silero-vad"], atol=1e-3)


def test_the_opinion_score_is_its_makers():
    need_models("dnsmos")
    assert opinion_score(utterance()) == pytest.approx(MAKERS["dnsmos"], abs=5e-3)
