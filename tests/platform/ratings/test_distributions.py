import json
from datetime import date

import pytest

from callgauge import Filters
from callgauge.plain import plain
from callgauge.ratings.distributions import rating_distributions, rating_shares
from callgauge.ratings.overview import FilterChoices, filter_choices, task_overview
from rated_studies import load_study
from study_folders import assignment, rating, write_wav


def load_two_tasks(home):
    write_wav(home.path.parent / "pilot" / "c1.wav", seconds=1.8)
    load_study(
        home,
        rubrics={
            "quality": {"scale": [1, 5]},
            "mood": {"labels": ["calm", "cross"]},
            "lean": {"scale": [-2, 2]},
        },
        calls=[
            {"call_id": "c1", "task": "pizza", "system_version": "v10", "recording": "c1.wav"},
            {"call_id": "c2", "task": "bank", "system_version": "v2", "started_at": "2025-03-01T10:00:00Z"},
            {"call_id": "c3"},
        ],
        ratings=[
            *(rating(call, 'e,"1\\é', value) for call, value in {"c1": 5, "c2": 2, "c3": 2}.items()),
            rating("c1", "e2", 17),
            rating("c2", "e2", "cross", rubric="mood"),
            rating("c3", "e2", -2, rubric="lean"),
        ],
        batch=[assignment("A1", "W1", "c1", 4), assignment("A2", "W2", "c2", 1, status="Rejected")],
    )


def test_distributions_hold_the_ratings_that_count(home):
    load_two_tasks(home)
    assert [tuple(row.values()) for row in plain(rating_distributions(home))] == [
        ("quality", "caller", None, 1, 4, {"4": 1}),
        ("quality", "caller", "pizza", 1, 4, {"4": 1}),
        ("quality", "expert", None, 3, 3, {"2": 2, "5": 1}),
        ("quality", "expert", "bank", 1, 2, {"2": 1}),
        ("quality", "expert", "pizza", 1, 5, {"5": 1}),
        ("mood", "expert", None, 1, None, {"cross": 1}),
        ("mood", "expert", "bank", 1, None, {"cross": 1}),
        ("lean", "expert", None, 1, -2, {"-2": 1}),
    ]


def test_shares_follow_the_filters_and_keep_unused_answers(home):
    load_two_tasks(home)
    shares = rating_shares(home, filters=Filters(system_versions=("v2",))).query("task == 'bank'")
    assert shares["value"].tolist() == ["1", "2", "3", "4", "5", "calm", "cross"]
    assert shares["share"].tolist() == [0, 1, 0, 0, 0, 0, 1]
    assert rating_shares(home, filters=Filters(since=date(2100, 1, 1))).empty


def test_new_ratings_and_other_studies_show_through_the_same_home(sqlite_home):
    for name, values in (("pilot", [1]), ("pilot", [1, 3]), ("second", [5])):
        load_study(sqlite_home, name, ratings=[rating(f"c{value}", "e1", value) for value in values])
        assert rating_distributions(sqlite_home, study=name)["mean"].tolist() == [sum(values) / len(values)]


def test_the_overview_counts_a_rater_of_two_tasks_once(home):
    load_two_tasks(home)
    assert [tuple(row.values()) for row in plain(task_overview(home))] == [
        (None, 3, 1, pytest.approx(1.8 / 3600), 6, 3),
        ("bank", 1, 0, 0, 2, 2),
        ("pizza", 1, 1, pytest.approx(1.8 / 3600), 2, 2),
    ]
    assert task_overview(home, filters=Filters(tasks=("bank",)))["calls"].tolist() == [1, 1]


def test_choices_are_in_the_order_that_people_expect(home):
    load_two_tasks(home)
    day = date(2025, 3, 1)
    assert filter_choices(home) == FilterChoices(("bank", "pizza"), ("Batch_1",), ("v2", "v10"), day, day)


def test_the_command_prints_a_table(cli, sqlite_home):
    load_two_tasks(sqlite_home)
    assert "quality expert (all) 2 (2), 5 (1) 3 3.000" in " ".join(cli("ratings").stdout.split())


@pytest.mark.parametrize(
    "command", ["ratings", "agreement", "raters", "compare --by task", "compare --by role"]
)
def test_a_study_without_ratings_gets_words_and_an_empty_list(cli, sqlite_home, command):
    load_study(sqlite_home, calls=[{"call_id": "c1"}])
    assert cli(*command.split()).stdout.strip().endswith(".")
    assert json.loads(cli(*command.split(), "--json").stdout) == []
