import json
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from callgauge.db.schema import now
from callgauge.db.tables.runs import runs
from callgauge.home import Home
from callgauge.ingest import ingest_study
from callgauge.privacy import wiping
from callgauge.privacy.forgetting import forget_person
from callgauge.ratings.exclusions import exclude_rater
from callgauge.results.reading import run_results
from callgauge.runs.execution import run_experiment
from callgauge.runs.records import create_run
from callgauge.runs.spec import make_spec
from callgauge_workers.errors import CallgaugeError, Unavailable
from crowd_study import PERSON, all_rows, hashes_of, record_model, stored_hashes, write_crowd_study
from study_folders import assignment, rating, write_study, write_wav

RUN = {"features": "emobase2010", "learner": "knn", "level": "call", "role": "expert", "folds": 2}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_crowd_study(tmp_path_factory.mktemp("study"))


def files_holding(home, text):
    # By another process, since closing a second handle on a database here would drop SQLite's locks.
    found = subprocess.run(["grep", "-rliF", text, home.path], capture_output=True, text=True)
    return found.stdout.split()


def back_up(home, name):
    (home.path / "backups").mkdir(exist_ok=True)
    with (
        closing(sqlite3.connect(home.path / "callgauge.db")) as database,
        closing(sqlite3.connect(home.path / "backups" / name)) as copy,
    ):
        database.backup(copy)
    return home.path / "backups" / name


def test_all_that_is_a_persons_goes_and_an_ingest_does_not_bring_it_back(home, folder):
    ingest_study(home, folder)
    run = run_experiment(home, **RUN).run
    exclude_rater(home, PERSON, "too fast")
    exclude_rater(home, "e1", f"a friend of {PERSON}")
    others = hashes_of(folder.glob("audio/*")) - hashes_of(folder.glob(f"audio/*{PERSON.lower()}*"))

    erasure = forget_person(home, f" {PERSON.lower()} ")

    assert (erasure.studies, erasure.calls, erasure.recordings, erasure.ratings) == (["pilot"], 3, 3, 3)
    assert (erasure.assignments, erasure.mentions, erasure.stale_runs) == (3, 4, [run])
    rows = all_rows(home)
    assert PERSON.lower() not in repr(rows).lower()
    assert [len(rows[name]) for name in ("calls", "turns", "ratings", "predictions")] == [9, 9, 18, 9]
    assert stored_hashes(home) == stored_hashes(home, "features") == others
    assert run_results(home).results["n"][0] == 9

    ingest_study(home, folder)
    again = all_rows(home)
    for name in ("calls", "turns", "ratings", "assignments", "recordings"):
        assert again[name] == rows[name]
    assert stored_hashes(home) == others
    assert files_holding(home, PERSON) == []


def test_no_file_of_the_home_holds_them_though_others_have_it_open(sqlite_home, folder):
    home = sqlite_home
    ingest_study(home, folder)
    backup = back_up(home, "schema-0001.db")
    (home.path / "backups/damaged.db").write_text(f"not a database, {PERSON}" * 99)
    shutil.copytree(folder, home.path / "uploads/one")
    shutil.copytree(folder / "audio", home.path / "cache/previews")
    shutil.copytree(folder / "audio", home.path / "store/scratch/run")
    theirs = list(folder.glob(f"audio/*{PERSON.lower()}*"))
    shutil.copy(theirs[0], home.path / f"store/recordings/{hashes_of(theirs[:1]).pop()}.0a.partial")
    shutil.copy(theirs[1], home.path / "store/recordings" / ("0" * 64))
    dashboard = Home(home.path)
    assert len(all_rows(dashboard)["calls"]) == 12
    assert any(name.endswith("-wal") for name in files_holding(home, PERSON))

    erasure = forget_person(home, PERSON)

    assert [path.name for path in erasure.deleted_backups] == ["damaged.db"]
    assert files_holding(home, PERSON) == []
    assert len(all_rows(dashboard)["calls"]) == 9
    dashboard.engine.dispose()
    home.engine.dispose()
    assert not hashes_of(theirs) & hashes_of(path for path in home.path.rglob("*") if path.is_file())
    restored = Home(home.path / "restored", database_url=f"sqlite:///{backup}")
    ingest_study(restored, folder)
    assert len(all_rows(restored)["calls"]) == 9
    restored.engine.dispose()


def test_a_busy_database_is_reported_and_a_second_try_finishes(sqlite_home, folder, monkeypatch):
    monkeypatch.setattr(wiping, "_WAIT_SECONDS", 0.05)
    ingest_study(sqlite_home, folder)
    with sqlite_home.reading() as reader:
        reader.execute(runs.select())
        with pytest.raises(Unavailable, match="run `forget` again"):
            forget_person(sqlite_home, PERSON)
    assert files_holding(sqlite_home, PERSON)
    forget_person(sqlite_home, PERSON)
    assert files_holding(sqlite_home, PERSON) == []


def test_an_experts_ratings_go_with_their_frozen_copies_and_the_calls_stay(home, folder):
    ingest_study(home, folder)
    run_experiment(home, **RUN)
    assert forget_person(home, "e1").ratings == 12
    rows = all_rows(home)
    assert [len(rows[name]) for name in ("calls", "ratings", "examples", "predictions")] == [12, 12, 0, 0]
    found = run_results(home)
    assert found.stale and found.results.empty


def test_models_that_learned_from_their_calls_or_ratings_are_listed(home, folder):
    ingest_study(home, folder)
    record_model(home, "their-call.model", "caller", [0, 5])
    record_model(home, "by-experts.model", "expert", [5, 6])
    record_model(home, "untouched.model", "caller", [5, 6])
    assert forget_person(home, PERSON).models_to_retrain == ["their-call.model"]
    assert len(all_rows(home)["estimates"]) == 3 * 9
    assert forget_person(home, "e1").models_to_retrain == ["by-experts.model", "their-call.model"]


def test_a_recording_handed_in_twice_goes_and_the_other_call_stays(sqlite_home, tmp_path):
    calls = [{"call_id": f"c{n}", "caller_id": f"w{n}", "recording": f"{n}.wav"} for n in (1, 2)]
    for call in calls:
        write_wav(tmp_path / "study" / call["recording"])
    ingest_study(sqlite_home, write_study(tmp_path / "study", calls=calls))
    assert forget_person(sqlite_home, "w1").others_calls_losing_a_recording == 1
    ingest_study(sqlite_home, tmp_path / "study")
    assert [(call.name, call.recording_id) for call in all_rows(sqlite_home)["calls"]] == [("c2", None)]
    assert not stored_hashes(sqlite_home)


def test_a_call_with_no_caller_is_theirs_if_named_after_them_or_rated_as_theirs(sqlite_home, tmp_path):
    given = [rating("c1", "W0044", 3, role="caller"), rating("W0044_2", "e1", 3), rating("c3", "W0044", 3)]
    ingest_study(sqlite_home, write_study(tmp_path / "study", ratings=given))
    forget_person(sqlite_home, "W0044")
    ingest_study(sqlite_home, tmp_path / "study")
    assert [call.name for call in all_rows(sqlite_home)["calls"]] == ["c3"]


def test_forgetting_in_one_study_spares_a_namesake_in_another(home, tmp_path):
    calls = [{"call_id": "c1", "transcript": "hello rater-3"}]
    given = [rating("c1", "rater-3", 4)]
    folders = [write_study(tmp_path / name, name=name, calls=calls, ratings=given) for name in "ab"]
    for each in folders:
        ingest_study(home, each)
    assert forget_person(home, "rater-3", study="a").mentions == 1
    for each in folders:
        ingest_study(home, each)
    rows = all_rows(home)
    assert ["rater-3" in call.transcript for call in rows["calls"]] == [False, True]
    assert [each.call_id for each in rows["ratings"]] == [rows["calls"][1].id]


@pytest.mark.parametrize("person", ["expert", "approved", "good", "3"])
def test_an_id_that_is_also_an_ordinary_value_damages_nothing_else(sqlite_home, tmp_path, person):
    study = write_study(
        tmp_path / "study",
        rubrics={"quality": {"labels": ["good", "3"]}},
        calls=[{"call_id": "c1", "transcript": "3 pizzas"}],
        ratings=[rating("c1", "e1", "good"), rating("c1", person, "good")],
        batch=[assignment("A1", "w1", "c1", "3")],
    )
    ingest_study(sqlite_home, study)
    before = all_rows(sqlite_home)
    forget_person(sqlite_home, person)
    after = all_rows(sqlite_home)
    assert after["ratings"] == [each for each in before["ratings"] if each.rater != person]
    assert (after["calls"], after["assignments"]) == (before["calls"], before["assignments"])


def test_nothing_is_forgotten_while_a_run_is_under_way(sqlite_home, folder):
    ingest_study(sqlite_home, folder)
    create_run(sqlite_home, make_spec(RUN))
    with sqlite_home.writing() as connection:
        connection.execute(
            runs.update().values(status="running", lease_holder="far 1 a", lease_renewed_at=now())
        )
    with pytest.raises(CallgaugeError, match="Run 1 is under way"):
        forget_person(sqlite_home, PERSON)


def test_the_command_asks_first_and_lists_files_that_are_not_its_own(cli, sqlite_home, folder):
    ingest_study(sqlite_home, folder)
    before = all_rows(sqlite_home)
    declined = cli("forget", PERSON, input="n\n")
    assert declined.exit_code == 1
    assert "recordings, with their features: 3" in declined.stderr
    assert all_rows(sqlite_home) == before

    (sqlite_home.path / "notes.txt").write_text(PERSON)
    assert "notes.txt" in cli("forget", PERSON, input="y\n").stdout
    assert json.loads(cli("forget", "e1", "--yes", "--json").stdout)["ratings"] == 9
    assert "Check its spelling" in cli("forget", "nobody-9", "--yes").stdout
    assert "Give the person's id" in cli("forget", " ", "--yes").stderr
