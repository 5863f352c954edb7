from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from callgauge.collect.crowd_queue import spread_sample
from callgauge.collect.progress import collection_status
from callgauge.db.schema import now
from callgauge.db.tables.collecting import sessions
from callgauge.ratings.exclusions import exclude_rater
from crowd import Client, Refused, given_ratings, start_collection
from study_folders import rating


def counted(home):
    return Counter(call for _, call, _, _, excluded in given_ratings(home) if not excluded)


def abandon(home, worker):
    with home.writing() as connection:
        connection.execute(sessions.update().filter_by(rater=worker).values(held_until=now() - timedelta(1)))


def test_every_call_has_the_same_chance_and_each_version_and_task_its_share():
    calls = pd.DataFrame({"version": ["a"] * 15 + ["b"] * 5, "task": ["x", "y"] * 10})
    random = np.random.default_rng(0)
    samples = [spread_sample(calls, 4, random) for _ in range(1000)]
    assert {tuple(calls.loc[sample, "version"]) for sample in samples} == {("a", "a", "a", "b")}
    # 4 of 20, within four standard errors.
    assert np.bincount(np.concatenate(samples)) / 1000 == pytest.approx([0.2] * 20, abs=0.051)


def test_many_workers_at_once_lose_nothing_and_stop_at_the_target(home, site, tmp_path):
    path = start_collection(home, tmp_path, "ratings_per_call = 3\ncalls_per_session = 4", count=16)

    def work(number):
        client, confirmed = Client(site, path, worker=f"w{number}"), []
        try:
            client.start()
        except Refused as refusal:
            assert "No calls are left" in str(refusal)
        while client.state["screen"] == "rate":
            call = f"secret{int(client.state['item']['transcript'].split()[1]):03}"
            confirmed.append((f"w{number}", call, "quality", client.rate()["quality"], None))
            client.move()
        return confirmed

    with ThreadPoolExecutor(16) as pool:
        done = list(filter(None, pool.map(work, range(16))))
    assert sorted(given_ratings(home)) == sorted(answer for session in done for answer in session)
    assert counted(home) == {f"secret{number:03}": 3 for number in range(16)}
    # A call's number modulo 4 is its version and task.
    assert [sorted(int(call[-3:]) % 4 for _, call, *_ in session) for session in done] == [[0, 1, 2, 3]] * 12
    status = collection_status(home).iloc[0]
    assert status[["calls_done", "ratings", "ratings_wanted", "sessions_finished"]].tolist() == [
        16,
        48,
        48,
        12,
    ]


def test_abandoned_calls_are_released_and_those_who_return_go_at_most_one_over(home, site, tmp_path):
    path = start_collection(home, tmp_path, "ratings_per_call = 1", count=2)
    idlers = []
    for name in ("a", "b", "c"):
        idlers.append(Client(site, path, worker=name).start())
        with pytest.raises(Refused, match="No calls are left"):
            Client(site, path, worker="late").start()
        idlers[-1].rate()
        idlers[-1].move()
        abandon(home, name)
    assert not counted(home)
    Client(site, path, worker="d").start().finish()
    assert [idler.finish().state["screen"] for idler in idlers] == ["finished"] * 3
    assert counted(home) == {"secret000": 2, "secret001": 2}
    assert Counter(row[4] for row in given_ratings(home)) == {None: 4, "over the target": 4}


def test_a_sample_stays_its_size_and_an_excluded_raters_calls_are_rated_again(
    sqlite_home, sqlite_site, tmp_path
):
    keys = 'calls = 6\nratings_per_call = 2\ncalls_per_session = 4\nversions = "newbuild"'
    path = start_collection(sqlite_home, tmp_path, keys, count=40)
    for number in range(3):
        Client(sqlite_site, path, worker=f"w{number}").start().finish()
    sample = counted(sqlite_home)
    assert list(sample.values()) == [2] * 6
    assert all(int(call[-3:]) % 2 for call in sample)
    with pytest.raises(Refused, match="No calls are left"):
        Client(sqlite_site, path, worker="w3").start()
    exclude_rater(sqlite_home, "w0", "careless")
    Client(sqlite_site, path, worker="w3").start().finish()
    assert Counter(row[1] for row in given_ratings(sqlite_home) if row[0] != "w0") == sample


def test_nobody_gets_their_own_call_or_one_that_they_rated(sqlite_home, sqlite_site, tmp_path):
    earlier = [rating("secret001", "Ann", 3, role="caller"), rating("secret002", "Ann", 3, role="crowd")]
    keys = "calls_per_session = 1\nsessions_per_worker = 5"
    path = start_collection(sqlite_home, tmp_path, keys, count=4, ratings=earlier)
    for worker, expected in (("Ann", [0, 3]), ("CALLER0", [1, 2, 3])):
        client = Client(sqlite_site, path, worker=worker)
        for _ in expected:
            client.start().finish()
        with pytest.raises(Refused, match="No calls are left"):
            client.start()
        assert sorted(int(row[1][-3:]) for row in given_ratings(sqlite_home) if row[0] == worker) == expected
