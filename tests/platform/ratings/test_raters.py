import json

import pytest

from callgauge import Filters
from callgauge.ratings.agreement import agreement
from callgauge.ratings.distributions import rating_distributions
from callgauge.ratings.exclusions import exclude_rater, exclusion_history, restore_rater
from callgauge.ratings.raters import rater_quality
from callgauge.runs.execution import run_experiment
from callgauge.runs.records import list_runs
from callgauge.study.status import study_status
from callgauge_workers.errors import CallgaugeError
from rated_studies import load_study
from study_folders import CALLER_BATCH, assignment, rating, write_rated_calls, write_wav

CROWD_BATCH = CALLER_BATCH.replace('"caller"', '"crowd"')
CHECK = '[[batches.checks]]\ncall = "Input.gold"\nexpected = "Input.answer"\ntolerance = 1\n'


def flags(home, **options):
    return {row.rater: set(row.flags) for row in rater_quality(home, **options).itertuples()}


def test_failed_checks_and_haste_are_flagged_even_in_rejected_work(home):
    work = {"exact": (5, 100), "near": (4, 90), "slow": (5, 900), "wrong": (3, 110), "hasty": (5, 20)}
    batch = [
        assignment(worker, worker, "gold", value, WorkTimeInSeconds=seconds)
        | {
            "Input.gold": "gold",
            "Input.answer": 5,
            "AssignmentStatus": "Rejected" if value == 3 else "Approved",
        }
        for worker, (value, seconds) in work.items()
    ]
    load_study(home, batch=batch, toml=CROWD_BATCH + CHECK)
    assert {rater: raised for rater, raised in flags(home).items() if raised} == {
        "wrong": {"failed_checks"},
        "hasty": {"too_fast"},
    }
    table = rater_quality(home).set_index("rater")
    assert table.loc["wrong", ["checks", "checks_failed", "assignments", "rejected"]].tolist() == [1, 1, 1, 1]
    assert table.loc["hasty", "relative_time"] == pytest.approx(0.2)


def test_one_recording_handed_in_twice_flags_those_who_handed_it_in(home):
    folder = home.path.parent / "pilot"
    for call, pitch in {"c1": 100, "c2": 100, "c3": 150, "c4": 200}.items():
        write_wav(folder / f"{call}.wav", pitch=pitch, seconds=0.2)
    for call in ("c5", "c6"):
        (folder / f"{call}.wav").write_bytes(b"")
    handed_in = {
        "same file": "c1",
        "its copy": "c2",
        "own": "c3",
        "same call": "c4",
        "again": "c4",
        "empty": "c5",
    }
    load_study(
        home,
        calls=[{"call_id": f"c{number}", "recording": f"c{number}.wav"} for number in range(1, 7)],
        batch=[assignment(worker, worker, call, 3) for worker, call in handed_in.items()],
        ratings=[rating("c1", "e1", 3)],
    )
    flagged = {rater for rater, raised in flags(home).items() if raised == {"repeated_recording"}}
    assert flagged == {"same file", "its copy", "same call", "again"}


def load_panel(home):
    answers = {f"e{number}": lambda truth: truth for number in range(6)}
    answers |= {"idle": lambda _: 3, "contrary": lambda truth: 6 - truth}
    load_study(
        home,
        calls=[{"call_id": "extra", "task": "bank"}],
        ratings=[
            *(
                rating(f"c{at}", rater, answer(1 + at % 5))
                for rater, answer in answers.items()
                for at in range(20)
            ),
            rating("extra", "contrary", 1),
        ],
    )


def test_filters_choose_who_is_listed_and_all_their_work_is_judged(sqlite_home):
    load_panel(sqlite_home)
    assert list(flags(sqlite_home).items())[:3] == [
        ("idle", {"same_answer", "disagrees"}),
        ("contrary", {"disagrees"}),
        ("e0", set()),
    ]
    assert flags(sqlite_home, filters=Filters(tasks=("bank",))) == {"contrary": {"disagrees"}}


def test_an_exclusion_is_recorded_outlives_an_ingest_and_is_undone(home):
    load_panel(home)
    before = agreement(home)
    exclude_rater(home, "idle", "one answer")
    exclude_rater(home, "contrary", "scale upside down")
    load_panel(home)
    assert agreement(home)["krippendorff_alpha"].tolist() == [1]
    assert rating_distributions(home)["n"][0] == study_status(home)["ratings"][0] == 120
    idle = rater_quality(home).set_index("rater").loc["idle"]
    assert (idle["excluded"], idle["exclusion_reason"], idle["ratings"]) == (True, "one answer", 20)
    restore_rater(home, "idle")
    assert exclusion_history(home)["restored_at"].notna().tolist() == [True, False]
    restore_rater(home, "contrary")
    assert agreement(home).equals(before)


def test_a_mistaken_exclusion_changes_nothing(sqlite_home):
    load_panel(sqlite_home)
    exclude_rater(sqlite_home, "idle", "one answer")
    for rater, reason, message in [
        ("nobody", "x", "no rater 'nobody'"),
        ("e1", " ", "reason"),
        ("idle", "x", "already"),
    ]:
        with pytest.raises(CallgaugeError, match=message):
            exclude_rater(sqlite_home, rater, reason)
    with pytest.raises(CallgaugeError, match="not excluded"):
        restore_rater(sqlite_home, "e1")
    assert exclusion_history(sqlite_home)["rater"].tolist() == ["idle"]


def test_only_runs_that_used_the_rater_go_stale(cli, sqlite_home, tmp_path):
    cli("ingest", write_rated_calls(tmp_path / "pilot", seconds=0.3))
    run_experiment(sqlite_home, role="expert", features="emobase", learner="tree", folds=2)
    assert exclude_rater(sqlite_home, "W000", "a caller") == []
    assert json.loads(cli("raters", "--exclude", "e1", "--reason", "asleep", "--json").stdout)[
        "stale_runs"
    ] == [1]
    assert list_runs(sqlite_home)["stale"].tolist() == ["a rater was excluded"]


def test_the_command_explains_flags_and_shows_the_history(cli, sqlite_home):
    load_panel(sqlite_home)
    assert "same_answer (1): gives one answer throughout" in cli("raters").stdout
    assert "--reason" in cli("raters", "--exclude", "idle").stderr
    cli("raters", "--exclude", "idle", "--reason", "one answer")
    assert "idle (excluded)" in cli("raters").stdout
    assert "one answer" in cli("raters", "--history").stdout
    assert cli("raters", "--restore", "idle", "--history").exit_code == 2
    assert "count again" in cli("raters", "--restore", "idle").stdout
    assert json.loads(cli("raters", "--json").stdout)[0]["flags"] == ["same_answer", "disagrees"]


def test_a_rater_is_excluded_and_restored_by_any_spelling_of_their_id(home):
    given = [rating("c1", "ANN", 1), rating("c2", "ann", 1), rating("c1", "bob", 5)]
    load_study(home, rubrics={"quality": {"scale": [1, 5]}}, ratings=given)
    exclude_rater(home, "Ann", "careless")
    assert study_status(home)["ratings"].tolist() == [1]
    with pytest.raises(CallgaugeError, match="already excluded"):
        exclude_rater(home, "ann", "careless")
    restore_rater(home, "aNN")
    assert study_status(home)["ratings"].tolist() == [3]
