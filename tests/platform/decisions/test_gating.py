import json
from pathlib import Path

import pytest

from callgauge import gate, ingest_study
from callgauge_workers.errors import CallgaugeError
from dialog_simulations import logged_study
from rated_studies import load_study
from study_folders import rating

SIDES = {"baseline": "A", "candidate": "B"}


def test_the_exit_code_says_pass_fail_or_cannot_say(sqlite_home, cli):
    ingest_study(sqlite_home, Path(__file__).parent / "cases" / "task-mix")
    words = ("gate", "--rubric", "experience", "--baseline", "A", "--candidate", "B", "--margin")
    for margin, code, verdict in ((1.5, 0, "pass"), (0, 3, "fail"), (0.5, 4, "inconclusive")):
        printed, result = cli(*words, margin), cli(*words, margin, "--json")
        found = json.loads(result.stdout)
        assert (printed.exit_code, result.exit_code, found["verdict"]) == (code, code, verdict)
        assert printed.stdout.lower().startswith(verdict)
        assert found["low"] < found["difference"] == pytest.approx(-0.5)
    assert gate(sqlite_home, **SIDES, better="lower").verdict == "pass"
    unknown = cli("gate", "--baseline", "A", "--candidate", "C")
    assert unknown.exit_code == 1
    assert "no system version 'C'. The study has: A, B" in unknown.stderr


def test_a_slower_version_fails_on_latency(sqlite_home):
    load_study(sqlite_home, **logged_study("slow"))
    slow = {"measure": "system_latency_median"}
    assert gate(sqlite_home, **SIDES, **slow, margin=0.2).verdict == "fail"
    assert gate(sqlite_home, **SIDES, **slow, margin=1).verdict == "pass"
    assert gate(sqlite_home, baseline="B", candidate="A", **slow).verdict == "pass"
    for measure, message in (
        ("turns", "neither good nor bad"),
        ("lag", "dead_air"),
        ("caller_snr_db", "None of"),
    ):
        with pytest.raises(CallgaugeError, match=message):
            gate(sqlite_home, **SIDES, measure=measure)


def test_little_or_no_evidence_never_passes(sqlite_home):
    calls = [{"call_id": n, "system_version": "ABC"[n % 3]} for n in range(9)]
    ratings = [rating(n, f"W{n}", "yes", role="caller", rubric="done") for n in range(9) if n % 3 < 2]
    load_study(sqlite_home, rubrics={"done": {"labels": ["no", "yes"]}}, calls=calls, ratings=ratings)
    found = gate(sqlite_home, **SIDES, margin=0.1)
    assert (found.verdict, found.label, found.difference) == ("inconclusive", "yes", 0)
    unrated = gate(sqlite_home, baseline="A", candidate="C", margin=0.9)
    assert (unrated.verdict, unrated.notes) == ("inconclusive", ("no_values",))


def test_a_worse_version_does_not_pass_by_a_slip_in_the_question(sqlite_home):
    calls = [{"call_id": n, "system_version": "AB"[n % 2]} for n in range(40)]
    ratings = [rating(n, f"W{n}", ["yes", "no"][n % 2], role="caller", rubric="done") for n in range(40)]
    load_study(sqlite_home, rubrics={"done": {"labels": ["no", "yes"]}}, calls=calls, ratings=ratings)
    assert gate(sqlite_home, **SIDES, margin=0.05).verdict == "fail"
    assert gate(sqlite_home, **SIDES, label="no", better="lower").verdict == "fail"
    for slip, message in (
        ({"label": "no"}, "more of done = no good or bad"),
        ({"margin": 5}, "0.05 for 5%"),
        ({"margin": 1}, "0.05 for 5%"),
        ({"measure": "dead_air", "judge": "llm"}, "Leave out --all-calls and --judge"),
    ):
        with pytest.raises(CallgaugeError, match=message):
            gate(sqlite_home, **SIDES, **slip)


def test_a_pass_is_withheld_where_most_of_the_candidate_is_not_compared(sqlite_home, cli):
    kinds = [("A", "pizza", 4)] * 12 + [("B", "pizza", 4)] * 12 + [("B", "", 1)] * 20
    calls = [{"call_id": n, "system_version": side, "task": task} for n, (side, task, _) in enumerate(kinds)]
    ratings = [rating(n, f"W{n}", value + n % 2, role="caller") for n, (*_, value) in enumerate(kinds)]
    load_study(sqlite_home, calls=calls, ratings=ratings)
    words = ("gate", "--baseline", "A", "--candidate", "B", "--margin", 1)
    whole = cli(*words)
    assert whole.exit_code == 4 and "(20 of 44) are not in" in whole.stdout and "--task" in whole.stdout
    assert cli(*words, "--task", "pizza").exit_code == 0
    assert gate(sqlite_home, baseline="B", candidate="A", margin=1).verdict == "pass"


def test_callers_who_are_left_out_of_a_difference_are_counted(sqlite_home, cli):
    callers = [(f"both{n}", side) for n in range(30) for side in "AB"] + [
        (f"one{n}", "AB"[n % 2]) for n in range(8)
    ]
    calls = [
        {"call_id": n, "caller_id": who, "system_version": side} for n, (who, side) in enumerate(callers)
    ]
    ratings = [rating(n, who, n % 3 + 1, role="caller") for n, (who, _) in enumerate(callers)]
    load_study(sqlite_home, calls=calls, ratings=ratings)
    assert gate(sqlite_home, **SIDES).n_compared == 60
    assert "34 vs 34 (60 compared)" in cli("compare").stdout
    assert "(8 of 68) are not in" in cli("explain", "--baseline", "A", "--candidate", "B").stdout
