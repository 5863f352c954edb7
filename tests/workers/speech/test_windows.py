from types import SimpleNamespace

import numpy as np
import pytest

from callgauge_workers.extractors.contract import CallContext, Unusable
from callgauge_workers.spans import Span, Turn
from callgauge_workers.speech.windows import OverCallerSpeech
from synthetic_voices import cut_at_random, noise

TURNS = (
    Turn("system", 0, 1, "hello"),
    Turn("caller", 2, 3, "hi"),
    Turn("system", 3, 4),
    Turn("caller", 4, 6, "a pizza"),
)


def heard(spans, context, samples=None):
    """For each span, each window's transcript and seconds."""

    class Listener:
        def __init__(self, transcript):
            self.transcript = transcript

        def hear(self, window, *, is_last):
            return self.transcript, len(window) / 16_000

    extractor = OverCallerSpeech(
        spans, context, Listener, lambda turns: [one for turn in turns for one in turn]
    )
    for piece in cut_at_random(noise(8) if samples is None else samples, seed=0):
        extractor.push(piece)
    return extractor.finish()


def test_a_call_is_its_callers_turns_and_a_turn_is_itself():
    assert heard([Span(), Span(2, 3), Span(0, 1)], CallContext(TURNS)) == [
        [("hi", 1), ("a pizza", 2)],
        [("hi", 1)],
        [(None, 1)],
    ]


def test_turns_with_only_a_short_pause_between_them_are_one_response():
    turns = (Turn("caller", 0, 1, "a"), Turn("caller", 2, 3, "pizza"), Turn("caller", 7, 8, "hello"))
    assert heard([Span()], CallContext(turns)) == [[("a pizza", 3), ("hello", 1)]]


def test_a_turn_that_is_cut_off_loses_its_transcript():
    assert heard([Span(1, 5)], CallContext(TURNS)) == [[("hi", 1), (None, 1)]]


def test_the_calls_transcript_serves_only_a_whole_call_with_one_party():
    caller, system = Turn("caller", 2, 3), Turn("system", 0, 1)
    assert heard([Span(), Span(2, 3)], CallContext((caller,), "hi")) == [[("hi", 8)], [(None, 1)]]
    assert heard([Span()], CallContext((system, caller), "hello hi")) == [[(None, 1)]]


def test_long_speech_is_cut_in_its_pauses_and_none_is_lost():
    samples = noise(60)
    for pause in (20, 42):
        samples[pause * 16_000 :][:6400] = 0
    (windows,) = heard([Span()], CallContext(), samples)
    np.testing.assert_allclose(np.cumsum([seconds for _, seconds in windows]), [20.2, 42.2, 60], atol=0.11)
    assert sum(round(seconds * 16_000) for _, seconds in windows) == len(samples)


def test_a_span_without_sound_says_why():
    late, brief = heard([Span(9, 10), Span(1, 1.001)], CallContext())
    assert late == Unusable("it starts after the recording ends")
    assert "too short" in brief.reason


@pytest.mark.parametrize(
    ("seconds", "heard"),
    [
        ([1, 0.5, 2], [1, 0.5, 2]),
        ([0.5, 4, 0.5, 3, 2, 0.5, 1, 5], [4, 3, 2, 5]),
        ([10] * 12, [10] * 6),
    ],
)
def test_a_sample_is_the_longest_responses_in_their_order(seconds, heard):
    turns = [
        turn
        for at, length in enumerate(seconds)
        for turn in (Turn("caller", 12 * at, 12 * at + length), Turn("system", 12 * at + 11, 12 * at + 12))
    ]
    listener = SimpleNamespace(hear=lambda window, is_last: len(window) / 16_000)
    extractor = OverCallerSpeech(
        [Span()], CallContext(tuple(turns)), lambda _: listener, np.ravel, sampled=True
    )
    extractor.push(np.zeros(12 * len(seconds) * 16_000, np.float32))
    assert extractor.finish()[0].tolist() == heard
