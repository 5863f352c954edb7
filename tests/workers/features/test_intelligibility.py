import numpy as np
import pytest

from callgauge_workers.extraction import describe as describe_sets
from callgauge_workers.extractors.contract import CallContext
from callgauge_workers.media.audio import read_audio
from callgauge_workers.spans import SAMPLE_RATE, Span, Turn
from callgauge_workers.speech import encoding
from real_data import DATA, needs_real_data
from spoken import describe, need_models, sentence
from synthetic_voices import noise, utterance

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

STRONG_ACCENTS = (1008, 1033)
"""Clips whose pronunciation the experts rated 4 of 10. Whisper takes them for Latin and Chinese."""


def values_of(samples, transcript):
    return describe("intelligibility", samples, transcript=transcript)[0]


def words_in(values):
    return round(np.exp(values["log_words"]))


def test_confidence_falls_with_noise_and_with_a_strong_accent():
    samples, transcript = sentence(0)
    clean = values_of(samples, transcript)
    noisy = values_of(samples + noise(5, 0.1)[: len(samples)], transcript)
    assert words_in(clean) == 6
    assert clean["log_seconds_per_word"] == pytest.approx(np.log(len(samples) / SAMPLE_RATE / 6))
    assert clean["word_probability_mean"] > 0.8 > noisy["word_probability_mean"]
    for index in STRONG_ACCENTS:
        assert values_of(*sentence(index))["word_probability_mean"] < 0.3


def test_capitals_punctuation_and_notes_make_no_difference():
    samples, transcript = sentence(0)
    assert values_of(samples, f"[noise] {transcript.upper()}!") == values_of(samples, transcript)


@pytest.mark.parametrize("transcript", ["we went to the shop to buy some bread", "far too many words " * 900])
def test_a_transcript_of_something_else_is_not_scored_as_poor_speech(transcript):
    assert values_of(sentence(0)[0], transcript).reason == "its transcript does not fit its sound"


@pytest.mark.parametrize("transcript", [None, "", "[noise]", "?!"])
def test_no_words_give_a_reason(transcript):
    assert values_of(utterance(), transcript).reason == "it has no transcript of the caller's words"


def test_a_transcript_is_followed_through_several_windows():
    clips, transcripts = zip(*map(sentence, range(20)), strict=True)
    samples, transcript = np.concatenate(clips), " ".join(transcripts)
    assert len(samples) > 60 * SAMPLE_RATE
    values = values_of(samples, transcript)
    assert words_in(values) == len(transcript.split())
    assert values["word_probability_mean"] > 0.7


def test_only_the_callers_words_are_scored():
    (first, said), (second, answer) = sentence(0), sentence(1)
    middle = len(first) / SAMPLE_RATE
    turns = [Turn("system", 0, middle, said), Turn("caller", middle, None, answer)]
    (values,) = describe("intelligibility", np.concatenate((first, second)), turns=turns)
    assert values == pytest.approx(values_of(second, answer))


@needs_real_data
def test_german_is_scored_in_german():
    with (DATA / "emodb" / "audio" / "03a01Nc.flac").open("rb") as source:
        samples = np.concatenate(list(read_audio(source)))
    assert values_of(samples, "Der Lappen liegt auf dem Eisschrank.")["word_probability_median"] > 0.6
    assert values_of(samples, "Heute abend könnte ich es ihm sagen.").reason.endswith("not fit its sound")


def test_it_shares_the_encoder_with_the_embedding_and_neither_changes(monkeypatch):
    need_models("whisper-base")
    wanted, encode, encoded = (
        {"embedding-fast": [Span()], "intelligibility": [Span()]},
        encoding.encoder_states,
        [],
    )
    monkeypatch.setattr(encoding, "encoder_states", lambda *a, **k: encoded.append(1) or encode(*a, **k))
    together = describe_sets([utterance()], wanted, CallContext(transcript="ah oh ee"))
    assert len(encoded) == 1
    for name, spans in wanted.items():
        alone = describe_sets([utterance()], {name: spans}, CallContext(transcript="ah oh ee"))
        np.testing.assert_equal(together[name], alone[name])


@pytest.mark.parametrize("written", ["4 5 6 7 8 9", "456789", "4-5-6 789", "(coughs) 45 67 89"])
def test_digits_are_scored_as_the_words_that_were_said(written):
    samples, spelt = sentence(1299)
    assert spelt == "four five six seven eight nine"
    assert values_of(samples, written) == values_of(samples, spelt)


def test_digits_are_followed_through_several_windows():
    clips, transcripts = zip(*map(sentence, [0, 1, 2, 1299, 3, 4, 5, 6, 7, 1299, 8]), strict=True)
    samples, spelt = np.concatenate(clips), " ".join(transcripts)
    assert len(samples) > 25 * SAMPLE_RATE
    written = spelt.replace(transcripts[3], "456789")
    assert values_of(samples, written) == pytest.approx(values_of(samples, spelt), abs=0.05)


@needs_real_data
def test_clear_speech_that_is_cut_tightly_is_not_scored_as_poor():
    scores = []
    for path in sorted((DATA / "emodb" / "audio").glob("??a07*"))[:30:2]:
        with path.open("rb") as source:
            samples = np.concatenate(list(read_audio(source)))
        scores.append(values_of(samples, "In sieben Stunden wird es soweit sein.")["token_score_mean"])
    assert np.mean(scores) > -0.9
