"""Follows the retained messages of every device."""

import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from footfall.link.connection import Connection, Session
from footfall.link.messages import GeometryInForce, UpdateState, topic
from footfall.link.security import LinkFault
from footfall.site.geometry import CONTROL_CHARACTER
from footfall.site.mqtt import MqttSettings
from footfall_tools.fleet.access import OPERATOR
from footfall_tools.store.validation import KINDS, ReceivedStatus, read_message, split_topic

QUIET_S = 0.5  # MQTT does not say when the retained messages are all sent
LONGEST_WAIT_S = 20.0
FIELDS = {"status": "status", "geometry": "geometry", "update/state": "updates"}
SUBJECTS = ("availability", *FIELDS)
NAMED_AT_ONCE = 10  # AWS IoT Core allows a connection 50 subscriptions, and 100 messages a second


@dataclass
class Device:
    online: bool = False
    status: ReceivedStatus | None = None
    geometry: GeometryInForce | None = None
    updates: UpdateState | None = None
    unreadable: dict[str, str] = field(default_factory=dict)  # the reason, by topic


def connect(settings: MqttSettings) -> Connection:
    return Connection(settings, OPERATOR, Session(f"{OPERATOR}.{secrets.token_hex(6)}"))


class FleetMonitor:
    def __init__(self, connection: Connection, expected: Collection[str] = ()) -> None:
        """Some brokers give a retained message only for its exact topic. They show just the `expected` devices."""
        self.connection = connection
        self.devices: dict[str, Device] = defaultdict(Device)
        self._retained_s = time.monotonic()
        self._has_retained = False
        # One at a time, since a broker limits what it queues for a client.
        self._read_retained([topic("+", subject)] for subject in SUBJECTS)
        if not self._has_retained:
            self._ask_by_name(list(expected))

    def poll(self, timeout_s: float) -> None:
        self.connection.poll(timeout_s)
        while self.connection.received:
            message = self.connection.received.pop(0)
            if message.retain:
                self._retained_s, self._has_retained = time.monotonic(), True
            if message.payload:
                with suppress(ValueError):
                    self._record(*split_topic(message.topic), bytes(message.payload))

    def _ask_by_name(self, devices: list[str]) -> None:
        """The wildcards stay, and bring whatever the devices send later."""
        for start in range(0, len(devices), NAMED_AT_ONCE):
            topics = [topic(name, subject) for name in devices[start : start + NAMED_AT_ONCE] for subject in SUBJECTS]
            self._read_retained([topics])
            for name in topics:
                self.connection.unsubscribe(name)
        for name in self.devices.keys() - devices:  # those that happened to speak would pass for the whole fleet
            del self.devices[name]

    def _read_retained(self, groups: Iterable[list[str]]) -> None:
        """Subscribe to each group of topics in turn, and wait until their retained messages have come."""
        for topics in groups:
            for name in topics:
                self.connection.subscribe(name, self._subscribed, qos=0)
            while self.connection.in_flight:
                self.poll(QUIET_S)
        deadline_s = time.monotonic() + LONGEST_WAIT_S
        while time.monotonic() < min(self._retained_s + QUIET_S, deadline_s):
            self.poll(QUIET_S / 5)

    def _subscribed(self, refusal: str | None) -> None:
        if refusal:
            raise LinkFault(f"the broker refused a subscription ({refusal}): check its ACL")
        self._retained_s = time.monotonic()

    def _record(self, name: str, subject: str, payload: bytes) -> None:
        device = self.devices[name]
        if subject == "availability":
            device.online = payload == b"online"
            return
        try:
            setattr(device, FIELDS[subject], read_message(payload, KINDS[subject], name))
            device.unreadable.pop(subject, None)
        except ValueError as error:
            device.unreadable[subject] = str(error)


def printable(text: object) -> str:
    """Replace control characters, so that a device's text cannot send commands to the terminal."""
    return CONTROL_CHARACTER.sub("?", str(text))
