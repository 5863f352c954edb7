import shutil
import time

import pytest
import sqlalchemy as sa

from callgauge import Filters, Home, ingest_study, run_experiment, run_results
from callgauge.db.tables.runs import predictions
from callgauge.runs import execution
from callgauge.runs.execution import execute_run
from callgauge.runs.lease import Lease, RunCancelled
from callgauge.runs.records import cancel_run, create_run, list_runs, start_in_background
from callgauge.runs.spec import make_spec
from callgauge_workers.errors import CallgaugeError
from study_folders import write_rated_calls, write_wav

QUICK = {"features": "emobase2010", "learner": ("knn", "svc"), "role": "expert", "folds": 3}


@pytest.fixture
def folder(tmp_path):
    return write_rated_calls(tmp_path / "study", callers=9, seconds=0.5)


def predicted(home):
    with home.reading() as connection:
        return connection.execute(sa.select(predictions).order_by(*predictions.primary_key)).all()


def test_a_run_learns_a_known_signal_overall_and_for_each_task(home, folder):
    ingest_study(home, folder)
    results = run_experiment(home, **QUICK).results.query("learner == 'svc'")
    assert results["task"].fillna("all").tolist() == ["all", "interview", "pizza"]
    assert results["n"].tolist() == [18, 9, 9]
    assert results["accuracy"].tolist() == [1, 1, 1]
    assert results["human_accuracy"].tolist() == [1, 1, 1]
    assert results["beats_baseline"].iloc[0]


def test_a_second_identical_run_extracts_and_fits_nothing(home, folder):
    ingest_study(home, folder)
    first, second = run_experiment(home, **QUICK), run_experiment(home, **QUICK)
    assert first.work == {"recordings_extracted": 18, "cells_fitted": 2, "cells_reused": 0}
    assert second.work == {"recordings_extracted": 0, "cells_fitted": 0, "cells_reused": 2}
    assert second.results.drop(columns="cell").equals(first.results.drop(columns="cell"))
    assert run_experiment(home, **QUICK, seed=1).work["cells_fitted"] == 2
    assert home.store.names("scratch") == []


def test_predictions_are_the_same_on_two_workers_as_in_this_process(tmp_path, folder):
    alone, spread = Home(tmp_path / "alone"), Home(tmp_path / "spread")
    for home, workers in ((alone, None), (spread, 2)):
        ingest_study(home, folder)
        run_experiment(
            home, workers=workers, **QUICK | {"features": ("emobase2010", "voice:4"), "learner": "forest"}
        )
    assert predicted(alone) == predicted(spread) != []


def test_broken_recordings_are_named_and_the_other_calls_run(sqlite_home, folder):
    (folder / "audio/c000.wav").unlink()
    (folder / "audio/c001.wav").write_bytes(b"")
    (folder / "audio/c002.wav").write_bytes(b"RIFF" + bytes(range(256)) * 9)
    write_wav(folder / "audio/c003.wav", seconds=0.02)
    ingest_study(sqlite_home, folder)
    found = run_experiment(sqlite_home, **QUICK)
    assert found.results["n"].iloc[0] == 14
    assert found.left_out["call_id"].tolist() == ["c000", "c001", "c002", "c003"]
    assert all(f"{row.call_id}.wav" in row.reason for row in found.left_out.itertuples())


def test_an_interrupted_run_keeps_its_cells_and_the_same_call_finishes_it(home, folder, monkeypatch):
    # So small a run would otherwise travel as one batch, with no middle to stop in.
    monkeypatch.setattr("callgauge.cluster.pool._BATCH_SECONDS", 0)

    def interrupt(stage, done, total):
        if stage == "Fitting folds" and 3 <= done < total:
            raise KeyboardInterrupt

    ingest_study(home, folder)
    three = QUICK | {"learner": ("knn", "svc", "tree")}
    with pytest.raises(KeyboardInterrupt):
        run_experiment(home, progress=interrupt, **three)
    kept = run_results(home)
    assert kept.status == "cancelled"
    assert 0 < kept.results["cell"].nunique() < 3
    resumed = run_experiment(home, **three)
    assert (resumed.run, resumed.status) == (kept.run, "finished")
    assert resumed.work["cells_fitted"] == 3 - kept.results["cell"].nunique()


def test_another_process_executes_a_queued_run(sqlite_home, folder):
    ingest_study(sqlite_home, folder)
    start_in_background(sqlite_home, create_run(sqlite_home, make_spec(QUICK)))
    deadline = time.monotonic() + 180
    while list_runs(sqlite_home)["status"][0] not in ("finished", "failed") and time.monotonic() < deadline:
        time.sleep(0.2)
    assert run_results(sqlite_home).results["cell"].nunique() == 2


def test_two_coordinators_never_execute_one_run(home, folder):
    ingest_study(home, folder)
    run = create_run(home, make_spec(QUICK))
    with Lease(home, run), pytest.raises(CallgaugeError, match="is being executed by process"):
        execute_run(home, run)


def test_a_cancelled_run_stops(sqlite_home, folder):
    ingest_study(sqlite_home, folder)
    with pytest.raises(RunCancelled):
        run_experiment(sqlite_home, progress=lambda *_: cancel_run(sqlite_home, 1), **QUICK)
    assert list_runs(sqlite_home)["status"].tolist() == ["cancelled"]
    # As a process does that was still starting when the run was cancelled.
    with pytest.raises(RunCancelled), Lease(sqlite_home, 1):
        pass


def test_features_that_were_deleted_from_the_store_are_extracted_again(sqlite_home, folder, monkeypatch):
    monkeypatch.setattr(execution, "RETRY_PAUSES", (0,))
    ingest_study(sqlite_home, folder)
    run_experiment(sqlite_home, **QUICK)
    shutil.rmtree(sqlite_home.store.locate("features"))
    again = run_experiment(sqlite_home, **QUICK, seed=1)
    assert again.work == {"recordings_extracted": 18, "cells_fitted": 2, "cells_reused": 0}


def test_a_corrected_rating_makes_the_run_stale(home, folder):
    ingest_study(home, folder)
    run_experiment(home, **QUICK)
    table = folder / "ratings.csv"
    table.write_text(table.read_text().replace("c000,e1,expert,quality,1", "c000,e1,expert,quality,2"))
    ingest_study(home, folder)
    assert any("stale" in note for note in run_results(home).notes)


def test_filters_choose_the_predictions_that_are_scored(home, folder):
    ingest_study(home, folder)
    whole = run_experiment(home, **QUICK).results
    pizza = run_results(home, filters=Filters(tasks=("pizza",))).results
    same = ["n", "accuracy", "baseline", "qwk"]
    assert (
        pizza.query("task == 'pizza'")[same].to_numpy().tolist()
        == whole.query("task == 'pizza'")[same].to_numpy().tolist()
    )
    assert set(pizza["n"]) == {9}
