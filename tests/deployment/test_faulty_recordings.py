from pathlib import Path

import pytest

from callgauge import failed_recordings, ingest_study, run_results
from processes import callgauge
from study_folders import write_rated_calls

FAULTY = {"PYTHONPATH": Path(__file__).with_name("faulty_decoder"), "CALLGAUGE_DECODER_TIMEOUT": 3}


@pytest.fixture
def folder(tmp_path):
    folder = write_rated_calls(tmp_path / "study", callers=9, seconds=0.5)
    for call, fault in (("c004", b"crash"), ("c011", b"hang")):
        with (folder / f"audio/{call}.wav").open("ab") as file:
            file.write(fault)
    return folder


def test_a_recording_that_crashes_or_hangs_the_decoder_fails_alone_in_a_run(sqlite_home, folder, tmp_path):
    ingest_study(sqlite_home, folder)
    words = [
        "run",
        "--features",
        "emobase2010",
        "--learner",
        "knn",
        "--role",
        "expert",
        "--folds",
        "3",
        "--workers",
        "2",
    ]
    run = callgauge(tmp_path / "run", *words, **sqlite_home.environment(), **FAULTY)
    assert run.wait() == 0, run.log
    assert "Traceback" not in run.log
    assert "audio/c004.wav: it crashed or hung" in run.log
    assert "audio/c011.wav: it crashed or hung" in run.log
    found = run_results(sqlite_home)
    assert found.left_out["call_id"].tolist() == ["c004", "c011"]
    assert found.results["n"].iloc[0] == 16


def test_and_in_an_ingest(sqlite_home, folder, tmp_path):
    ingest = callgauge(tmp_path / "ingest", "ingest", folder, **sqlite_home.environment(), **FAULTY)
    assert ingest.wait() == 0, ingest.log
    assert ingest.log.count("crashed or hung") >= 1
    assert sorted(failed_recordings(sqlite_home)["call"]) == ["c004", "c011"]
    assert len(sqlite_home.store.names("recordings")) == 16
