import pytest

from crowd import serving


@pytest.fixture
def site(home):
    with serving(home) as address:
        yield address


@pytest.fixture
def sqlite_site(sqlite_home):
    with serving(sqlite_home) as address:
        yield address
