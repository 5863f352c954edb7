import gc
import os
import uuid

import pytest
import sqlalchemy as sa
from click.testing import CliRunner
from dask.system import CPU_COUNT
from hypothesis import settings

from callgauge.cli import main
from callgauge.db.engine import open_engine
from callgauge.home import Home

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# A developer's own home, database or cluster must never be what a test writes to.
for variable in ("HOME", "DATABASE_URL", "STORE_URL", "SCHEDULER", "CERTIFICATE"):
    os.environ.pop(f"CALLGAUGE_{variable}", None)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since the tests of browsers and clusters spend much of their time waiting."""
    return CPU_COUNT + 1


def pytest_collection_finish():
    # The libraries and tests that are now loaded need not be searched for garbage again and again.
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture
def postgres_url():
    """An empty database on the server that CALLGAUGE_TEST_POSTGRES names."""
    server = os.environ.get("CALLGAUGE_TEST_POSTGRES")
    if not server:
        pytest.skip("set CALLGAUGE_TEST_POSTGRES to a PostgreSQL URL")
    name = f"test_{uuid.uuid4().hex}"
    engine = open_engine(server)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield sa.make_url(server).set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@pytest.fixture
def sqlite_home(tmp_path):
    home = Home(tmp_path / "home")
    yield home
    home.engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def home(request, tmp_path):
    """An empty home, on each database in turn."""
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    home = Home(tmp_path / "home", database_url=url)
    yield home
    home.engine.dispose()


@pytest.fixture
def cli(sqlite_home):
    """Runs a command on ``sqlite_home``. A traceback fails the test."""

    def run(*arguments, **options):
        words = [str(argument) for argument in arguments]
        return CliRunner().invoke(
            main, words, env=sqlite_home.environment(), catch_exceptions=False, **options
        )

    return run


@pytest.fixture(scope="session")
def s3():
    """One server for all tests, since fsspec keeps its connection to the first."""
    from s3_server import S3Server

    server = S3Server()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        yield server
    server.stop()


@pytest.fixture(scope="session")
def playwright():
    """A process can drive only one."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver
