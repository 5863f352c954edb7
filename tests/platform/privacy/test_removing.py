import json

import pytest

from callgauge.db.tables.ratings import ratings
from callgauge.ingest import ingest_study
from callgauge.privacy.removing import remove_batch, remove_study
from callgauge.results.reading import run_results
from callgauge.runs.execution import run_experiment
from crowd_study import all_rows, hashes_of, record_model, stored_hashes, write_crowd_study
from study_folders import CALLER_BATCH, assignment, write_study, write_table, write_wav

RUN = {"features": "emobase2010", "learner": "knn", "level": "call", "role": "caller", "folds": 2}


@pytest.fixture
def two_batches(tmp_path):
    """The first batch rates c1. The second rates it too, and a listed call, and brings c2."""
    folder = tmp_path / "study"
    mapping = CALLER_BATCH.replace('role = "caller"', 'role = "crowd"\nrecording = "Input.audio"')
    write_study(folder, toml=mapping, calls=[{"call_id": "listed"}])
    for pitch, name in enumerate(("c1", "c2", "listed"), 100):
        write_wav(folder / f"{name}.wav", pitch=pitch, seconds=0.2)
    for number, names in ((1, ["c1"]), (2, ["c1", "c2", "listed"])):
        rows = [
            assignment(f"A{number}{name}", f"w{number}", name, 4, **{"Input.audio": f"{name}.wav"})
            for name in names
        ]
        write_table(folder / f"Batch_{number}.csv", rows)
    return folder


def test_a_batch_takes_with_it_only_what_nothing_else_brought(home, two_batches):
    ingest_study(home, two_batches)
    record_model(home, "all.model", "crowd", range(3))
    removal = remove_batch(home, "Batch_2.csv")
    assert removal.stale_models == ["all.model"]
    assert (removal.calls, removal.assignments, removal.ratings, removal.recordings) == (1, 3, 3, 2)
    rows = all_rows(home)
    assert {call.name for call in rows["calls"]} == {"c1", "listed"}
    assert [each.rater for each in rows["ratings"]] == ["w1"]
    assert stored_hashes(home) == hashes_of([two_batches / "c1.wav"])

    ingest_study(home, two_batches)
    assert len(all_rows(home)["ratings"]) == 4
    assert stored_hashes(home) == hashes_of(two_batches.glob("*.wav"))


def test_a_shared_call_passes_to_the_other_batch_and_goes_with_it(sqlite_home, two_batches):
    home = sqlite_home
    ingest_study(home, two_batches)
    assert remove_batch(home, "Batch_1").calls == 0
    rows = all_rows(home)
    assert {call.batch_id for call in rows["calls"] if call.name == "c1"} == {rows["batches"][0].id}
    assert remove_batch(home, "Batch_2").calls == 2


def test_a_study_goes_whole_but_for_recordings_that_another_uses(home, tmp_path):
    for name in ("first", "second"):
        ingest_study(home, write_crowd_study(tmp_path / name, name))
    run = run_experiment(home, study="first", **RUN).run
    assert remove_batch(home, "Batch_1", study="first").stale_runs == [run]
    assert "Batch_1" in run_results(home, run).stale

    removal = remove_study(home, "first")
    assert (removal.calls, removal.recordings, removal.deleted_runs) == (12, 0, [run])
    assert len(stored_hashes(home)) == len(stored_hashes(home, "features")) == 12
    assert remove_study(home, "second").recordings == 12
    assert not any(all_rows(home).values())
    assert not any(path.is_file() for path in (home.path / "store").rglob("*"))


def test_the_command_previews_explains_and_asks_before_losing_ratings(cli, sqlite_home, two_batches):
    ingest_study(sqlite_home, two_batches)
    with sqlite_home.writing() as connection:
        connection.execute(ratings.update().where(ratings.c.rater == "w1").values(ingested=False))
    before = all_rows(sqlite_home)
    assert "Would remove the study pilot" in cli("remove", "--study", "pilot", "--dry-run").stdout
    assert "Batch_1, Batch_2" in cli("remove", "--batch", "Batch_9").stderr
    assert "no study ''" in cli("remove", "--study", "").stderr
    assert cli("remove").exit_code == 2
    assert "in no file" in cli("remove", "--study", "pilot", input="n\n").stderr
    assert all_rows(sqlite_home) == before

    assert json.loads(cli("remove", "--batch", "Batch_2", "--json").stdout)["ratings"] == 3
    assert "Removed the study" in cli("remove", "--study", "pilot", "--yes").stdout
