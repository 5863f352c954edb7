from concurrent.futures import ThreadPoolExecutor

import pytest

from callgauge.collect.expert_queue import CALIBRATION_CALLS
from callgauge.collect.experts import invite_expert, register_expert, revoke_expert
from callgauge.ingest import ingest_study
from callgauge.ratings.distributions import rating_distributions
from callgauge.runs.execution import run_experiment
from callgauge.runs.records import list_runs
from callgauge_workers.errors import CallgaugeError
from crowd import Client, Refused, given_ratings
from stored_study import stored
from study_folders import rating, write_rated_calls, write_study


def load(home, folder, calls=12, **tables):
    rows = [
        {"call_id": f"c{n}", "caller_id": f"w{n}", "task": "abc"[n % 3], "transcript": f"c{n}"}
        for n in range(calls)
    ]
    ingest_study(home, write_study(folder, calls=[*rows, {"call_id": "empty"}], **tables))


def expert(home, site, name, **query):
    return Client(site, invite_expert(home, name), **{"level": "call"} | query).open()


def skip_through(client, most=100):
    names = []
    while client.state["item"] and len(names) < most:
        names.append(client.state["item"]["transcript"])
        client.move("skip")
    return names


def test_everyone_starts_with_the_same_calls_from_every_task_and_never_gets_their_own(home, site, tmp_path):
    load(home, tmp_path)
    ann, bob, caller = (skip_through(expert(home, site, name)) for name in ("Ann", "Bob", "W 1"))
    assert ann[:CALIBRATION_CALLS] == bob[:CALIBRATION_CALLS]
    assert {int(name[1:]) % 3 for name in ann[:CALIBRATION_CALLS]} == {0, 1, 2}
    assert ann != bob
    assert sorted(ann) == sorted(bob) == sorted([*caller, "c1"]) == sorted(f"c{n}" for n in range(12))


def test_the_calibration_set_outlives_new_calls_and_filters(sqlite_home, sqlite_site, tmp_path):
    load(sqlite_home, tmp_path)
    ann = expert(sqlite_home, sqlite_site, "Ann")
    for _ in range(CALIBRATION_CALLS):
        ann.rate()
        ann.move()
    shared = [call for _, call, *_ in given_ratings(sqlite_home)]
    load(sqlite_home, tmp_path, calls=80)
    bob = skip_through(expert(sqlite_home, sqlite_site, "Bob", task="a"), 9)
    assert bob[:CALIBRATION_CALLS] == shared
    assert {int(name[1:]) % 3 for name in bob[CALIBRATION_CALLS:]} == {0}


def test_then_come_calls_with_fewer_experts_and_those_they_dispute(sqlite_home, sqlite_site, tmp_path):
    load(sqlite_home, tmp_path, calls=CALIBRATION_CALLS + 4)
    agreed, disputed, once, unrated = skip_through(expert(sqlite_home, sqlite_site, "Ann"))[-4:]
    given = [rating(agreed, "e1", 3), rating(agreed, "e2", 3), rating(once, "e1", 3)]
    given += [rating(disputed, "e1", 1), rating(disputed, "e2", 5)]
    load(sqlite_home, tmp_path, calls=CALIBRATION_CALLS + 4, ratings=given)
    assert skip_through(expert(sqlite_home, sqlite_site, "Bob"))[-4:] == [unrated, once, disputed, agreed]


def test_an_answer_is_given_replaced_and_withdrawn_and_a_late_request_undoes_nothing(home, site, tmp_path):
    load(home, tmp_path, calls=1, ratings=[rating("c0", "Eve", 2)])
    ann = expert(home, site, "Ann")
    assert ann.state["saved"]["answers"] == {}
    for code, stamp, counts in ((5, 10, {"5": 1}), (4, 30, {"4": 1}), (1, 20, {"4": 1}), (None, 40, {})):
        ann.answer(code, stamp=stamp)
        assert rating_distributions(home).iloc[0]["counts"] == {"2": 1} | counts
    assert ann.answer(4, stamp=30)["answers"] == {}
    with pytest.raises(Refused, match="422"):
        ann.answer(6, stamp=50)


def test_one_expert_in_several_tabs_gives_one_rating_which_an_ingest_leaves(home, site, tmp_path):
    load(home, tmp_path, calls=1, ratings=[rating("c0", "Eve", 2)])
    tabs = [expert(home, site, "  eve ") for _ in range(4)]
    tabs[0].move(1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda tab, code: tab.act("state").answer(code, stamp=code), tabs, [1, 5, 3, 4]))
    load(home, tmp_path, calls=2, ratings=[rating("c0", "Eve", 2)])
    assert stored(home, "ratings", "rater code") == [("Eve", 5)]


def test_a_typed_name_must_be_new_and_a_link_can_be_ended(home, site, tmp_path):
    load(home, tmp_path, ratings=[rating("c0", "Eve", 2)])
    register_expert(home, "Ann   Lee", "pilot")
    for taken in ("EVE", "ann lee"):
        with pytest.raises(CallgaugeError, match="already has this name"):
            register_expert(home, taken, "pilot")
    ann, bob = expert(home, site, "Ann Lee"), expert(home, site, "Bob")
    with pytest.raises(Refused, match="403"):
        bob.post(f"/{ann.state['session']}/state")
    revoke_expert(home, "Ann Lee")
    with pytest.raises(Refused, match="404"):
        ann.answer(3)


def test_only_a_replaced_answer_makes_a_run_stale(sqlite_home, sqlite_site, tmp_path):
    ingest_study(sqlite_home, write_rated_calls(tmp_path / "pilot", callers=4))
    run_experiment(sqlite_home, role="expert", features="emobase", learner="knn", folds=2)
    ann = expert(sqlite_home, sqlite_site, "Ann")
    ann.answer(1)
    assert list_runs(sqlite_home)["stale"].isna().all()
    ann.answer(2)
    assert list_runs(sqlite_home)["stale"].notna().all()
