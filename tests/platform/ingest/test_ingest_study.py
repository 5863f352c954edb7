import json
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.runs import examples, runs, targets
from callgauge.home import Home
from callgauge.ingest import ingest_study
from callgauge.ingest.saving import study as saving
from callgauge_workers.errors import CallgaugeError
from real_data import DATA, needs_real_data
from stored_study import everything, stored
from study_folders import (
    CALLER_BATCH,
    assignment,
    rating,
    turn,
    write_rated_calls,
    write_study,
    write_table,
    write_wav,
)


def add_run(home, role):
    """A finished run over the first rubric and call."""
    with home.writing() as connection:
        run = {
            "study_id": 1,
            "study_revision": 1,
            "spec": {},
            "status": "finished",
            "cancel_requested": False,
        }
        connection.execute(runs.insert().values(**run, created_at=datetime.now(UTC)))
        target = {"run_id": 1, "rubric_id": 1, "role": role, "level": "call", "classes": [], "ordered": True}
        connection.execute(targets.insert().values(**target, group_by="call", folds=2, labelling={}))
        connection.execute(
            examples.insert().values(target_id=1, call_id=1, start=0, person=0, label=1, mean=1)
        )


def test_ingesting_twice_changes_nothing(home, tmp_path):
    folder = write_rated_calls(tmp_path / "study", callers=2, seconds=0.2)
    write_table(folder / "turns.csv", [turn("c000", "caller", 0.0, 0.1, noise_db="-3.5")])
    first = ingest_study(home, folder)
    before = everything(home)
    assert (first.added["calls"], first.added["recordings"], first.added["ratings"]) == (4, 4, 12)
    assert stored(home, "turns", "extra") == [{"noise_db": -3.5}]
    assert not ingest_study(home, folder).changes_anything
    assert everything(home) == before


def test_a_correction_replaces_the_value_and_makes_runs_stale(home, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "_RATINGS_AT_ONCE", 2)
    rows = [rating("c1", "e1", 2), rating("c1", "e2", 4), rating("c1", "e3", 5), rating("c2", "e1", 9)]
    ingest_study(home, write_study(tmp_path, ratings=rows))
    add_run(home, "expert")
    rows = [rating("c1", "e1", 3), rating("c1", "e2", "4.0"), rating("c1", "e3", ""), rows[-1]]
    report = ingest_study(home, write_study(tmp_path, ratings=rows))
    assert report.corrections.fillna("")[["rater", "old", "new"]].values.tolist() == [
        ["e1", "2", "3"],
        ["e3", "5", ""],
    ]
    assert report.stale_runs == [1]
    assert stored(home, "ratings", "code excluded") == [(3, None), (4, None), (None, "off the scale")]


def test_a_redefined_rubric_codes_its_ratings_afresh(home, tmp_path):
    rows = [rating("c1", "e1", "b"), rating("c1", "e2", "C")]
    ingest_study(home, write_study(tmp_path, rubrics={"quality": {"labels": ["A", "B"]}}, ratings=rows))
    add_run(home, "expert")
    report = ingest_study(home, write_study(tmp_path, rubrics={"quality": {"labels": ["B", "A", "C"]}}))
    assert stored(home, "ratings", "code excluded") == [(0, None), (2, None)]
    assert report.stale_runs == [1]


def test_a_rejection_excludes_and_an_older_download_beside_it_does_not_undo_it(sqlite_home, tmp_path):
    def ingest(download, status, **more):
        write_table(
            tmp_path / f"s/Batch_1 ({download}).csv", [assignment("A1", "W1", "c1", 4, status=status, **more)]
        )
        return ingest_study(sqlite_home, write_study(tmp_path / "s", toml=CALLER_BATCH))

    ingest(1, "Submitted")
    add_run(sqlite_home, "caller")
    report = ingest(2, "Rejected", RejectionTime="Tue Nov 05 13:47:26 PST 2019")
    assert (report.excluded, report.stale_runs) == ({"rejected": 1}, [1])
    assert not ingest(3, "Submitted").changes_anything
    assert ingest(4, "Approved", ApprovalTime="Wed Nov 06 09:00:00 PST 2019").excluded == {}
    assert not ingest(5, "Rejected", RejectionTime="Tue Nov 05 13:47:26 PST 2019").changes_anything


def test_a_corrected_call_id_moves_the_rating(sqlite_home, tmp_path):
    ingest_study(sqlite_home, write_study(tmp_path, batch=[assignment("A1", "W1", "cl", 4)]))
    ingest_study(sqlite_home, write_study(tmp_path, batch=[assignment("A1", "W1", "c1", 4)]))
    assert stored(sqlite_home, "calls", "name caller") == [("c1", "W1")]
    assert stored(sqlite_home, "ratings", "code") == [4]


def test_a_turn_rating_means_the_turn_that_now_has_its_number(sqlite_home, tmp_path):
    cut = [turn("c1", "caller", 5, 6), turn("c1", "caller", 2, 3)]
    rows = [rating("c1", "e1", 1, turn=1), rating("c1", "e1", 5, turn=2)]
    ingest_study(sqlite_home, write_study(tmp_path, turns=cut, ratings=rows))
    add_run(sqlite_home, "expert")
    report = ingest_study(sqlite_home, write_study(tmp_path, turns=[*cut, turn("c1", "system", 0, 1)]))
    assert report.stale_runs == [1]
    assert sorted(stored(sqlite_home, "ratings", "start code")) == [(0, 1), (2, 5)]
    assert "The turn that is meant has other times in 2 ratings." in report.effects
    ingest_study(
        sqlite_home, write_study(tmp_path, ratings=[{**row, "turn": row["turn"] + 1} for row in rows])
    )
    assert stored(sqlite_home, "ratings", "start code") == [(2, 1), (5, 5)]


def test_dashboard_ratings_survive_new_turns(sqlite_home, tmp_path):
    ingest_study(sqlite_home, write_study(tmp_path, ratings=[rating("c1", "e1", 2)]))
    with sqlite_home.writing() as connection:
        connection.execute(ratings.update().values(value="5", code=5, ingested=False))
    ingest_study(sqlite_home, write_study(tmp_path, turns=[turn("c1", "caller", 1, 2)]))
    assert stored(sqlite_home, "turns", "start") == [1]
    assert stored(sqlite_home, "ratings", "code") == [5]


def test_a_late_fault_leaves_neither_rows_nor_files(home, tmp_path):
    calls = [{"call_id": "c1", "recording": "c1.wav"}]
    folder = write_study(tmp_path / "study", calls=calls, ratings=[rating("c1", "e1", 2, turn=7)])
    write_wav(folder / "c1.wav")
    before = everything(home)
    with pytest.raises(CallgaugeError, match=r"ratings\.csv, row 2: the call c1 has no turn 7"):
        ingest_study(home, folder)
    assert everything(home) == before
    assert home.store.names("recordings/") == []


def test_a_kill_just_before_the_commit_leaves_the_database_as_it_was(sqlite_home, tmp_path):
    before = everything(sqlite_home)
    script = (
        "import os, sys; from callgauge.home import Home; from callgauge.ingest import study;"
        "study.remember_findings = lambda *_: os.kill(os.getpid(), 9);"
        "study.ingest_study(Home(sys.argv[1]), sys.argv[2])"
    )
    folder = write_study(tmp_path / "study", ratings=[rating("c1", "e1", 2)])
    assert (
        subprocess.run([sys.executable, "-c", script, sqlite_home.path, folder]).returncode == -signal.SIGKILL
    )
    assert everything(sqlite_home) == before


def test_a_dry_run_reports_the_same_and_writes_nothing(home, tmp_path):
    folder = write_rated_calls(tmp_path / "study", callers=1, seconds=0.2)
    before = everything(home)
    foreseen = ingest_study(home, folder, dry_run=True)
    assert everything(home) == before
    assert home.store.names("recordings/") == []
    assert foreseen.added == ingest_study(home, folder).added


def test_a_dry_run_does_not_create_the_home(tmp_path):
    ingest_study(
        Home(tmp_path / "home"), write_study(tmp_path / "s", ratings=[rating("c", "e", 1)]), dry_run=True
    )
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"ratings": [{"call_id": "c1", "role": "expert"}]}, "ratings.csv has no column 'rater_id'"),
        ({"ratings": [rating("c1", "e1", 1, rubric="speed")]}, "row 2: rubric 'speed' is unknown"),
        ({"ratings": [rating("1.23E+17", "e1", 1)]}, "was rounded as a number"),
        ({"calls": [{"call_id": "0036"}], "ratings": [rating("36", "e1", 1)]}, "36 looks like 0036"),
        ({"calls": [{"call_id": "c1"}, {"call_id": "Total"}]}, "row 3: call_id 'Total' looks like a footer"),
        ({"turns": [turn("c1", "caller", 3, 2)]}, "row 2: end '2' is before"),
        ({"toml": "atributes = []"}, "no key atributes here. Did you mean attributes"),
        ({"rubrics": {"quality": {"scale": [5, 1]}}}, "rubrics.quality: scale is"),
        ({"toml": '[[batches]]\nfiles = "x"\nrole = "judge"\ncall = "c"'}, "batches.1..role: it should be"),
    ],
)
def test_bad_input_is_named(sqlite_home, tmp_path, study, message):
    with pytest.raises(CallgaugeError, match=message):
        ingest_study(sqlite_home, write_study(tmp_path / "study", **study))


@needs_real_data
def test_the_listening_test_gives_its_known_counts(cli, sqlite_home):
    report = json.loads(cli("ingest", DATA / "listening-test", "--json").stdout)
    counted = [code for code, excluded in stored(sqlite_home, "ratings", "code excluded") if not excluded]
    assert (report["added"]["calls"], report["excluded"], len(counted)) == (205, {"rejected": 102}, 5695)
    assert sum(counted) / len(counted) == pytest.approx(3.163, abs=5e-4)
    assert len(set(stored(sqlite_home, "ratings", "rater"))) == 53


@needs_real_data
def test_the_paraphrase_batch_gives_its_known_counts(cli, sqlite_home):
    assert "100 calls" in cli("ingest", DATA / "paraphrase").stdout
    assert [stored(sqlite_home, "ratings", "code").count(code) for code in (1, 2, 3)] == [35, 57, 208]
