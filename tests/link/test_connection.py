"""The limits that an MQTT 5 broker states on connecting."""

import pytest

from footfall.link.connection import Connection, Session
from footfall.link.uplink import explain_refusal
from footfall.site.mqtt import MqttSettings
from support.appliance import open_service
from support.brokers import Broker, Subscriber, eventually, seqs
from support.strict_broker import strict_broker


def broker_with(folder, limit):
    return Broker(folder, f"listener {{port}} 127.0.0.1\nallow_anonymous true\n{limit}")


def connect(url):
    return Connection(MqttSettings(url), "a", Session("a"))


def settle(connection):
    while connection.in_flight:
        connection.poll(0.1)


@pytest.mark.parametrize("most", [1, 10])
def test_no_more_messages_are_unanswered_than_the_broker_allows(tmp_path, most):
    answers, payloads = [], [str(number).encode() for number in range(40)]
    with (
        broker_with(tmp_path, f"max_inflight_messages {most}") as broker,
        Subscriber(broker.port) as listener,
        strict_broker(broker.port, most) as front,
        connect(front.url) as connection,
    ):
        for payload in payloads:
            connection.publish("numbers", payload, answers.append)
        assert connection.in_flight == 40
        settle(connection)
        eventually(lambda: listener.payloads("numbers") == payloads)
    assert (answers, front.dropped) == ([None] * 40, 0)


def test_the_service_delivers_through_a_broker_that_allows_two(tmp_path):
    with (
        broker_with(tmp_path, "max_inflight_messages 2") as broker,
        Subscriber(broker.port) as listener,
        strict_broker(broker.port, 2) as front,
        open_service(tmp_path, front.url, "home_assistant = true") as device,
    ):
        for _ in range(3):
            device.recorder.advance(device.recorder.time_s + 1, True)
        eventually(lambda: seqs(listener.records()) == [1, 2, 3])
    assert front.dropped == 0


def test_a_message_over_the_brokers_size_is_refused_by_name_and_costs_no_other(tmp_path):
    answers = {}
    with broker_with(tmp_path, "max_packet_size 1000") as broker, connect(broker.url) as connection:
        connection.publish("live", bytes(2000))
        for size in (2000, 985):
            connection.publish("large", bytes(size), lambda refusal, size=size: answers.update({size: refusal}))
        settle(connection)
    assert answers[985] is None
    assert "its limit is 1000 bytes): raise the broker's limit" in explain_refusal("large", answers[2000])


def test_a_quiet_client_pings_as_often_as_the_broker_asks(tmp_path):
    with broker_with(tmp_path, "max_keepalive 10") as broker, connect(broker.url) as connection:
        assert connection._client.keepalive == 10
