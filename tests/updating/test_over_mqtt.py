"""`footfall-tools push`, mosquitto, and the service with its real pipeline."""

import base64
from contextlib import ExitStack
from pathlib import Path

import pytest

from footfall.base.errors import FootfallError
from footfall.link.envelope import fingerprint
from footfall.model.bundle import load_model
from footfall.site.geometry import Geometry
from footfall.site.writer import with_geometry
from footfall_tools.fleet import push as push_module
from footfall_tools.fleet.keys import HEADING
from support.appliance import DEVICE, open_service
from support.brokers import eventually, seqs, summed
from support.bundles import as_bytes, blind, good
from support.pushing import KEY, LEFT, MIDDLE, SPARE, STRANGER, device_running, signed, trusting
from support.stored import STORED
from support.strict_broker import strict_broker
from support.workstation import tools

SHIPPED = load_model().name


@pytest.fixture
def push(tmp_path, broker, listener, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(push_module, "ANSWER_S", 300)
    Path("key").write_bytes(HEADING + b"\n" + base64.b64encode(bytes(KEY)))
    Path("good.npz").write_bytes(as_bytes(good()))
    Path("blind.npz").write_bytes(as_bytes(blind()))

    def push(*options, devices=1):
        eventually(lambda: len({topic for topic, _ in list(listener.messages) if topic.endswith("/state")}) >= devices)
        return tools("push", "--broker", broker.url, "--key", "key", "--all", *options)

    return push


def answer(listener):
    return listener.last("update/state").get("model") or {"state": None}


def all_records(listener):
    eventually(lambda: listener.payloads("availability")[-1] == b"offline")
    records = listener.records()
    for epoch in in_turn(records, "epoch"):
        own = [record for record in records if record["epoch"] == epoch]
        assert seqs(own) == list(range(1, len(own) + 1))
    return records


def in_turn(records, key):
    return list(dict.fromkeys(record[key] for record in records))


def test_a_good_model_is_promoted_and_rolled_back_and_nobody_is_missed(tmp_path, broker, listener, push):
    with device_running(tmp_path, broker.url) as street:
        assert f"{DEVICE}: tuned in shadow" in push("good.npz")
        street.busy = True
        eventually(lambda: listener.last("status")["model"] == "tuned" == listener.last("counts").get("model"))
        assert (answer(listener)["state"], answer(listener)["comparison"]["ratio"]) == ("promoted", 1)
        assert f"rolled back to {SHIPPED}: tuned is removed" in push("--rollback", "tuned")
        eventually(lambda: listener.last("counts")["model"] == SHIPPED)
    records = all_records(listener)
    assert summed(records) == (street.walkers, 0)
    assert [a["end"] for a in records[:-1]] == [b["start"] for b in records[1:]]
    assert listener.payloads("update/model/set")[-1] == b""


def test_a_model_that_finds_nobody_waits_through_an_empty_street_and_a_restart_and_never_counts(
    tmp_path, broker, listener, push
):
    with device_running(tmp_path, broker.url) as street:
        push("blind.npz")
        pushed_s = street.time_s
        eventually(lambda: street.time_s > pushed_s + 60)
    assert answer(listener)["state"] == "shadow"
    with device_running(tmp_path, broker.url) as street:
        street.busy = True
        eventually(lambda: answer(listener)["state"] == "rejected")
    assert answer(listener)["comparison"]["ratio"] == 0
    records = all_records(listener)
    assert (in_turn(records, "model"), summed(records)) == ([SHIPPED], (street.walkers, 0))


def test_bad_updates_are_refused_with_a_reason_while_counting_goes_on(tmp_path, broker, listener):
    body, state = as_bytes(good()), lambda: listener.last("update/state")

    def send(payload):
        listener.client.publish(f"footfall/{DEVICE}/update/model/set", payload, qos=1, retain=True)
        return eventually(lambda: [one for one in state().values() if fingerprint(payload) in str(one)])[0]

    with device_running(tmp_path, broker.url, trusting(KEY, SPARE)) as street:
        street.busy = True
        assert "not a Footfall model" in send(signed(body[:-100], 5, key=SPARE))["reason"]
        for payload, reason in [
            (body, "not signed"),
            (signed(body, 6, key=STRANGER), "signature is wrong"),
            (signed(body, 6)[:-1], "truncated"),
            (signed(body + bytes(1_000_000), 6), "larger than the limit"),
            (signed(body, 4), "replay"),
            (signed(body, 6, device="pole-8"), "addressed to the model of device pole-8"),
            (signed(body, 6, kind="site"), "addressed to the site"),
        ]:
            assert reason in send(payload)["reason"]
            assert (state()["model"]["counter"], state()["refused"]["update"]) == (5, fingerprint(payload))
    records = all_records(listener)
    assert street.walkers
    assert (in_turn(records, "model"), summed(records)) == ([SHIPPED], (street.walkers, 0))


def test_an_offline_device_gets_new_lines_on_its_return(tmp_path, broker, listener, push):
    Path("lines.toml").write_text(with_geometry('[mqtt]\nurl = "mqtt://127.0.0.1:1"\n', Geometry(lines=(MIDDLE, LEFT))))
    with device_running(tmp_path, broker.url):
        pass
    assert "offline: it will get this when it returns" in push("lines.toml")
    with device_running(tmp_path, broker.url) as street:
        eventually(lambda: listener.last("status")["geometry"]["source"] == "push")
        street.busy = True
        eventually(lambda: street.walkers)
    records = all_records(listener)
    assert in_turn(records, "revision") == [1, 2]
    assert summed([record for record in records if record["revision"] == 2], "left") == (street.walkers, 0)
    assert [line["name"] for line in listener.last("geometry")["geometry"]["lines"]] == ["middle", "left"]


def test_a_staged_roll_out_stops_at_a_failure_and_otherwise_goes_on(tmp_path, broker, listener, push):
    with ExitStack() as fleet:
        first, _ = (fleet.enter_context(device_running(tmp_path / name, broker.url, device=name)) for name in "ab")
        first.busy = True
        with pytest.raises(FootfallError, match="roll-out is stopped: a did not") as error:
            push("blind.npz", "--first", 1, "--device", "a", devices=2)
        assert "a: blind rejected: it finds 0.00 times as many people" in error.value.printed
        assert "footfall/b/update/model/set" not in dict(listener.messages)
        printed = push("good.npz", "--first", 1, "--device", "a")
        assert printed.index("a: tuned promoted") < printed.index("b: tuned in shadow")
        assert "b: tuned promoted: forced by the operator" in push("good.npz", "--force")
        with pytest.raises(FootfallError, match="knows no device 'c'"):
            push("good.npz", "--device", "c")


@pytest.mark.usefixtures("push")
def test_a_named_device_is_followed_where_wildcards_bring_no_retained_message(tmp_path, broker, listener):
    Path("left.toml").write_text(with_geometry("", Geometry(lines=(LEFT,))))
    with open_service(tmp_path, broker.url, more=trusting(KEY)), strict_broker(broker.port) as front:
        eventually(lambda: listener.heard("update/state"))
        said = tools("push", "left.toml", "--broker", front.url, "--key", "key", "--device", DEVICE)
    assert "applied" in said.splitlines()[-1]


def test_only_a_device_that_reads_bearings_is_pushed_them(tmp_path, broker, listener, push):
    for name in ("geometry", "update/state"):
        payload = (STORED / f"messages/{name.replace('/', '-')}.json").read_bytes()
        listener.client.publish(f"footfall/pole-1/{name}", payload, qos=1, retain=True).wait_for_publish()
    Path("lines.toml").write_text('lines = [{ name = "gate", from = [0.5, 0], to = [0.5, 1], bearing = 45 }]')
    with device_running(tmp_path / "new", broker.url):
        assert "pole-1: the bearings are left out" in push("lines.toml", devices=2)
        eventually(lambda: listener.last("geometry").get("bearings") == {"gate": 45})
    (to_released,) = [payload for topic, payload in listener.messages if topic == "footfall/pole-1/update/site/set"]
    assert b'"gate"' in to_released
    assert b"bearing" not in to_released
