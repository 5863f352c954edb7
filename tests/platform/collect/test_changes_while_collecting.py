"""The study is ingested again while its links are open, or knew the worker before."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from callgauge import forget_person, rater_quality, remove_batch, undo_ingest
from callgauge.collect.approvals import approval_list, write_approval_lists
from callgauge.collect.collections import open_collection
from callgauge.collect.experts import invite_expert
from callgauge.collect.progress import collection_status
from callgauge.ingest import ingest_study
from crowd import Client, Refused, call_rows, given_ratings, start_collection
from stored_study import everything, stored
from study_folders import QUALITY, rating, write_study

SURVEY = 'role = "caller"\ncomment = "Why?"'
NAMESAKES = [
    {"call_id": "d1", "caller_id": caller, "system_version": version}
    for caller, version in (("Ann Lee", "v1"), ("bob", "v2"))
]


def test_a_label_that_is_gone_is_refused_and_not_stored_as_its_successor(sqlite_home, sqlite_site, tmp_path):
    path = start_collection(sqlite_home, tmp_path, rubrics={"quality": {"labels": ["A", "B", "C"]}})
    worker = Client(sqlite_site, path, worker="w").start()
    start_collection(sqlite_home, tmp_path, rubrics={"quality": {"labels": ["B", "C"]}})
    with pytest.raises(Refused, match="questions have changed"):
        worker.answer(0, word="A")
    worker.answer(2, word="C")
    assert stored(sqlite_home, "ratings", "value") == ["C"]


def test_a_deleted_rubric_is_asked_no_more_and_keeps_its_answers(sqlite_home, sqlite_site, tmp_path):
    home, keys = sqlite_home, "calls_per_session = 1"
    path = start_collection(home, tmp_path, keys, rubrics=QUALITY | {"speed": {"scale": [1, 5]}})
    Client(sqlite_site, path, worker="first").start().finish()
    start_collection(home, tmp_path, keys)
    for client in (
        Client(sqlite_site, path, worker="second").start(),
        Client(sqlite_site, invite_expert(home, "Ann"), level="call").open(),
    ):
        assert [question["name"] for question in client.state["questions"]] == ["quality"]
    assert [row[2] for row in given_ratings(home)] == ["quality", "speed"]


def test_an_answer_that_fell_off_its_scale_does_not_count_at_the_finish(sqlite_home, sqlite_site, tmp_path):
    home, keys = sqlite_home, "calls_per_session = 1"
    path = start_collection(home, tmp_path, keys, rubrics=QUALITY | {"speed": {"scale": [1, 5]}})
    worker = Client(sqlite_site, path, worker="w").start()
    worker.rate(choose=lambda item: 5)
    start_collection(
        home, tmp_path, f'{keys}\nrubrics = "quality"', rubrics=QUALITY | {"speed": {"scale": [1, 3]}}
    )
    worker.move()
    assert [row[3:] for row in given_ratings(home)] == [(5, None), (None, "off the scale")]


def test_a_worker_of_an_earlier_batch_is_one_rater_and_gets_no_call_twice(home, site, tmp_path):
    earlier = [rating(f"secret00{n}", "AB 12", 3, role="crowd") for n in range(3)]
    path = start_collection(home, tmp_path, count=4, ratings=earlier)
    Client(site, path, worker="ab12").start().finish()
    assert [row[:2] for row in given_ratings(home)] == [("AB 12", "secret003")]
    assert rater_quality(home)["rater"].tolist() == ["AB 12"]
    with pytest.raises(Refused, match="already taken part"):
        Client(site, path, worker="Ab12").start()
    write_approval_lists(home, tmp_path / "lists")
    assert (tmp_path / "lists" / "approve.txt").read_text() == "AB12\n"


def test_calls_that_turn_out_to_be_the_workers_own_leave_their_session(sqlite_home, sqlite_site, tmp_path):
    worker = Client(sqlite_site, start_collection(sqlite_home, tmp_path, count=4), worker="w77").start()
    worker.rate()
    rows = call_rows(tmp_path, 4)
    other = next(row for row in rows if row["transcript"] != worker.state["item"]["transcript"])
    mine = [row if row is other else row | {"caller_id": "W77"} for row in rows]
    start_collection(sqlite_home, tmp_path, calls=mine)
    worker.move().finish()
    assert [row[4] for row in given_ratings(sqlite_home)] == ["own call", None]
    assert given_ratings(sqlite_home)[1][1] == other["call_id"]


def test_whoever_opened_a_calls_survey_is_not_given_that_call(sqlite_home, sqlite_site, tmp_path):
    path = start_collection(sqlite_home, tmp_path, f"[collections.survey]\n{SURVEY}", count=2)
    survey = open_collection(sqlite_home, "survey").partition("?")[0]
    Client(sqlite_site, survey, call="secret000", worker="W77").start()
    Client(sqlite_site, path, worker="w77").start().finish()
    assert [row[1] for row in given_ratings(sqlite_home)] == ["secret001"]


def test_the_status_counts_only_the_calls_that_are_still_wanted(sqlite_home, sqlite_site, tmp_path):
    path = start_collection(sqlite_home, tmp_path, "ratings_per_call = 1")
    Client(sqlite_site, path, worker="w").start().finish()
    start_collection(sqlite_home, tmp_path, 'ratings_per_call = 1\ntasks = "taxi"')
    assert collection_status(sqlite_home).loc[0, ["calls", "calls_done", "ratings"]].tolist() == [4, 4, 4]


@pytest.mark.parametrize("survey_first", [True, False])
def test_a_survey_of_an_id_under_two_versions_is_of_the_callers_own_call(home, site, tmp_path, survey_first):
    path = start_collection(
        home, tmp_path, SURVEY, calls=call_rows(tmp_path, 1) + NAMESAKES * (not survey_first)
    )
    caller = Client(site, path, call="d1", worker="Ann Lee").start()
    caller.save("comment", text="Slow.")
    caller.finish(choose=lambda item: 2)
    start_collection(home, tmp_path, SURVEY, calls=call_rows(tmp_path, 1) + NAMESAKES)
    with pytest.raises(Refused, match="already been answered"):
        Client(site, path, call="d1", worker="annlee").start()
    Client(site, path, call="d1", worker="bob").start().finish(choose=lambda item: 5)
    expected = [("Ann Lee", "v1/d1", "quality", 2, None), ("bob", "v2/d1", "quality", 5, None)]
    assert given_ratings(home) == expected
    assert sorted(stored(home, "calls", "name")) == ["secret000", "v1/d1", "v2/d1"]
    assert stored(home, "comments", "text") == ["Slow."]
    if survey_first:
        undo_ingest(home)
        assert given_ratings(home) == expected
    forget_person(home, "annlee")
    assert "Ann Lee" not in str(everything(home))


def test_a_survey_of_an_unknown_call_is_named_and_leaves_no_call_when_removed(home, site, tmp_path):
    path = start_collection(home, tmp_path, SURVEY, count=1)
    for call in ("mistyped", "secret000"):
        Client(site, path, call=call, worker="+49 171 555").start().finish()
    Client(site, path, call="unanswered").start()
    folder = write_study(
        tmp_path, name="pilot", toml=f"[collections.main]\n{SURVEY}", calls=call_rows(tmp_path, 2)
    )
    assert "no file names yet: mistyped." in str(ingest_study(home, folder))
    assert remove_batch(home, "collection-main").calls == 2
    assert stored(home, "calls", "name") == ["secret000", "secret001"]


def test_a_call_that_an_ingest_withdraws_is_not_rated_blank(sqlite_home, sqlite_site, tmp_path):
    home, path = sqlite_home, start_collection(sqlite_home, tmp_path, count=3)
    # These ratings keep the calls' rows when the files no longer name them.
    Client(sqlite_site, path, worker="first").start().finish()
    worker = Client(sqlite_site, path, worker="second").start()
    shown = worker.state["item"]["transcript"]
    kept = next(row for row in call_rows(tmp_path, 3) if row["transcript"] != shown)
    start_collection(home, tmp_path, calls=[kept])
    assert worker.open().state["item"] is None
    assert worker.move().finish().state["screen"] == "finished"
    assert [row[1] for row in given_ratings(home) if row[0] == "second"] == [kept["call_id"]]
    undo_ingest(home)
    assert collection_status(home).at[0, "ratings"] == 4


def with_caller(tmp_path, caller):
    return [call_rows(tmp_path, 1)[0] | {"caller_id": caller}]


@pytest.mark.parametrize("wrong_id", [{"worker": "bob"}, {}])
def test_a_survey_under_a_wrong_id_gives_way_to_the_callers_own(home, site, tmp_path, wrong_id):
    path = start_collection(home, tmp_path, SURVEY, calls=with_caller(tmp_path, "Ann"))
    Client(site, path, call="secret000", **wrong_id).start().finish(choose=lambda item: 1)
    Client(site, path, call="secret000", worker="still typing").start()
    Client(site, path, call="secret000", worker="ann").start().finish(choose=lambda item: 5)
    assert sorted(row[3:] for row in given_ratings(home)) == [(1, "not the caller"), (5, None)]
    assert collection_status(home).at[0, "ratings"] == 1
    assert approval_list(home).set_index("worker")["decision"].eq("approve").sum() == 1
    for late in ("ann", "cat"):
        with pytest.raises(Refused, match="already been answered"):
            Client(site, path, call="secret000", worker=late).start()


def test_which_of_two_surveys_counts_follows_the_files(home, site, tmp_path):
    path = start_collection(home, tmp_path, SURVEY, calls=call_rows(tmp_path, 2)[1:])
    for worker in ("bob", "ann"):
        Client(site, path, call="secret000", worker=worker).start().finish()

    def counting():
        return sorted(row[0] for row in given_ratings(home) if not row[4])

    assert counting() == ["ann", "bob"]
    for caller in ("bob", "ann"):
        start_collection(home, tmp_path, SURVEY, calls=with_caller(tmp_path, caller))
        assert counting() == [caller]
    undo_ingest(home)
    assert counting() == ["bob"]
    forget_person(home, "ann")
    assert counting() == ["bob"]


def test_two_open_collections_never_give_a_worker_the_same_call(home, site, tmp_path):
    keys = "calls_per_session = 3"
    first = start_collection(home, tmp_path, f"{keys}\n[collections.other]\n{keys}", count=4)
    second = open_collection(home, "other").partition("?")[0]
    clients = [Client(site, first, worker="W1"), Client(site, second, worker="w1")]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(Client.start, clients))
    for client in clients:
        client.finish()
    assert sorted(row[1] for row in given_ratings(home)) == [f"secret00{number}" for number in range(4)]
