import pytest

from brokers import Broker, Subscriber


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as broker:
        yield broker


@pytest.fixture
def listener(broker):
    with Subscriber(broker.port) as listener:
        yield listener
