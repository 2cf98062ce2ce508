import json
import time

import pytest

from support.databases import status
from support.strict_broker import strict_broker
from support.workstation import tools


@pytest.fixture
def retain(listener):
    def retain(device, availability="online", age_s=0, **changes):
        listener.client.publish(f"footfall/{device}/availability", availability, qos=1, retain=True)
        sent = listener.client.publish(*status(device, at_s=time.time() - age_s, **changes), qos=1, retain=True)
        sent.wait_for_publish()

    return retain


def test_the_check_fails_for_an_offline_stale_blind_or_unreadable_device(broker, retain):
    assert "knows no device" in tools("fleet", "--broker", broker.url, "--check", exit_code=1)
    retain("well", age_s=240, site="[red]\x1b[2J", unsent=12)
    table = tools("fleet", "--broker", broker.url, "--check").splitlines()
    assert " ".join(table[1].split()) == "well [red]?[2J online 4 min 0.1.0 street-1 1 (site file) ok synced 12"
    retain("gone", "offline")
    retain("hung", age_s=2000)
    retain("blind", camera="covered")
    retain("newer", schema=2)
    found = json.loads(tools("fleet", "--broker", broker.url, "--check", "--json", exit_code=1))["devices"]
    assert {one["device"]: [fault.split(":")[0] for fault in one["faults"]] for one in found} == {
        "well": [],
        "gone": ["offline"],
        "hung": ["stale"],
        "blind": ["blind"],
        "newer": ["its status is unreadable", "it has sent no status"],
    }
    assert "blind: blind: the camera is covered" in tools("fleet", "--broker", broker.url)


@pytest.mark.parametrize("problem", ["disk", "outbox", "broker", "identity"])
def test_the_check_fails_for_a_device_whose_counts_are_at_risk(broker, retain, problem):
    retain("pole-1", problems={problem: "advice"})
    assert "pole-1: advice" in tools("fleet", "--broker", broker.url, "--check", exit_code=1)


def test_doubt_is_shown_whatever_its_cause_and_does_not_fail_the_check(broker, retain):
    retain("pole-1", doubt="rotation", problems={"doubt": "the picture seems to be on its side"})
    retain("pole-2", doubt="fog\x1b", problems={"doubt": "the street seems to be foggy"})
    lines = tools("fleet", "--broker", broker.url, "--check").splitlines()
    assert [line.split()[-1] for line in lines[:3]] == ["doubt", "rotation", "fog?"]
    assert lines[-2:] == ["pole-1: the picture seems to be on its side", "pole-2: the street seems to be foggy"]


def test_a_list_brings_in_devices_that_never_connected_and_leaves_out_replaced_ones(broker, retain, tmp_path):
    retain("old", "offline")
    (tmp_path / "devices.csv").write_text("id,replaces\nold,\nnew,old\n")
    check = ("fleet", "--broker", broker.url, "--devices", tmp_path / "devices.csv", "--check")
    assert "new: it has sent no status" in tools(*check, exit_code=1)
    retain("new")
    assert "old" not in tools(*check)


def test_a_fleet_larger_than_the_brokers_queue_is_seen_whole(broker, listener):
    for number in range(1500):
        listener.client.publish(f"footfall/pole-{number}/availability", "online", retain=True)
        sent = listener.client.publish(*status(f"pole-{number}"), qos=1, retain=True)
    sent.wait_for_publish()
    found = json.loads(tools("fleet", "--broker", broker.url, "--json"))["devices"]
    assert sum(one["online"] and one["status"] is not None for one in found) == 1500


def test_listed_devices_are_seen_where_wildcards_bring_no_retained_message(broker, retain, tmp_path):
    names = [f"pole-{number}" for number in range(15)]  # they have more topics than a connection may subscribe to
    for name in names:
        retain(name)
    (tmp_path / "devices.csv").write_text("\n".join(["id", *names]))
    with strict_broker(broker.port) as front:
        assert "give --devices" in tools("fleet", "--broker", front.url)
        found = tools("fleet", "--broker", front.url, "--devices", tmp_path / "devices.csv", "--check", "--json")
    assert {one["device"] for one in json.loads(found)["devices"] if one["online"]} == set(names)
