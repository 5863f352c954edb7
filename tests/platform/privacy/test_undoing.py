import json
import os
import signal
import subprocess
import sys

import pytest

from callgauge import (
    CallgaugeError,
    forget_person,
    ingest_study,
    list_ingests,
    run_experiment,
    run_results,
    undo_ingest,
)
from callgauge.ingest.ledger import history
from crowd_study import PERSON, all_rows, hashes_of, record_model, stored_hashes, write_crowd_study
from stored_study import stored
from study_folders import rating, write_study, write_wav

RUN = {"features": "emobase2010", "learner": "knn", "level": "call", "role": "expert", "folds": 2}
# Caches, and counters that only rise.
MAY_DIFFER = ("studies", "ingests", "seen_files", "features", "cells")


def rows_of(home):
    return {name: rows for name, rows in all_rows(home).items() if name not in MAY_DIFFER}


def spoil(folder):
    """Most rows go, a rubric is renamed, and a recording is replaced."""
    for table in folder.glob("*.csv"):
        lines = table.read_text().splitlines(keepends=True)
        table.write_text("".join(lines[:1] + lines[4:7]).replace(",quality,", ",overall,"))
    settings = folder / "study.toml"
    settings.write_text(
        settings.read_text().replace("rubrics.quality", "rubrics.overall").replace("quality =", "overall =")
    )
    write_wav(next(folder.glob("audio/*q4.wav")), pitch=333, seconds=0.4)
    return folder


def test_undo_restores_every_row_under_its_id_with_recordings_runs_and_models(home, tmp_path):
    folder = write_crowd_study(tmp_path / "study")
    ingest_study(home, folder)
    results = run_experiment(home, **RUN).results
    record_model(home, "all.model", "expert", range(12))
    before, recordings = rows_of(home), stored_hashes(home)
    assert ingest_study(home, spoil(folder)).stale_runs == [1]
    spoilt = rows_of(home)
    assert undo_ingest(home, dry_run=True).added["ratings"] == 24
    assert rows_of(home) == spoilt

    report = undo_ingest(home)

    assert (report.added["calls"], report.changed["recordings"], report.stale_runs) == (9, 1, [])
    assert (rows_of(home), stored_hashes(home)) == (before, recordings)
    assert run_results(home).results.equals(results)
    assert undo_ingest(home).withdrawn["study"] == 1
    assert not any(all_rows(home).values())
    assert not stored_hashes(home)


def test_undo_never_brings_back_a_forgotten_person(home, tmp_path):
    folder = write_crowd_study(tmp_path / "study")
    ingest_study(home, folder)
    ingest_study(home, spoil(folder))
    theirs = hashes_of(folder.glob(f"audio/*{PERSON.lower()}*"))
    assert theirs <= stored_hashes(home)
    forget_person(home, PERSON)
    assert not theirs & stored_hashes(home)
    undo_ingest(home)
    rows = all_rows(home)
    assert (len(rows["calls"]), len(stored_hashes(home))) == (9, 9)
    assert PERSON.lower() not in repr(rows).lower()


@pytest.mark.parametrize(
    ("killed_in", "is_undone"),
    [("undoing.release_recordings", False), ("deleting.discard_orphaned_call_features", True)],
)
def test_a_kill_during_undo_leaves_one_whole_state_or_the_other(home, tmp_path, killed_in, is_undone):
    folder = write_crowd_study(tmp_path / "study")
    ingest_study(home, folder)
    first, recordings = rows_of(home), stored_hashes(home)
    ingest_study(home, spoil(folder))
    second = rows_of(home), stored_hashes(home)
    script = (
        "import os, sys; from callgauge import Home; from callgauge.privacy import deleting, undoing;"
        f"{killed_in} = lambda *_: os.kill(os.getpid(), 9); undoing.undo_ingest(Home(sys.argv[1]))"
    )
    killed = subprocess.run([sys.executable, "-c", script, home.path], env=os.environ | home.environment())
    assert killed.returncode == -signal.SIGKILL
    if not is_undone:
        assert (rows_of(home), stored_hashes(home)) == second
        undo_ingest(home)
    assert (rows_of(home) | {"recordings": None}, stored_hashes(home)) == (
        first | {"recordings": None},
        recordings,
    )


def test_the_command_lists_previews_and_stops_where_the_history_ends(cli, sqlite_home, tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MOST_UNDONE", 1)
    assert "no ingest to undo" in cli("undo").stderr
    for value in (1, 2, 3, 3):
        ingest_study(sqlite_home, write_study(tmp_path / "s", ratings=[rating("c1", "e1", value)]))
    assert list_ingests(sqlite_home)[["ingest", "can_undo"]].values.tolist() == [
        [3, True],
        [2, False],
        [1, False],
    ]
    assert str(tmp_path / "s") in cli("undo", "--list").stdout
    assert "Undo that first" in cli("undo", "--ingest", 2).stderr
    assert "quality of c1, by e1: 3 -> 2" in cli("undo", "--dry-run").stdout
    assert json.loads(cli("undo", "--json").stdout)["changed"]["ratings"] == 1
    with pytest.raises(CallgaugeError, match="in a row can be undone"):
        undo_ingest(sqlite_home)
    assert stored(sqlite_home, "ratings", "code") == [2]
