import io
import os
from dataclasses import replace

import pytest

from callgauge import CallgaugeError, clean_store, ingest_study, run_experiment
from callgauge.runs.lease import Lease
from callgauge_workers.features import emobase
from study_folders import write_rated_calls

QUICK = {"features": ("emobase2010", "emobase"), "learner": "knn", "role": "expert", "folds": 3}


@pytest.fixture
def used(home, tmp_path):
    ingest_study(home, write_rated_calls(tmp_path / "study", seconds=0.5))
    run_experiment(home, **QUICK)
    return home


def test_features_in_use_stay_and_those_of_an_older_version_go(used, monkeypatch):
    assert clean_store(used) == (0, 0, 0)
    monkeypatch.setattr(emobase, "FEATURE_SET", replace(emobase.FEATURE_SET, version=99))
    assert clean_store(used, dry_run=True).features == 12
    assert len(used.store.files("features")) == 24
    assert clean_store(used).features == len(used.store.files("features")) == 12
    assert (
        run_experiment(used, **QUICK | {"features": "emobase2010"}, seed=1).work["recordings_extracted"] == 0
    )


def test_a_named_set_goes_and_is_extracted_again(used):
    assert clean_store(used, feature_sets=["emobase"]).features == 12
    assert run_experiment(used, **QUICK, seed=1).work["recordings_extracted"] == 12


def test_leftovers_go_once_they_are_too_old_to_be_work_in_progress(used):
    leftovers = ["scratch/abc/block.npy", f"recordings/{'0' * 64}.1.partial"]
    for path in leftovers:
        used.store.write(path, io.BytesIO(b"left"))
    assert clean_store(used).other_files == 0
    for path in used.store.files(""):
        os.utime(used.store.locate(path), (0, 0))
    assert clean_store(used)[:2] == (0, 2)
    assert not any(map(used.store.exists, leftovers))


def test_not_during_a_run(used):
    with Lease(used, 1), pytest.raises(CallgaugeError, match="Run 1 is using the store"):
        clean_store(used)
