import json

import numpy as np
import pytest
from statsmodels.stats.power import TTestIndPower, TTestPower

from callgauge import plan
from callgauge_workers.errors import CallgaugeError
from rated_studies import load_study
from study_folders import rating
from version_simulations import Design, simulate, tables_of

VALUES = np.random.default_rng(0).integers(1, 6, 200)


def load_pilot(home, versions, callers):
    calls = [{"call_id": n, "system_version": versions[n % len(versions)]} for n in range(200)]
    ratings = [rating(n, f"W{n * callers // 200}", VALUES[n], role="caller") for n in range(200)]
    load_study(home, calls=calls, ratings=ratings)


@pytest.mark.parametrize("versions", ["A", "AB"])
def test_independent_calls_need_what_the_textbook_says(sqlite_home, cli, versions):
    load_pilot(sqlite_home, versions, 200)
    found = json.loads(cli("plan", "--rubric", "quality", "--difference", 0.5, "--json").stdout)
    needed = TTestIndPower().solve_power(0.5 / VALUES.std(ddof=1), alpha=0.05, power=0.8)
    assert found["calls_per_version"] == pytest.approx(needed, rel=0.03)
    assert found["calls"] == found["ratings"] == 2 * found["calls_per_version"]
    assert f"{found['calls']}" in cli("plan", "--difference", 0.5).stdout


def test_callers_who_try_both_versions_need_what_a_paired_test_does(sqlite_home):
    load_pilot(sqlite_home, "AB", 100)
    found = plan(sqlite_home, difference=0.4, power=0.9)
    spread = (VALUES[::2] - VALUES[1::2]).std(ddof=1)
    assert found.same_callers
    assert found.callers == pytest.approx(
        TTestPower().solve_power(0.4 / spread, alpha=0.05, power=0.9), rel=0.04
    )


def test_separate_raters_who_differ_call_for_more_raters_and_not_only_calls(sqlite_home):
    study = simulate(Design(raters=5, same_raters=False, harshness=0.6), np.random.default_rng(0))
    load_study(sqlite_home, **tables_of(study, "expert"))
    found = plan(sqlite_home, difference=0.3)
    assert not found.same_raters
    assert found.raters > 50


def test_a_question_that_cannot_be_planned_is_refused(sqlite_home):
    load_study(sqlite_home, ratings=[rating("c1", "W1", 3, role="caller")])
    for question, message in (({"difference": 0}, "above 0"), ({"difference": 1}, "several callers")):
        with pytest.raises(CallgaugeError, match=message):
            plan(sqlite_home, **question)
