import os
import shutil

import pytest
from sample import fetch_sample

from footfall_tools.store.database import Database
from support.brokers import Broker, Subscriber
from support.databases import Postgres

os.environ["OMP_NUM_THREADS"] = "1"  # PyTorch's threads spin for one another, which is very slow on a busy machine


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as broker:
        yield broker


@pytest.fixture
def listener(broker):
    with Subscriber(broker.port) as listener:
        yield listener


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or pytest.fail("install Chromium, as `chromium` on the PATH")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def pets(tmp_path_factory):
    return fetch_sample(tmp_path_factory.mktemp("sample"))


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
