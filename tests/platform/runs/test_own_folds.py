"""A run on the user's own folds, a fixed test set, or some of the calls."""

import json

import numpy as np
import pytest

from callgauge import CallgaugeError, Filters, ingest_study, run_experiment, run_results
from callgauge.results.notes import NoteKind
from callgauge.results.stored_scores import cell_predictions
from study_folders import rating, write_study

TREE = {"features": "attributes", "learner": "tree"}


@pytest.fixture
def home(sqlite_home, tmp_path):
    """In the last 8 calls, which are the test set, raters agree and the hint means the opposite."""
    calls = [
        {"call_id": f"c{n:02}", "caller_id": n // 2, "hint": n % 2, "Split": "Test " if n >= 16 else "train"}
        | {"fold": n // 8 + 1 if n else "", "mixed": "ab"[n // 3 % 2], "task": "ab"[n >= 16]}
        for n in range(24)
    ]
    ratings = [rating(f"c{n:02}", "e1", 5 if n % 2 != (n >= 16) else 1) for n in range(24)]
    ratings += [row | {"rater_id": "e2"} for row in ratings[16:]]
    ratings += [
        row | {"rater_id": rater, "value": value}
        for row in ratings[:16]
        for rater, value in (("e2", 1), ("e3", 5))
    ]
    ingest_study(
        sqlite_home, write_study(tmp_path, toml='attributes = ["hint"]', calls=calls, ratings=ratings)
    )
    return sqlite_home


def facts(found, kind):
    return [note.facts for note in found.caveats if note.kind == kind]


def test_a_fixed_test_set_is_scored_alone_by_a_model_of_the_other_calls(home):
    found = run_experiment(home, test_set="split=test", **TREE)
    row = found.results.iloc[0]
    assert (row.n, row.accuracy, row.folds, row.group_by) == (8, 0, 1, "caller")
    filtered = run_results(home, filters=Filters(tasks=("a", "b"))).results.iloc[0]
    assert row.human_accuracy == filtered.human_accuracy == 1
    assert not facts(found, NoteKind.CALLERS_SPLIT)
    again = run_experiment(home, test_set="split", **TREE)
    assert (again.work["cells_reused"], again.results["n"][0]) == (1, 8)


def test_a_column_gives_the_folds_and_blanks_are_counted(home):
    found = run_experiment(home, fold_column="fold", **TREE)
    with home.reading() as connection:
        folds = cell_predictions(connection, int(found.results["cell"][0]))["fold"]
    assert folds.tolist() == (np.arange(1, 24) // 8).tolist()
    assert facts(found, NoteKind.CALLS_WITHOUT_FOLD) == [{"column": "fold", "calls": 1}]


def test_folds_that_split_a_caller_say_so(home):
    found = run_experiment(home, fold_column="mixed", **TREE)
    assert facts(found, NoteKind.CALLERS_SPLIT) == [{"column": "mixed", "callers": 4}]
    assert found.results["group_by"][0] == "call"


def test_a_filtered_run_learns_from_those_calls_alone(home):
    row = run_experiment(home, filters=Filters(tasks=("b",)), **TREE).results.iloc[0]
    assert (row.n, row.accuracy) == (8, 1)


def test_the_command_takes_the_same_settings(home, cli):
    flags = ("--features", "attributes", "--learner", "tree", "--workers", 1, "--json")
    run = json.loads(cli("run", "--task", "a", "--fold-column", "fold", *flags).stdout)
    assert (run["spec"]["task"], run["results"][0]["n"]) == (["a"], 15)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fold_column": "part"}, "no column 'part'. The study has: .*fold"),
        ({"test_set": "split=dev"}, "holds no call. The values of split are: test, train"),
        ({"fold_column": "task", "filters": Filters(tasks="a")}, "task has 1"),
        ({"fold_column": "fold", "test_set": "split"}, "not both"),
        ({"filters": Filters(tasks="c")}, "'c'"),
    ],
)
def test_a_wrong_column_or_value_is_named(home, settings, message):
    with pytest.raises(CallgaugeError, match=message):
        run_experiment(home, **settings, **TREE)
