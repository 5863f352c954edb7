from types import SimpleNamespace

import psutil
import pytest

import callgauge


def mount(monkeypatch, *mounts):
    listed = [SimpleNamespace(mountpoint=str(place), fstype=kind, opts="rw") for place, kind in mounts]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)


def journal_of(folder):
    home = callgauge.Home(folder)
    with home.reading() as connection:
        mode = connection.exec_driver_sql("PRAGMA journal_mode").scalar()
    home.engine.dispose()
    return mode


@pytest.mark.parametrize(("kind", "mode"), [("nfs4", "delete"), ("fuse.sshfs", "delete"), ("xfs", "wal")])
def test_only_a_local_disk_has_a_write_ahead_log(tmp_path, monkeypatch, kind, mode):
    mount(monkeypatch, ("/", "nfs"), (tmp_path, "autofs"), (tmp_path, kind), (tmp_path / "ho", "ext4"))
    assert journal_of(tmp_path / "home") == mode


def test_a_home_that_is_moved_to_a_network_disk_gives_up_its_log_and_runs(tmp_path, monkeypatch):
    assert journal_of(tmp_path / "home") == "wal"
    mount(monkeypatch, ("/", "ext4"), (tmp_path, "cifs"))
    home = callgauge.Home(tmp_path / "home")
    callgauge.ingest_study(home, callgauge.simulate_study(tmp_path / "study", calls=12).folder)
    run = callgauge.run_experiment(home, rubric="engagement", features="emobase", learner="knn", folds=2)
    assert run.work["cells_fitted"]
    assert not list(home.folder.glob("*-wal"))
