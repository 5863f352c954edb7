import csv
import io
import json

import pytest

from callgauge import Home, export_study, forget_person, rater_quality, rating_distributions, remove_batch
from callgauge.collect.collections import open_collection
from callgauge.collect.experts import invite_expert
from callgauge.ingest import ingest_study
from callgauge.study.calls import find_call
from callgauge.study.studies import ROLES, find_study
from callgauge_workers.errors import CallgaugeError
from crowd import Client, Refused, call_rows, given_ratings, start_collection
from stored_study import everything, stored
from study_folders import rating, write_study

CHECKED = """calls_per_session = 2
comment = "Anything else?"
gold = [{call = "secret000", expected = 5, tolerance = 1}]
traps = [{call = "secret001", expected = 2}]
"""


def attentive(item):
    return {"Dialog 0": 4, "Dialog 1": 2}.get(item["transcript"], 3)


def test_sessions_are_assignments_with_checks_flags_lists_and_an_export(
    cli, sqlite_home, sqlite_site, tmp_path
):
    home, path = sqlite_home, start_collection(sqlite_home, tmp_path / "pilot", CHECKED)
    good, careless, busy = (
        Client(sqlite_site, path, worker=name).start() for name in ("good", "bad", "busy")
    )
    with home.reading() as connection:
        before = find_study(connection)
    good.save("comment", text="=SUM(1) it kept repeating")
    busy.rate()
    with home.reading() as connection:
        assert find_study(connection).revision == before.revision, "Unfinished work must leave caches alone."
    good.finish(choose=attentive)
    careless.finish(choose=lambda item: 1)
    with home.reading() as connection:
        assert find_study(connection).base_revision == before.base_revision
    assert rating_distributions(home).iloc[0]["counts"] == {"1": 2, "3": 2}
    quality = rater_quality(home).set_index("rater")
    assert quality.loc[["good", "bad"], ["checks", "checks_failed"]].to_numpy().tolist() == [[2, 0], [2, 2]]

    assert "To approve: 1" in cli("collect", "--lists", tmp_path / "lists").stdout
    assert [(tmp_path / "lists" / name).read_text() for name in ("approve.txt", "review.txt")] == [
        "good\n",
        "bad\n",
    ]
    cli("collect", "--close")
    listed = json.loads(cli("collect", "--lists", tmp_path / "lists", "--json").stdout)
    assert {row["worker"]: row["reasons"] for row in listed} == {
        "good": [],
        "bad": ["failed_checks"],
        "busy": ["unfinished"],
    }

    given = given_ratings(home)
    start_collection(home, tmp_path / "pilot", CHECKED, count=9)
    assert given_ratings(home) == given
    export_study(home, tmp_path / "out")
    rows = csv.DictReader(io.StringIO((tmp_path / "out" / "assignments.csv").read_text("utf-8-sig")))
    assert [(row["batch"], row["status"]) for row in rows] == [
        ("collection-main", status) for status in ("submitted", "submitted", "unfinished")
    ]
    exported = (tmp_path / "out" / "sessions.csv").read_text()
    assert (exported.count(",main,"), exported.count(",check")) == (12, 6)
    assert good.state["session"] not in exported
    remove_batch(home, "collection-main")
    assert (
        given_ratings(home) == stored(home, "rating_sessions", "id") == stored(home, "comments", "id") == []
    )


def test_a_forgotten_worker_leaves_nothing_and_cannot_come_back(home, site, tmp_path):
    path = start_collection(home, tmp_path, CHECKED)
    for name in ("A1B2C3D4E5", "other"):
        client = Client(site, path, worker=name).start()
        client.save("comment", text=f"from {name}")
        client.finish()
    forget_person(home, "a1b2c3d4e5")
    assert "A1B2C3D4E5" not in str(everything(home))
    assert stored(home, "comments", "text") == ["from other"]
    with pytest.raises(Refused, match="403"):
        Client(site, path, worker="A1B2C3D4E5").start()


def test_a_callers_survey_is_stored_before_its_call_is_ingested(home, site, tmp_path):
    path = start_collection(home, tmp_path, 'role = "caller"', count=1, seconds=0.1)
    early = Client(site, path, call="secret001", worker="ann").start().finish(choose=lambda item: 2)
    assert early.state["screen"] == "finished"
    known = Client(site, path, call="secret000").start()
    assert known.state["item"]["media"] == []
    with pytest.raises(Refused, match="404"):
        known.recording()
    for query, refusal in (
        ({"call": "secret001", "worker": "Ann"}, "already been answered"),
        ({}, "which call"),
    ):
        with pytest.raises(Refused, match=refusal):
            Client(site, path, **query).start()
    start_collection(home, tmp_path, 'role = "caller"', count=2, seconds=0.1)
    assert find_call(home, "secret001").recordings
    assert given_ratings(home) == [("ann", "secret001", "quality", 2, None)]
    assert stored(home, "ratings", "role") == ["caller"]


def test_the_sound_check_takes_the_number_of_beeps_that_can_be_heard(sqlite_home, sqlite_site, tmp_path):
    ann = Client(sqlite_site, start_collection(sqlite_home, tmp_path, seconds=0.1), worker="ann").start()
    with pytest.raises(Refused):
        ann.recording(position=1)
    for _ in range(2):
        assert ann.act("heard", attempt=0, beeps=1).state["attempt"] == 1
    assert ann.count_beeps().state["screen"] == "rate"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("rating_per_call = 3", "Did you mean ratings_per_call"),
        ('rubrics = ["speed"]', "collections.main names the unknown rubric 'speed'"),
        ('gold = [{call = "secret000", expected = 9}]', "expects '9', which is no answer to quality"),
        ('gold = [{call = "nowhere", expected = 1}]', "has no call 'nowhere'"),
        ('tasks = ["piza"]', "They have: pizza, taxi"),
        ('level = "turn"', "there is no call to rate"),
        ('role = "caller"\nlevel = "turn"', "takes no level"),
        ('return_link = "javascript:alert(1)"', "must start with https://"),
    ],
)
def test_a_faulty_collection_is_explained_before_any_worker_sees_it(sqlite_home, tmp_path, keys, message):
    with pytest.raises(CallgaugeError, match=message):
        start_collection(sqlite_home, tmp_path, keys)


def test_the_command_keeps_an_open_link_and_leaves_a_closed_collection_closed(cli, sqlite_home, tmp_path):
    toml = '[collections.main]\n[collections.survey]\nrole = "caller"'
    ingest_study(sqlite_home, write_study(tmp_path, toml=toml, calls=call_rows(tmp_path, 2)))

    def links(*words):
        printed = cli("collect", *words, "--no-serve", "--public-url", "https://calls.example/", "--json")
        return {row["name"]: row["link"] for row in json.loads(printed.stdout)}

    first = links()
    assert first["main"] == "https://calls.example" + open_collection(sqlite_home, "main")
    assert "PROLIFIC_PID={{%PROLIFIC_PID%}}" in first["main"]
    assert "Name a collection" in cli("collect", "--close").stderr
    cli("collect", "main", "--close")
    assert links() == {"survey": first["survey"]}
    assert "0 of 6" in cli("collect", "--status").stdout
    assert links("main")["main"] != first["main"]
    assert "will not listen" in cli("collect", "--host", "127.1").stderr


def test_figures_that_are_kept_while_people_rate_equal_those_read_afresh(sqlite_home, sqlite_site, tmp_path):
    earlier = [rating(f"secret00{n}", f"r{n % 3}", n % 5 + 1, role=role) for n in range(8) for role in ROLES]
    path = start_collection(sqlite_home, tmp_path, ratings=earlier)
    expert = Client(sqlite_site, invite_expert(sqlite_home, "Ann"), level="call").open()
    steps = [
        lambda: expert.answer(5),
        Client(sqlite_site, path, worker="w").start().finish,
        lambda: expert.answer(2),
        Client(sqlite_site, path, worker="r1").start().finish,
        lambda: expert.answer(None),
    ]
    for step in steps:
        before = rating_distributions(sqlite_home)
        step()
        fresh = Home(sqlite_home.path)
        assert not rating_distributions(sqlite_home).equals(before)
        for figures in (rating_distributions, rater_quality):
            assert figures(sqlite_home).equals(figures(fresh))
        fresh.engine.dispose()
