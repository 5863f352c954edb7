import pytest

from callgauge import (
    CallgaugeError,
    Home,
    back_up,
    forget_person,
    ingest_study,
    remove_study,
    restore,
    run_experiment,
)
from callgauge.db.schema import metadata
from study_folders import write_rated_calls

QUICK = {"features": "emobase2010", "learner": "svc", "role": "expert", "folds": 3}


@pytest.fixture
def study(tmp_path):
    return write_rated_calls(tmp_path / "study", callers=9, seconds=0.5)


def every_row(home):
    with home.reading() as connection:
        return {
            name: sorted(map(repr, connection.execute(table.select())))
            for name, table in metadata.tables.items()
        }


def test_a_restored_backup_has_every_row_and_file(home, study, tmp_path):
    ingest_study(home, study)
    forget_person(home, "W008")
    run_experiment(home, **QUICK)
    assert back_up(home, tmp_path / "backup") == (["pilot"], 16, 16, [])
    assert sorted(path.name for path in (tmp_path / "backup").iterdir()) == ["callgauge.db", "store"]
    restored = Home(tmp_path / "restored")
    restore(restored, tmp_path / "backup")
    assert every_row(restored) == every_row(home)
    assert run_experiment(restored, **QUICK, seed=1).work["recordings_extracted"] == 0
    ingest_study(restored, study)
    assert len(restored.store.names("recordings")) == 16


def test_a_home_moves_to_postgresql_and_s3_and_works_on(sqlite_home, postgres_url, s3, study, tmp_path):
    ingest_study(sqlite_home, study)
    run_experiment(sqlite_home, **QUICK)
    moved = Home(sqlite_home.path, database_url=postgres_url, store_url=s3.new_store())
    restore(moved, sqlite_home.path)
    assert every_row(moved) == every_row(sqlite_home)
    again = run_experiment(moved, **QUICK)
    assert (again.run, again.work) == (2, {"recordings_extracted": 0, "cells_fitted": 0, "cells_reused": 1})
    assert back_up(moved, tmp_path / "backup") == (["pilot"], 18, 18, [])
    moved.engine.dispose()


def test_nothing_is_overwritten(cli, sqlite_home, study, tmp_path):
    assert "holds no study" in cli("backup", tmp_path / "backup").stderr
    ingest_study(sqlite_home, study)
    assert "is not empty" in cli("backup", study).stderr
    assert "inside the home" in cli("backup", sqlite_home.path / "backup").stderr
    assert cli("backup", tmp_path / "backup").stdout.startswith("Backed up pilot, with 18 recordings")
    assert "is not empty" in cli("backup", tmp_path / "backup").stderr
    assert "nothing was restored" in cli("restore", tmp_path / "backup").stderr


def test_a_backup_that_was_cut_short_is_not_restored_and_can_be_finished(sqlite_home, study, tmp_path):
    def interrupt(stage, done, total):
        if stage == "Copying files" and done == 5:
            raise KeyboardInterrupt

    ingest_study(sqlite_home, study)
    with pytest.raises(KeyboardInterrupt):
        back_up(sqlite_home, tmp_path / "backup", progress=interrupt)
    with pytest.raises(CallgaugeError, match="did not finish"):
        restore(Home(tmp_path / "restored"), tmp_path / "backup")
    assert back_up(sqlite_home, tmp_path / "backup").recordings == 18


def test_a_damaged_recording_is_reported_and_an_ingest_mends_it(sqlite_home, study, tmp_path):
    ingest_study(sqlite_home, study)
    back_up(sqlite_home, tmp_path / "backup")
    damaged = next((tmp_path / "backup/store/recordings").iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-1])
    restored = Home(tmp_path / "restored")
    assert restore(restored, tmp_path / "backup").lost_recordings == [damaged.name]
    ingest_study(restored, study)
    assert damaged.name in restored.store.names("recordings")


def test_a_person_is_forgotten_in_a_backup_whatever_the_settings_say(cli, sqlite_home, study, tmp_path):
    ingest_study(sqlite_home, study)
    back_up(sqlite_home, tmp_path / "backup")
    assert cli("forget", "W008", "--yes", "--in-backup", tmp_path / "backup").exit_code == 0
    assert b"W008" not in (tmp_path / "backup/callgauge.db").read_bytes()
    assert len(list((tmp_path / "backup/store/recordings").iterdir())) == 16
    assert len(sqlite_home.store.names("recordings")) == 18


def test_with_the_wrong_store_nothing_is_called_erased_or_backed_up(sqlite_home, study, tmp_path):
    ingest_study(sqlite_home, study)
    before, astray = every_row(sqlite_home), Home(sqlite_home.path, store_url=str(tmp_path / "other"))
    for action, what in ((forget_person, "W008"), (remove_study, "pilot"), (back_up, tmp_path / "backup")):
        with pytest.raises(CallgaugeError, match="Check CALLGAUGE_STORE_URL"):
            action(astray, what)
    assert every_row(sqlite_home) == before
