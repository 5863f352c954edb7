import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge_workers.spans import Span, Turn
from callgauge_workers.text.turn_taking import TurnTaking
from media_files import tone
from spoken import describe
from synthetic_voices import noise

TURNS = [
    *(Turn("system", 0, 2), Turn("caller", 3, 4), Turn("caller", 4.5, 5), Turn("system", 8, 12)),
    *(Turn("caller", 11, 13), Turn("system", 14, 15)),
]


def test_a_calls_facts_match_a_count_on_paper():
    (values,) = describe("timing", noise(20), turns=TURNS)
    expected = {
        **{"duration": 20, "caller_turns": 3, "caller_talk_share": 3.5 / 20, "caller_share_of_talk": 1 / 3},
        **{"system_latency_mean": 2, "system_latency_max": 3, "caller_latency_mean": 1},
        **{"overlap_share": 1 / 20, "caller_interruptions": 1, "system_interruptions": 0},
        **{"silence_share": 10.5 / 20, "longest_silence": 5, "long_silences": 2},
    }
    assert {column: values[column] for column in expected} == pytest.approx(expected)


def test_a_turn_and_an_exchange_know_the_wait_that_belongs_to_them():
    turn, exchange = describe("timing", noise(20), turns=TURNS, spans=[Span(3, 4), Span(0, 3)])
    assert turn["caller_latency_mean"] == exchange["caller_latency_mean"] == 1
    assert np.isnan(turn["system_latency_mean"])


def test_what_the_turns_cannot_tell_is_undefined_and_not_zero():
    (no_turns,) = describe("timing", noise(5))
    (one_party,) = describe("timing", noise(5), turns=[Turn("caller", 1, 2)])
    assert np.isnan([no_turns["silence_share"], one_party["overlap_share"], one_party["system_turns"]]).all()
    assert one_party["silence_share"] == pytest.approx(0.8)


def test_levels_and_clipping_of_a_known_signal():
    burst = np.r_[np.zeros(128_000, np.float32), tone(2, level=0.1 * 2**0.5)]
    (values,) = describe("timing", burst + noise(10, 0.001))
    levels = [values[column] for column in ("speech_level_db", "noise_level_db", "snr_db", "clipping_share")]
    assert levels == pytest.approx([-20, -60, 40, 0], abs=0.6)
    (clipped,) = describe("timing", tone(1, level=1.94).clip(-1, 1))
    assert clipped["clipping_share"] == pytest.approx(2 / 3, abs=0.02)


@given(
    st.lists(
        st.tuples(st.sampled_from(["caller", "system"]), st.integers(0, 30), st.integers(1, 9)), min_size=1
    )
)
def test_talk_and_silence_less_overlap_fill_the_span(drawn):
    turns = [Turn(speaker, start, start + length) for speaker, start, length in drawn]
    facts = TurnTaking(sorted(turns, key=lambda turn: turn.start)).facts(Span(5, 25))
    talk = facts.get("caller_talk_share", 0) + facts.get("system_talk_share", 0)
    assert talk + facts["silence_share"] - facts.get("overlap_share", 0) == pytest.approx(1)
