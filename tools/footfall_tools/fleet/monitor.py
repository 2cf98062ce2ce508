"""Follows the retained messages of every device."""

import secrets
import time
from collections import defaultdict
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
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.devices: dict[str, Device] = defaultdict(Device)
        self._retained_s = time.monotonic()
        for name in ("availability", *FIELDS):
            connection.subscribe(topic("+", name), self._subscribed, qos=0)
            while connection.in_flight:  # one at a time, since a broker limits what it queues for a client
                self.poll(QUIET_S)
        deadline_s = time.monotonic() + LONGEST_WAIT_S
        while time.monotonic() < min(self._retained_s + QUIET_S, deadline_s):
            self.poll(QUIET_S / 5)

    def poll(self, timeout_s: float) -> None:
        self.connection.poll(timeout_s)
        while self.connection.received:
            message = self.connection.received.pop(0)
            if message.retain:
                self._retained_s = time.monotonic()
            if message.payload:
                with suppress(ValueError):
                    self._record(*split_topic(message.topic), bytes(message.payload))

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
