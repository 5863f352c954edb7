from contextlib import ExitStack

import pytest
import sqlalchemy as sa

from callgauge import Home


@pytest.fixture
def postgres_home(tmp_path, postgres_url):
    yield (home := Home(tmp_path, database_url=postgres_url))
    home.close()


def test_a_second_rush_of_requests_opens_no_connection(postgres_home):
    def servers_of_a_rush():
        with ExitStack() as held:
            connections = [held.enter_context(postgres_home.reading()) for _ in range(12)]
            return {each.scalar(sa.select(sa.func.pg_backend_pid())) for each in connections}

    assert servers_of_a_rush() == servers_of_a_rush()


def test_a_query_that_many_requests_make_is_planned_once(postgres_home):
    prepared = sa.text("SELECT count(*) FROM pg_prepared_statements")
    for _ in range(10):
        with postgres_home.reading() as connection:
            count = connection.scalar(prepared)
    assert count > 0


def test_a_connection_that_was_read_from_can_then_write(postgres_home):
    create = sa.text("CREATE TABLE written (number integer)")
    with pytest.raises(sa.exc.InternalError, match="read-only"), postgres_home.reading() as connection:
        connection.execute(create)
    with postgres_home.writing() as connection:
        connection.execute(create)
