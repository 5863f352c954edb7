import json

import pandas as pd
import pytest

from callgauge.ratings.overview import filter_choices
from rated_studies import load_study
from study_folders import rating

CALLS = [
    ("a", "pizza", "zebra", "2025-01-01 10:00", 1),
    ("b", "bank", "zebra", "2025-03-01 23:59", 2),
    ("c", "pizza", "apple", "2025-02-01 00:00", 5),
]


@pytest.fixture
def study(sqlite_home):
    columns = ("call_id", "task", "system_version", "started_at")
    load_study(
        sqlite_home,
        calls=[dict(zip(columns, call, strict=False)) for call in CALLS],
        ratings=[rating(call[0], rater, call[-1]) for call in CALLS for rater in ("ann", f"of-{call[0]}")],
    )
    return sqlite_home


def test_every_command_answers_for_the_chosen_calls_only(study, cli, tmp_path):
    def answer(*words):
        return json.loads(cli(*words, "--json").stdout)

    assert answer("ratings", "--task", "pizza", "--version", "zebra")[0]["counts"] == {"1": 2}
    assert answer("ratings", "--task", "pizza", "--task", "bank")[0]["n"] == 6
    assert answer("agreement", "--since", "2025-02-01", "--until", "2025-03-01")[0]["items"] == 2
    assert [row["rater"] for row in answer("raters", "--version", "apple")] == ["ann", "of-c"]
    (status,) = answer("status", "--until", "2025-01-31")
    assert (status["calls"], status["ratings"], status["excluded_ratings"]) == (1, 2, 0)
    rows = {
        row["table"]: row["rows"] for row in answer("export", "--task", "bank", "--out", tmp_path / "out")
    }
    assert (rows["calls"], rows["ratings"], rows["raters"]) == (1, 2, 2)
    assert pd.read_csv(tmp_path / "out" / "ratings.csv")["call_id"].tolist() == ["b", "b"]


@pytest.mark.parametrize("command", ["ratings", "agreement", "raters", "status", "export", "compare"])
def test_an_unknown_value_is_named_with_those_that_exist(study, cli, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused = cli(command, "--version", "v9")
    assert refused.exit_code == 1
    assert "There is no system version 'v9'. The study has: zebra, apple." in refused.stderr


def test_versions_are_ordered_by_their_first_call_and_without_dates_by_what_their_names_say(home):
    dates = {"zebra": "2025-01-01", "apple": "2025-02-01", "new": "", "v10": "", "v2": "", "old": ""}
    calls = [{"call_id": name, "system_version": name, "started_at": day} for name, day in dates.items()]
    calls.append({"call_id": "late", "system_version": "zebra", "started_at": "2025-03-01", "task": "bank"})
    load_study(home, calls=calls, ratings=[rating("late", "ann", 3)])
    assert filter_choices(home).system_versions == ("old", "v2", "v10", "zebra", "apple", "new")
