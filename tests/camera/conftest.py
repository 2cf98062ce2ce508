import pytest

from footfall.camera import live


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(live, "READ_TIMEOUT_S", 0.05)
    monkeypatch.setattr(live, "FIRST_RETRY_S", 0.05)
    monkeypatch.setattr(live, "LONGEST_RETRY_S", 0.2)
