"""The totals that Home Assistant shows, which never fall.

Home Assistant takes a fall of over a tenth for a meter that was reset, and adds the whole new total to its statistics.
It takes a smaller fall for people to subtract. A state folder that was put back or replaced has lower totals, so each
run goes on from those that the broker has retained.
"""

import time
from collections.abc import Mapping

import msgspec

from footfall.link.connection import Connection
from footfall.link.messages import Totals, topic

RETAINED_WAIT_S = 1.0  # after the broker has answered; MQTT does not say that there is no retained message
POLL_S = 0.1


class RisingTotals:
    """The link's thread calls the methods. Any thread may read `added`. Totals are by the sensors' keys."""

    def __init__(self, device: str, at_start: Mapping[str, int], added: Mapping[str, int]) -> None:
        """`at_start` is the state folder's totals, and `added` is what earlier runs found that they lack."""
        self.topic = topic(device, "totals")
        self.added = {key: amount for key, amount in added.items() if key in at_start}
        self._at_start, self._caught_up = at_start, False

    def catch_up(self, connection: Connection) -> None:
        """Call this on each connection, before `message` is published. Only the first has another run's totals."""
        if not self._caught_up:
            retained = _read_retained(connection, self.topic)
            lacking = {key: total - self._at_start.get(key, 0) for key, total in retained.items()}
            self.added = self.added | {key: more for key, more in lacking.items() if more > self.added.get(key, 0)}
            self._caught_up = True

    def message(self, totals: Mapping[str, int]) -> bytes:
        """The sensors do not read `counts`, where a late or repeated record would look like a total that was reset."""
        shown = {key: total + self.added.get(key, 0) for key, total in totals.items()}
        return msgspec.json.encode(Totals(totals=shown))


def _read_retained(connection: Connection, name: str) -> Mapping[str, int]:
    """Return no totals if the broker has none, or does not let the device read them."""
    connection.subscribe(name, lambda _: None, qos=0)
    while connection.in_flight:
        connection.poll(POLL_S)
    deadline_s = time.monotonic() + RETAINED_WAIT_S
    while not connection.received and time.monotonic() < deadline_s:
        connection.poll(POLL_S)
    connection.unsubscribe(name)
    try:
        return msgspec.json.decode(connection.received.pop().payload, type=Totals).totals
    except (IndexError, ValueError, RecursionError):
        return {}
