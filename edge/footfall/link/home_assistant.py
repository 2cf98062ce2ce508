"""Home Assistant's MQTT device discovery: sensors for each class and direction of each line, each zone, and health."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import msgspec

from footfall.counting.crossings import DIRECTIONS
from footfall.counting.intervals import Reading
from footfall.link.messages import topic
from footfall.site.geometry import Geometry, Line, Zone


class RoadUser(NamedTuple):
    """What sets one class's sensors apart. Home Assistant keeps a sensor's history only while its key is the same."""

    key_prefix: str
    name_suffix: str
    icon: str
    unit: str


PEDESTRIAN = RoadUser("", "", "mdi:walk", "people")
CYCLIST = RoadUser("cyclists_", " cyclists", "mdi:bike", "cyclists")


def discovery_topic(device: str) -> str:
    return f"homeassistant/device/{device}/config"


def sensor_key(line: str, direction: str) -> str:
    """The key replaces the line's name in ids and templates, where the name could be read as code."""
    return f"{direction}_{hashlib.sha256(line.encode()).hexdigest()[:12]}"


def discovery(
    device: str,
    site: str,
    version: str,
    lines: Sequence[Line],
    zones: Sequence[Zone] = (),
    history: Iterable[Geometry] = (),
) -> bytes:
    """The sensors of any other line or zone in `history` are removed.

    Home Assistant keeps a sensor that is merely left out, and removes one that is listed with only its platform. The
    entry stays for as long as the history has it, so that a Home Assistant that was cut off still gets it.
    """
    status = {"state_topic": topic(device, "status"), "entity_category": "diagnostic"}
    components: dict[str, dict[str, Any]] = {
        "camera": {"platform": "sensor", "name": "Camera", "value_template": "{{ value_json.camera.state }}", **status},
        "problem": {
            "platform": "binary_sensor",
            "device_class": "problem",
            "value_template": "{{ 'ON' if value_json.problems else 'OFF' }}",
            **status,
        },
        "doubt": {
            "platform": "sensor",
            "name": "Doubt",
            "value_template": "{{ value_json.doubt or 'no doubt' }}",
            **status,
        },
    }
    components.update(_counting_sensors(device, lines, zones))
    removed = {
        key: {"platform": "sensor"} for one in history for key, _ in _counting_sensors(device, one.lines, one.zones)
    }
    announced = {key: {**part, "unique_id": f"footfall_{device}_{key}"} for key, part in components.items()}
    return msgspec.json.encode(
        {
            "device": {"identifiers": [f"footfall_{device}"], "name": site, "model": "Footfall", "sw_version": version},
            "origin": {"name": "Footfall", "sw_version": version},
            "availability_topic": topic(device, "availability"),
            "components": removed | announced,
        }
    )


def _counting_sensors(
    device: str, lines: Sequence[Line], zones: Sequence[Zone]
) -> Iterator[tuple[str, dict[str, Any]]]:
    for user, line in product((PEDESTRIAN, CYCLIST), lines):
        for direction, label in zip(DIRECTIONS, (line.labels.inward, line.labels.outward), strict=True):
            key = user.key_prefix + sensor_key(line.name, direction)
            sensor = {
                "platform": "sensor",
                "name": f"{line.name} {label}{user.name_suffix}",
                "icon": user.icon,
                "state_class": "total_increasing",
                "unit_of_measurement": user.unit,
                "state_topic": topic(device, "totals"),
                "value_template": f"{{{{ value_json.totals.{key} }}}}",
            }
            yield key, sensor
    for zone in zones:
        sensor = {
            "platform": "sensor",
            "name": f"{zone.name} occupancy",
            "icon": "mdi:account-group",
            "state_class": "measurement",
            "unit_of_measurement": "people",
            "state_topic": topic(device, "occupancy"),
            "value_template": f"{{{{ value_json.zones.get({_template_text(zone.name)}) }}}}",
        }
        yield sensor_key(zone.name, "zone"), sensor


def _template_text(text: str) -> str:
    """A Jinja string in which every character but an ASCII letter or digit is escaped, so that none is read as code."""
    return "'" + re.sub(r"[^A-Za-z0-9]", lambda found: f"\\U{ord(found[0]):08x}", text) + "'"


def totals(lines: Sequence[str], reading: Reading) -> dict[str, int]:
    """By the sensors' keys."""
    return {
        user.key_prefix + sensor_key(line, direction): total
        for user, by_line in ((PEDESTRIAN, reading.totals), (CYCLIST, reading.cyclist_totals))
        for line in lines
        for direction, total in zip(DIRECTIONS, by_line.get(line, (0, 0)), strict=True)
    }
