import json

import pandas as pd
import pytest

from callgauge import Filters, call_measures, export_study, ingest_study
from study_folders import turn, write_study, write_wav

CALLER = "A1B2C3D4E5F6G7"


@pytest.fixture
def folder(tmp_path):
    """Unrated: a timed call with a recording, a typed one, and one with nothing in it."""
    turns = [
        turn("timed", "system", 0, 2, transcript="What food would you like?"),
        turn("timed", "caller", 1.5, 3, transcript="thai food", heard="time food"),
        turn("timed", "system", 6, 7, transcript="What food would you like?"),
        turn("timed", "caller", 7.5, 8, transcript="thai food", heard="thai food"),
        turn("timed", "system", 9, 10, transcript="Done."),
        *[turn(f"{CALLER}-typed", "caller", "", "", transcript="=hello there")] * 2,
    ]
    calls = [
        {"call_id": "timed", "task": "food", "recording": "timed.wav", "caller_channel": 0},
        {"call_id": f"{CALLER}-typed", "task": "chat", "caller_id": CALLER},
        {"call_id": "void", "task": "chat"},
    ]
    write_wav(tmp_path / "pilot" / "timed.wav", seconds=11, channels=2)
    return write_study(tmp_path / "pilot", calls=calls, turns=turns)


def test_measures_need_no_rating_and_match_a_count_on_paper(home, folder):
    ingest_study(home, folder)
    table = call_measures(home).set_index("call_id")
    expected = {
        **{
            "duration": 11,
            "system_latency_median": 2,
            "system_latency_p90": 2.8,
            "caller_latency_median": 0.5,
        },
        **{"caller_interruptions": 1, "system_time_to_stop": 0.5, "dead_air": 3, "caller_repeats": 1},
        **{"system_repeats": 1, "misheard_share": 0.5, "word_error_rate": 0.25, "system_clipping_share": 0},
    }
    assert table.loc["timed", list(expected)].to_dict() == pytest.approx(expected)
    typed = table.loc[f"{CALLER}-typed"].drop("task").dropna().to_dict()
    assert typed == {"turns": 2, "caller_words": 4, "caller_repeats": 1, "caller_rephrasings": 0}
    assert table.loc["void"].drop("task").isna().all()


def test_each_turn_has_its_own_measures_and_filters_apply(cli, sqlite_home, folder):
    ingest_study(sqlite_home, folder)
    rows = json.loads(cli("measures", "--level", "turn", "--task", "food", "--json").stdout)
    assert [row["latency"] for row in rows] == [None, None, 3, 0.5, 1]
    assert [row["interrupts"] for row in rows] == [False, True, False, False, False]
    assert [row["misheard"] for row in rows] == [None, True, None, False, None]
    assert all(row["speech_level_db"] == pytest.approx(-15.3, abs=0.5) for row in rows)
    assert "system_latency_median" in cli("measures").stdout
    assert len(call_measures(sqlite_home, filters=Filters(tasks=("chat",)))) == 2


def test_measures_are_exported_under_the_same_pseudonyms_as_the_calls(sqlite_home, folder, tmp_path):
    ingest_study(sqlite_home, folder)
    export_study(sqlite_home, tmp_path / "out")
    calls, turns, of_calls, of_turns = (
        pd.read_csv(tmp_path / "out" / f"{name}.csv")
        for name in ("calls", "turns", "measures", "turn-measures")
    )
    assert len(calls.merge(of_calls, on="call_id")) == 3
    assert turns.merge(of_turns, on=["call_id", "turn"])["repeats"].sum() == 3
    assert not of_calls["call_id"].str.contains(CALLER).any()
