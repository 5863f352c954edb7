from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from callgauge.calls.detail import call_ratings
from callgauge.collect.saving import Question, expert_named, own_answers, save_answer
from callgauge.ingest import ingest_study
from callgauge.ratings.distributions import rating_distributions
from callgauge.runs.execution import run_experiment
from callgauge.runs.records import list_runs
from callgauge.study.calls import find_call
from callgauge_workers.errors import CallgaugeError
from study_folders import rating, turn, write_rated_calls, write_study


@pytest.fixture
def folder(tmp_path):
    return write_study(
        tmp_path / "pilot", ratings=[rating("c1", "Eve", 2)], turns=[turn("c1", "caller", 1, 2.5)]
    )


@pytest.fixture
def question(home, folder):
    ingest_study(home, folder)
    return Question("pilot", "Ann", find_call(home, "c1").id, "quality")


def given(home):
    return sorted(
        call_ratings(home, find_call(home, "c1"))[["rater", "value"]].itertuples(index=False, name=None)
    )


def test_an_answer_is_given_replaced_and_withdrawn(home, question):
    save_answer(home, question, 5)
    assert rating_distributions(home).iloc[0]["counts"] == {"2": 1, "5": 1}
    save_answer(home, question, 4)
    assert given(home) == [("Ann", "4"), ("Eve", "2")]
    save_answer(home, question, None)
    assert given(home) == [("Eve", "2")]


def test_a_rater_gets_back_only_their_own_answers_for_call_and_turn(home, question):
    of_turn = replace(question, turn=("caller", 1.0, 2.5))
    save_answer(home, question, 5)
    save_answer(home, of_turn, 1)
    assert own_answers(home, "Ann", question.call_id) == {question: 5, of_turn: 1}


def test_an_ingest_leaves_what_was_answered_here(home, folder, question):
    save_answer(home, question, 5)
    save_answer(home, replace(question, rater="Eve"), 3)
    ingest_study(home, folder)
    assert given(home) == [("Ann", "5"), ("Eve", "3")]


def test_one_rater_in_several_tabs_gives_one_rating(home, question):
    with ThreadPoolExecutor(4) as tabs:
        list(tabs.map(lambda code: save_answer(home, question, code), [1, 2, 3, 4]))
    assert [rater for rater, _ in given(home)] == ["Ann", "Eve"]


def test_answers_off_the_scale_or_for_a_removed_call_are_refused(home, question):
    with pytest.raises(CallgaugeError, match="not an answer to quality"):
        save_answer(home, question, 6)
    with pytest.raises(CallgaugeError, match="removed"):
        save_answer(home, replace(question, call_id=999), 1)


def test_a_name_takes_the_spelling_that_the_study_has(home, question):
    assert expert_named(home, "  eve ") == "Eve"
    assert expert_named(home, "Ann   Lee") == "Ann Lee"
    with pytest.raises(CallgaugeError, match="printable"):
        expert_named(home, " ")


def test_only_a_replaced_answer_makes_a_run_stale(sqlite_home, tmp_path):
    ingest_study(sqlite_home, write_rated_calls(tmp_path / "pilot", callers=4))
    run = run_experiment(sqlite_home, role="expert", features="emobase", learner="knn", folds=2).run
    question = Question("pilot", "e1", find_call(sqlite_home, "c000").id, "quality")
    assert save_answer(sqlite_home, question, 1) == []
    assert save_answer(sqlite_home, replace(question, rater="Ann"), 2) == []
    assert save_answer(sqlite_home, question, 2) == [run]
    assert list_runs(sqlite_home)["stale"].notna().all()
