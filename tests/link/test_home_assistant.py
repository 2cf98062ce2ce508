import json
import shutil

import pytest
from jinja2 import Template

from footfall.link import totals
from footfall.link.home_assistant import discovery, sensor_key
from footfall.site.geometry import Zone
from support.appliance import DEVICE, open_service, pass_time
from support.brokers import Subscriber, eventually
from support.secured import log_in, secured_broker

CORNERS = [[0, 0], [1, 0], [1, 1]]
REMOVED = {"platform": "sensor"}


def announced(folder, broker, listener, lines, zones, mqtt=""):
    """Run the service with this geometry, and return the components that it announces."""
    more = "".join(f'[[lines]]\nname = "{name}"\nfrom = [0, 0]\nto = [1, 1]\n' for name in lines)
    more += "".join(f'[[zones]]\nname = "{name}"\npoints = {CORNERS}\n' for name in zones)
    listener.messages.clear()
    with open_service(folder, broker.url, f"home_assistant = true\n{mqtt}", more) as device:
        device.recorder.advance(device.recorder.time_s + 2, True)
        eventually(lambda: listener.payloads(f"{DEVICE}/config"))
    eventually(lambda: b"offline" in listener.payloads("availability"))
    return listener.last(f"{DEVICE}/config")["components"]


def test_a_line_or_zone_that_is_removed_takes_its_sensors_with_it(tmp_path, broker, listener):
    before = announced(tmp_path, broker, listener, ["middle", "door"], ["stop", "bench"])
    assert REMOVED not in before.values()
    after = announced(tmp_path, broker, listener, ["middle"], ["bench"])
    gone = {key for key, sensor in before.items() if sensor.get("name", "").startswith(("door", "stop"))}
    assert len(gone) == 5
    assert after == before | dict.fromkeys(gone, REMOVED)
    restored = announced(tmp_path, broker, listener, ["middle", "door"], ["stop", "bench"], "occupancy = false")
    assert restored == before | {sensor_key(name, "zone"): REMOVED for name in ("stop", "bench")}


@pytest.mark.parametrize("name", ["bus-stop", "get", "') }}{{ 7 * 7 }}\\", "café 🚏"])
def test_a_zones_sensor_shows_that_zone_or_nothing(name):
    config = json.loads(discovery("a", "site", "1", [], [Zone(name, tuple(map(tuple, CORNERS)))]))
    template = Template(config["components"][sensor_key(name, "zone")]["value_template"])
    assert template.render(value_json={"zones": {"other": 5, name: 3}}) == "3"
    assert template.render(value_json={"zones": {"other": 5}}) == "None"


def test_totals_go_on_from_the_brokers_after_a_restore(tmp_path, monkeypatch):
    """Home Assistant would add a total that had fallen to its statistics again. This uses the shipped ACL."""
    monkeypatch.setattr(totals, "RETAINED_WAIT_S", 0.2)
    mqtt = 'ca_file = "ca.crt"\npassword_file = "password"\nhome_assistant = true'

    def shown():
        return [message["totals"][sensor_key("middle", "in")] for message in listener.heard("totals")]

    def count_people(people, total):
        with open_service(tmp_path, broker.url, mqtt) as service:
            eventually(lambda: service.uplink.connected)
            for _ in range(people):
                pass_time(service, 1)
            eventually(lambda: shown()[-1:] == [total])

    with secured_broker(tmp_path, [DEVICE]) as broker, Subscriber(broker.port, log_in(tmp_path)) as listener:
        count_people(20, total=20)
        shutil.copytree(tmp_path / "state", tmp_path / "backup", ignore=shutil.ignore_patterns("*.sock"))
        count_people(30, total=50)
        shutil.rmtree(tmp_path / "state")
        (tmp_path / "backup").rename(tmp_path / "state")
        count_people(1, total=51)
        with open_service(tmp_path, None) as offline:
            pass_time(offline, 1)
        count_people(5, total=57)
    assert shown() == sorted(shown())
