"""``saved`` holds a synthetic database of each released schema version, as SQL, with its run's accuracy."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations

from callgauge import Home, rating_distributions, restore, run_results
from callgauge.db import upgrade
from callgauge.db.schema import metadata
from callgauge_migrations import REVISIONS

RELEASED = sorted(path.stem for path in Path(__file__).with_name("saved").glob("*.sql"))


def load_saved(revision, folder):
    """Return how many rows each table has."""
    folder.mkdir()
    with closing(sqlite3.connect(folder / "callgauge.db")) as database:
        database.executescript((Path(__file__).with_name("saved") / f"{revision}.sql").read_text())
        names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")} & set(
            metadata.tables
        )
        return {name: database.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in names}


def count_rows(home, names):
    with home.reading() as connection:
        return {
            name: connection.scalar(sa.select(sa.func.count()).select_from(sa.table(name))) for name in names
        }


@pytest.mark.parametrize("revision", RELEASED)
def test_a_saved_database_opens_whole_in_place_and_restored(revision, home, tmp_path):
    counts = load_saved(revision, tmp_path / "saved")
    restore(home, tmp_path / "saved")
    for opened in (home, Home(tmp_path / "saved")):
        assert count_rows(opened, counts) == counts
        overall = rating_distributions(opened).query("role == 'expert' and task.isna()").iloc[0]
        assert overall["counts"] == {"1": 8, "3": 8, "5": 6}
        for _ in ("scored again", "as then stored"):
            row = run_results(opened).results.iloc[0]
            assert (row.n, row.accuracy, row.baseline, row.verdict) == (10, 1, 0.4, "better")


def test_an_upgrade_backs_sqlite_up_first_and_rebuilding_a_parent_keeps_its_children(tmp_path, monkeypatch):
    def add_column(connection):
        with Operations(MigrationContext.configure(connection)).batch_alter_table(
            "calls", recreate="always"
        ) as calls:
            calls.add_column(sa.Column("added", sa.Text))

    counts = load_saved(RELEASED[-1], tmp_path / "home")
    Home(tmp_path / "home").engine.dispose()
    monkeypatch.setattr(upgrade, "REVISIONS", (*REVISIONS, "next"))
    monkeypatch.setattr(upgrade, "_migrate", add_column)
    home = Home(tmp_path / "home")
    assert count_rows(home, counts) == counts
    assert "added" in [column["name"] for column in sa.inspect(home.engine).get_columns("calls")]
    with closing(sqlite3.connect(tmp_path / f"home/backups/schema-{REVISIONS[-1]}.db")) as backup:
        before = backup.execute("SELECT * FROM calls")
        assert "added" not in [column[0] for column in before.description]
        assert len(before.fetchall()) == counts["calls"]
