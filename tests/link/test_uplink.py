import json
import logging

import pytest

from footfall.link import connection, delivery
from support.appliance import DEVICE, Day, every, lasting, live_through, open_service, pass_time, write_site
from support.brokers import Relay, Subscriber, eventually, seqs, summed
from support.secured import PASSWORD, issue, log_in, secured_broker

COUNTS = f"footfall/{DEVICE}/counts"


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_acknowledged_records_are_sent_again_on_request(tmp_path, broker, listener, protocol):
    with open_service(tmp_path, broker.url, f'protocol = "{protocol}"') as device:
        pass_time(device, 6)
        eventually(lambda: len(listener.records()) == 6)
        listener.ask_again(DEVICE, 1, 2, epoch="another")
        listener.ask_again(DEVICE, 5, 2**53)
        listener.ask_again(DEVICE, 2, 3, epoch=device.journal.head.epoch)
        eventually(lambda: len(listener.heard("counts")) == 10)
    assert seqs(listener.heard("counts")) == [1, 2, 3, 4, 5, 6, 5, 6, 2, 3]
    assert len(listener.records()) == 6


def test_bad_requests_stop_nothing_and_resends_are_limited(tmp_path, broker, listener, monkeypatch, caplog):
    monkeypatch.setattr(delivery, "RESEND_BURST", 3)
    monkeypatch.setattr(delivery, "RESENDS_PER_S", 0)
    listener.client.publish(f"{COUNTS}/resend", '{"seq": 6, "seq_last": 6}', qos=1, retain=True).wait_for_publish()
    with open_service(tmp_path, broker.url) as device:
        pass_time(device, 6)
        eventually(lambda: len(listener.records()) == 6)
        for payload in (b"", b"\xff", b'{"seq": 3, "seq_last": 1}', b'{"schema": 2}', b"[" * 3000, bytes(1_000_000)):
            listener.client.publish(f"{COUNTS}/resend", payload, qos=1)
        listener.ask_again(DEVICE, 1, 6)
        eventually(lambda: len(listener.heard("counts")) == 9)
        pass_time(device, 1)
        eventually(lambda: len(listener.records()) == 7)
    assert seqs(listener.heard("counts"))[6:] == [1, 2, 3, 7]
    assert sum("Ignored a resend request" in message for message in caplog.messages) == 5


def test_a_refused_record_is_reported_and_sent_until_it_is_taken(tmp_path, broker, listener):
    broker.refuse(COUNTS)
    with open_service(tmp_path, broker.url) as device:
        pass_time(device, 3)
        problem = eventually(lambda: listener.last("status").get("problems", {}).get("broker"))
        assert f"refused a message on {COUNTS} (Not authorized)" in problem
        assert device.journal.outbox.unsent() == 3
        broker.refuse(None)
        eventually(lambda: seqs(listener.records()) == [1, 2, 3])
        eventually(lambda: "broker" not in listener.last("status")["problems"])


def test_a_link_that_hangs_is_given_up_for_a_new_one(tmp_path, broker, listener, monkeypatch):
    monkeypatch.setattr(connection, "ANSWER_TIMEOUT_S", 0.5)
    with Relay(broker.port) as relay, open_service(tmp_path, relay.url) as device:
        eventually(lambda: listener.heard("status"))
        relay.hung = True
        pass_time(device, 2)
        eventually(lambda: "stopped answering" in (device.uplink.fault or ""))
        relay.hung = False
        eventually(lambda: seqs(listener.records()) == [1, 2])


def test_a_backlog_and_its_tracks_drain_behind_new_records(tmp_path, broker, listener):
    """The link stops partway through the backlog, so that the new record is there before it goes on."""
    broker.kill()
    live_through(write_site(tmp_path, broker.url), Day(lasting(400.25)), every(10))
    broker.refuse(COUNTS)
    broker.start()
    eventually(listener.ready.is_set)
    with open_service(tmp_path, broker.url) as device:
        eventually(lambda: device.uplink.fault)
        pass_time(device, 1)
        eventually(lambda: not device.journal.has_unstored)
        newest = f"{device.journal.head.epoch}-{device.journal.head.seq}"
        broker.refuse(None)
        eventually(
            lambda: len(listener.records()) == device.journal.head.number and len(listener.heard("tracks")) == 40
        )
    assert [record["id"] for record in listener.heard("counts")].index(newest) < 100
    assert summed(listener.records()) == (41, 0)


@pytest.mark.parametrize("way", ["file", "credential", "certificate"])
def test_the_deployed_broker_takes_a_device_over_tls(tmp_path, monkeypatch, caplog, way):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    broker = secured_broker(tmp_path, [DEVICE], client_certificates=way == "certificate")
    issue(tmp_path, DEVICE, days=10)
    mqtt = (
        'ca_file = "ca.crt"\nhome_assistant = true\ncrossings = true\n'
        + {
            "file": 'password_file = "password"',
            "credential": 'password_credential = "password"',
            "certificate": f'cert_file = "{DEVICE}.crt"\nkey_file = "{DEVICE}.key"',
        }[way]
    )
    with broker, Subscriber(broker.port, log_in(tmp_path, certificate=way == "certificate")) as collector:
        with open_service(tmp_path, broker.url, mqtt) as device:
            pass_time(device, 1)
            eventually(collector.records)
            collector.ask_again(DEVICE, 1, 1)
            eventually(lambda: len(collector.payloads("counts")) == 2)
        eventually(lambda: collector.payloads("availability") == [b"online", b"offline"])
    problems = collector.last("status")["problems"]
    assert [problem[:20] for problem in problems.values()] == ["a certificate expire"] * (way == "certificate")
    assert PASSWORD not in caplog.text


def test_the_deployed_acl_confines_a_device_to_its_own_topics(tmp_path):
    with (
        secured_broker(tmp_path, [DEVICE, "neighbour"]) as broker,
        Subscriber(broker.port, log_in(tmp_path)) as collector,
        Subscriber(broker.port, log_in(tmp_path, "neighbour")) as neighbour,
    ):
        for topic in (COUNTS, f"{COUNTS}/resend", f"footfall/{DEVICE}/status", "footfall/neighbour/counts"):
            neighbour.client.publish(topic, "{}", qos=1)
        eventually(lambda: collector.messages)
        assert [topic for topic, _ in collector.messages] == ["footfall/neighbour/counts"]
        for device in (DEVICE, "neighbour"):
            collector.ask_again(device, 1, 1)
        eventually(lambda: neighbour.messages)
        assert [topic for topic, _ in neighbour.messages] == ["footfall/neighbour/counts/resend"]


def test_home_assistant_is_told_of_each_direction_and_names_stay_text(tmp_path, broker, listener):
    name = "{{ 7 * 7 }}/#"
    lines = "".join(f'[[lines]]\nname = "{line}"\nfrom = [0, 0]\nto = [1, 1]\n' for line in ("middle", name))
    with open_service(tmp_path, broker.url, "home_assistant = true", lines) as device:
        pass_time(device, 1)
        eventually(lambda: any(listener.last("totals").get("totals", {}).values()))
    with Subscriber(broker.port) as latecomer:
        eventually(lambda: len(latecomer.messages) == 8)
    retained = dict(latecomer.messages)
    sensors = json.loads(retained[f"homeassistant/device/{DEVICE}/config"])["components"].values()
    shown = {}
    for sensor in (sensor for sensor in sensors if "state_class" in sensor):
        key = sensor["value_template"].removeprefix("{{ value_json.totals.").removesuffix(" }}")
        assert key.isidentifier()
        shown[sensor["name"]] = json.loads(retained[sensor["state_topic"]])["totals"][key]
    pedestrians = {"middle in": 1, "middle out": 0, f"{name} in": 0, f"{name} out": 0}
    assert shown == pedestrians | {f"{sensor} cyclists": 0 for sensor in pedestrians}
