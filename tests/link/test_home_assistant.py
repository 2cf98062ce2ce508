import json

import pytest
from jinja2 import Template

from footfall.link.home_assistant import discovery, sensor_key
from footfall.site.geometry import Zone
from support.appliance import DEVICE, open_service
from support.brokers import eventually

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
