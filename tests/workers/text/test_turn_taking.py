import csv
from itertools import groupby
from operator import itemgetter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from callgauge_workers.spans import Span, Turn
from callgauge_workers.text.turn_taking import TurnTaking, entries
from real_data import DATA


def facts(*turns):
    return TurnTaking(turns).facts(Span())


@pytest.mark.parametrize("said", ["[noise]", "<laugh> [baby]", "(cough)", "Uh-huh.", "okay, yeah", "はい"])
def test_noise_and_backchannels_neither_interrupt_nor_change_a_latency(said):
    found = facts(
        Turn("system", 0, 5, "a prompt"), Turn("caller", 2, 2.5, said), Turn("caller", 6, 7, "a reply")
    )
    assert (found["caller_interruptions"], found["caller_latency_max"]) == (0, 1)


def test_a_word_that_means_something_interrupts_and_the_system_is_timed_until_it_stops():
    found = facts(
        Turn("system", 0, 5, "a prompt"), Turn("caller", 2, 2.5, "stop"), Turn("system", 6, 7, "sorry")
    )
    assert (found["caller_interruptions"], found["system_time_to_stop"]) == (1, 3)
    assert "system_latency_max" not in found, "the system went on from its own turn"


def test_without_words_only_a_brief_turn_that_is_talked_over_is_a_backchannel():
    turns = [Turn("system", 0, 9), Turn("caller", 1, 1.4), Turn("caller", 3, 5), Turn("caller", 8.8, 9.3)]
    assert [each.interrupts for each in entries(turns)] == [False, False, True, True]


def test_dead_air_is_the_long_silences_between_turns_whoever_breaks_them():
    turns = [Turn("system", 5, 6), Turn("caller", 7.9, 9), Turn("caller", 12, 13), Turn("system", 15, 16)]
    assert TurnTaking(turns).facts(Span(), 60)["dead_air"] == 5


def test_a_missing_end_leaves_its_own_latency_unknown_and_keeps_the_others():
    found = facts(Turn("system", 0), Turn("caller", 4, 5), Turn("system", 5.5), Turn("caller", 9, 10))
    assert found["system_latency_max"] == 0.5
    assert not {"caller_latency_max", "caller_interruptions", "silence_share"} & found.keys()


def test_turns_without_times_define_nothing():
    assert facts(Turn("caller", transcript="hi"), Turn("system", transcript="hello")) == {}


@given(st.lists(st.integers(0, 50), min_size=1, max_size=30))
def test_latency_percentiles_are_numpys(waits):
    turns, clock = [], 0
    for wait in waits:
        turns += [Turn("caller", clock, clock + 1), Turn("system", clock + 1 + wait, clock + 2 + wait)]
        clock += 3 + wait
    found = facts(*turns)
    expected = np.quantile(waits, [0.5, 0.9])
    assert [found["system_latency_median"], found["system_latency_p90"]] == pytest.approx(expected)


def test_real_calls_have_few_interruptions_once_their_noises_are_set_aside():
    if not DATA.is_dir():
        pytest.skip("set CALLGAUGE_TEST_DATA to the public data")
    with (DATA / "harper-valley" / "turns.csv").open() as table:
        rows = sorted(csv.DictReader(table), key=lambda row: (row["call_id"], float(row["start"])))
    interrupting = []
    for _, of_call in groupby(rows, itemgetter("call_id")):
        turns = [
            Turn(row["speaker"], float(row["start"]), float(row["end"]), row["transcript"]) for row in of_call
        ]
        interrupting += [
            turn.transcript for turn, entry in zip(turns, entries(turns), strict=True) if entry.interrupts
        ]
    # Of its 20 turns that start during another, 13 are noise.
    assert 0 < len(interrupting) <= 7
    assert not [said for said in interrupting if said.startswith("[") and said.endswith("]")]
