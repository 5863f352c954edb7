import pytest

from callgauge.calls.predicted import call_predictions, latest_runs
from callgauge.calls.search import Order, describe_calls, search_calls
from callgauge.ingest import ingest_study
from callgauge.results.reading import leading_cells
from callgauge.runs.execution import run_experiment
from callgauge.study.filters import Filters
from study_folders import QUALITY, rating, turn, write_rated_calls, write_study


@pytest.fixture
def study(home, tmp_path):
    calls = [
        {"call_id": "a", "task": "pizza", "started_at": "2025-03-01", "transcript": "100% sure"},
        {"call_id": "b", "task": "pizza", "started_at": "2025-03-03", "caller_id": "W77"},
        {"call_id": "c", "task": "bank", "started_at": "2025-03-02"},
        {"call_id": "d", "task": "bank"},
    ]
    ratings = [rating("a", "e1", 4), rating("a", "e2", 5), rating("b", "e1", 1), rating("c", "e1", 3)]
    ratings += [rating("c", "e1", 1, turn=1), rating("a", "w1", 1, role="caller"), rating("b", "e2", 9)]
    ratings += [rating(call, "e1", mood, rubric="mood") for call, mood in (("a", "calm"), ("c", "cross"))]
    turns = [turn("c", "caller", 0, 1, transcript="A large Pepperoni")]
    rubrics = QUALITY | {"mood": {"labels": ["calm", "cross"]}}
    ingest_study(
        home, write_study(tmp_path / "s", rubrics=rubrics, calls=calls, ratings=ratings, turns=turns)
    )
    return home


def listed(home, text="", **options):
    return describe_calls(home, search_calls(home, text, **options).calls)


def test_calls_sort_by_one_roles_counted_ratings_with_the_unrated_last(study):
    lowest = listed(study, rubric="quality", role="expert", order=Order("rated"))
    assert lowest["call"].tolist() == ["b", "c", "a", "d"]
    assert lowest["rated"].tolist()[:3] == [1, 3, 4.5]
    highest = listed(study, rubric="quality", role="expert", order=Order("rated", True))
    assert highest["call"].tolist() == ["a", "c", "b", "d"]
    assert search_calls(study, rubric="quality", role="expert").tally["rated"].tolist() == [1, 0, 1, 0, 1]


def test_calls_sort_by_a_label_or_by_date(study):
    cross = listed(study, rubric="mood", role="expert", order=Order("rated", True, label=1))
    assert cross["call"].tolist()[:2] == ["c", "a"]
    assert listed(study, order=Order("date", True))["call"].tolist() == ["b", "c", "a", "d"]


def test_a_tie_is_told_from_no_rating(study, tmp_path):
    rubrics, ratings = {"mood": {"labels": ["calm", "cross"]}}, [rating("a", "e2", "cross", rubric="mood")]
    ingest_study(study, write_study(tmp_path / "more", rubrics=rubrics, ratings=ratings))
    calls = listed(study, rubric="mood", role="expert")
    assert calls["tied"].tolist() == [True, False, False, False]
    assert calls["rated"].notna().tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("text", "found"), [("pepperoni", ["c"]), ("w77", ["b"]), ("%", ["a"]), ("_", []), ("' OR 1=1 --", [])]
)
def test_search_takes_its_text_literally(study, text, found):
    assert listed(study, text)["call"].tolist() == found


def test_filters_narrow_the_list(study):
    assert listed(study, filters=Filters(tasks=("bank",)))["call"].tolist() == ["c", "d"]


def test_calls_sort_by_a_runs_predictions(home, tmp_path):
    ingest_study(home, write_rated_calls(tmp_path / "pilot", callers=9))
    found = run_experiment(home, role="expert", features="emobase", learner=["svc", "tree"], folds=3)
    assert latest_runs(home) == {("quality", "expert"): found.run}
    [cell] = leading_cells(found)["cell"].tolist()
    calls = listed(home, rubric="quality", role="expert", cell=cell, order=Order("predicted"))
    stored = [call_predictions(home, call, [cell])["expected"].item() for call in calls["id"]]
    assert calls["predicted"].tolist() == pytest.approx(sorted(stored))
    assert calls["rated"].head(6).mean() < calls["rated"].tail(6).mean()
