"""The device sends its epoch to itself through the broker, and learns two things that MQTT does not tell it.

- MQTT 3.1.1 acknowledges a message that the ACL refuses. An echo shows that the broker accepts the device's id.
- The message is retained. Another epoch there, on one connection after another, is a device with the same id.
"""

import time

from footfall.link.connection import Connection
from footfall.link.envelope import set_topic
from footfall.link.messages import topic

ECHO_WAIT_S = 3.0
RETRY_S = 60.0  # while there is no echo, since the ACL may be corrected at any time
MOST_UNANSWERED, REST_S = 3, 6 * 3600.0  # some brokers answer a forbidden message by closing the connection
CLASH_SHOWN_S = 900.0  # longer than the other device can take to connect again


def echo_topic(device: str) -> str:
    """It is beside the updates' topics, which every ACL made for Footfall lets a device both read and write."""
    return topic(device, set_topic("epoch"))


def explain_silence(device: str) -> str:
    return (
        f"the broker acknowledges messages but does not pass on {echo_topic(device)}, so it may be dropping the "
        "counts too: check id, and allow the device's topics in the broker's ACL"
    )


def is_echoed(connection: Connection, device: str) -> bool:
    """For a client beside the service. Its message is empty, which the service ignores."""
    connection.subscribe(echo_topic(device))
    connection.publish(echo_topic(device), b"")
    deadline_s = time.monotonic() + ECHO_WAIT_S
    while all(message.retain for message in connection.received):
        if time.monotonic() >= deadline_s:
            return False
        connection.poll(ECHO_WAIT_S / 10)
    return True


class Echo:
    """It lasts for the whole run. `needed` says that an acknowledgement alone proves nothing."""

    def __init__(self, device: str, epoch: str, needed: bool) -> None:
        self.topic = echo_topic(device)
        self._device, self._epoch, self._needed = device, epoch.encode(), needed
        self._heard = self._has_been_heard = self._subscribed = self._found_another = self._found_another_before = False
        self._unanswered = 0
        self._connected_s = self._due_s = self._resting_until_s = self._clash_until_s = 0.0

    @property
    def proves_acceptance(self) -> bool:
        return self._heard or not self._needed

    @property
    def awaited(self) -> bool:
        return not self.proves_acceptance and time.monotonic() < self._connected_s + ECHO_WAIT_S

    @property
    def fault(self) -> str | None:
        return None if self.proves_acceptance or self.awaited else explain_silence(self._device)

    @property
    def clash(self) -> str | None:
        if time.monotonic() >= self._clash_until_s:
            return None
        return f"another device also has the id {self._device}, and each cuts the other's link: give each its own id"

    def start(self) -> None:
        """Call this for each new connection."""
        self._found_another_before, self._found_another = self._found_another, False
        self._heard = self._subscribed = False
        self._connected_s = self._due_s = time.monotonic()
        if self._unanswered >= MOST_UNANSWERED:
            self._unanswered, self._resting_until_s = 0, self._connected_s + REST_S

    def send_if_due(self, connection: Connection) -> None:
        now_s = time.monotonic()
        if now_s < max(self._due_s, self._resting_until_s) or (self._subscribed and self.proves_acceptance):
            return
        self._due_s, self._subscribed = now_s + RETRY_S, True
        self._unanswered += 1
        connection.subscribe(self.topic)
        connection.publish(self.topic, self._epoch, self._answered, retain=True)

    def hear(self, payload: bytes) -> None:
        if payload == self._epoch:
            self._heard = self._has_been_heard = True
        elif payload and self._has_been_heard:
            self._found_another = True
            if self._found_another_before:  # once may only be a broker that has gone back to what it last saved
                self._clash_until_s = time.monotonic() + CLASH_SHOWN_S

    def _answered(self, _refusal: str | None) -> None:
        self._unanswered = 0
