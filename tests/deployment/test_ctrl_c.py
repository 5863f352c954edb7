import os
import signal

import psutil
import pytest

from callgauge import ingest_study, list_runs
from processes import callgauge, wait_until
from study_folders import write_rated_calls


@pytest.mark.parametrize("moment", ["workers start", "Fitting folds"])
def test_ctrl_c_stops_a_local_run_and_its_workers_without_a_traceback(sqlite_home, tmp_path, moment):
    ingest_study(sqlite_home, write_rated_calls(tmp_path / "study", callers=10, seconds=0.5))
    words = ("run", "--features", "emobase2010", "--tune", "--workers", 2)
    run = callgauge(tmp_path / "run", *words, **sqlite_home.environment())
    wait_until(lambda: len(run.family) > 3 if moment == "workers start" else moment in run.log, moment)
    family = run.family
    # As a terminal sends it.
    os.killpg(run.popen.pid, signal.SIGINT)
    assert run.wait() == 1
    assert "give the same command again" in run.log
    assert "Traceback" not in run.log
    assert list_runs(sqlite_home)["status"].tolist() == ["cancelled"]
    alive = psutil.wait_procs(family, timeout=10)[1]
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
