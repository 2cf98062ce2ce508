import pytest

from footfall_tools.store.database import Database
from support.databases import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def address(request, tmp_path):
    if request.param == "sqlite":
        return str(tmp_path / "footfall.sqlite")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def database(address):
    with Database(address, create=True) as database:
        yield database
