import json

import pytest

from callgauge import explain
from dialog_simulations import FAULTS, logged_study, names_fault
from rated_studies import load_study

SIDES = {"baseline": "A", "candidate": "B"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_comes_first_with_most_of_the_gap(sqlite_home, fault):
    load_study(sqlite_home, **logged_study(fault, callers=80))
    found = explain(sqlite_home, **SIDES)
    first = found.findings[0]
    assert names_fault(first, fault)
    assert first.goes_with_ratings
    assert 0.6 < first.gap_share < 1.5
    assert [example.group for example in first.examples] == ["B"] * 3
    if fault == "slow":
        assert not any(finding.dialog_state for finding in found.findings)
    elif fault == "mishears the address":
        assert {(each.speaker, each.heard, each.dialog_state) for each in first.examples} == {
            ("caller", "what", "address")
        }


def test_a_gap_with_no_visible_cause_gets_none_though_one_version_got_the_slow_task(sqlite_home, cli):
    load_study(sqlite_home, **logged_study(lift=0.7))
    words = ("explain", "--baseline", "A", "--candidate", "B")
    found = json.loads(cli(*words, "--json").stdout)
    assert (found["gap"]["clear"], found["findings"]) == (True, [])
    assert "None of the" in cli(*words).stdout


def test_what_differs_needs_no_ratings(sqlite_home, cli):
    tables = logged_study("slow")
    load_study(sqlite_home, calls=tables["calls"], turns=tables["turns"])
    printed = cli("explain", "--baseline", "A", "--candidate", "B").stdout
    assert "no ratings" in printed
    assert "system_latency_median" in printed
    assert "association, not cause" in printed
