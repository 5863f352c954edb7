import stat
from datetime import UTC, datetime, timedelta, timezone

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from callgauge import Home
from callgauge.db.schema import metadata
from callgauge.db.tables.studies import calls, studies
from callgauge_migrations import REVISIONS
from callgauge_workers.errors import CallgaugeError

STUDY = studies.insert().values(id=1, name="pilot", attributes=[], synthetic=True, revision=0)


def test_migrations_build_the_tables_that_the_code_uses(home):
    with home.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_the_listed_revisions_are_alembics():
    config = Config()
    config.set_main_option("script_location", "callgauge_migrations:.")
    found = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    assert tuple(reversed(found)) == REVISIONS


def test_a_database_newer_than_the_program_is_refused(home):
    with home.writing() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CallgaugeError, match="Upgrade callgauge"):
        _ = Home(home.path, database_url=home.database_url).engine


def test_a_transaction_that_fails_leaves_nothing(home):
    with pytest.raises(RuntimeError), home.writing() as connection:
        connection.execute(STUDY)
        raise RuntimeError
    with home.reading() as connection:
        assert connection.execute(studies.select()).all() == []


def test_times_come_back_as_the_same_instant_and_deletes_cascade(home):
    pacific = datetime(2020, 6, 1, 17, tzinfo=timezone(timedelta(hours=-7)))
    with home.writing() as connection:
        connection.execute(STUDY)
        connection.execute(calls.insert().values(study_id=1, name="c1", started_at=pacific))
        assert connection.scalar(sa.select(calls.c.started_at)) == datetime(2020, 6, 2, tzinfo=UTC)
        connection.execute(studies.delete())
        assert connection.execute(calls.select()).all() == []


def test_only_its_owner_may_enter_the_home(sqlite_home):
    assert stat.S_IMODE(sqlite_home.folder.stat().st_mode) == 0o700


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "callgauge.db").write_bytes(b"not a database" * 100)
    with pytest.raises(CallgaugeError, match=r"callgauge\.db.*not a database"):
        _ = Home(tmp_path).engine


def test_a_database_error_hides_the_password(tmp_path):
    home = Home(tmp_path, database_url=f"postgresql://me:hunter2@/none?host={tmp_path}")
    with pytest.raises(CallgaugeError, match="Cannot use the database") as raised:
        _ = home.engine
    assert "hunter2" not in str(raised.value)
