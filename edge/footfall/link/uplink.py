"""The thread that keeps a connection to the broker and decides what goes over it."""

import random
import threading
import time
from collections import deque
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Protocol

import msgspec

from footfall.base.token_bucket import TokenBucket
from footfall.link.connection import TOO_LARGE, Connection, LoginRefused
from footfall.link.delivery import Delivery, Resends
from footfall.link.echo import Echo
from footfall.link.envelope import KINDS, set_topic
from footfall.link.inbox import Inbox
from footfall.link.message_store import MessageStore
from footfall.link.messages import LiveCrossing, Status, Track, topic
from footfall.link.security import LinkFault
from footfall.site.mqtt import MqttSettings

POLL_S = 0.2  # the longest that a live message waits
FIRST_RETRY_S, LONGEST_RETRY_S = 1.0, 120.0  # each try costs a TLS handshake of some kilobytes
STEADY_S = 60.0  # a connection that lasts this long resets the time between tries
STATUS_PERIOD_S = 300.0  # shorter costs data: a status is twice the size of a record
CHANGE_BURST, CHANGES_PER_S = 20, 1 / 600  # a status also goes out when something changes, unless it keeps changing
SYNC_WAIT_S = 35.0  # for the clock to be set once the network is up; timesyncd tries every 30 s
GOODBYE_S = 5.0  # at the end, how long to wait for the broker's next answer
MOST_LIVE = 500
LARGEST_REQUEST_BYTES = 4096


class Reporter(Protocol):
    """What the link needs to know of the device."""

    def status(self) -> Status: ...

    def condition(self) -> Hashable:
        """Return a value that changes when a new status is worth sending."""

    def awaits_sync(self) -> bool:
        """Whether unsent records may yet be given better times."""


class Retained(Protocol):
    """The other retained messages. Each is sent on connecting, and when it changes."""

    def prepare(self, connection: Connection) -> None:
        """Read what is needed from the broker, before anything else uses a new connection."""

    def by_topic(self) -> Mapping[str, bytes]: ...


class Uplink:
    def __init__(self, settings: MqttSettings, device: str, epoch: str, outbox: MessageStore, inbox: Inbox) -> None:
        self.connected = False
        self.fault: str | None = None
        self.broker_certificate: bytes | None = None
        self.crossings: deque[LiveCrossing] = deque(maxlen=MOST_LIVE)
        self.tracks: deque[Track] = deque(maxlen=MOST_LIVE)
        self._settings = settings
        self._device = device
        self._outbox = outbox
        self._inbox = inbox
        self._update_topics = {topic(device, set_topic(kind)): kind for kind in KINDS}
        self._resends = Resends(outbox, epoch)
        self.echo = Echo(device, epoch, needed=settings.protocol == "3.1.1")
        self._changes = TokenBucket(CHANGE_BURST, CHANGES_PER_S)
        self._retry_s = FIRST_RETRY_S
        self._first_connected_s: float | None = None
        self._refused: dict[str, str] = {}
        self._closing = threading.Event()
        self._deadline_s = float("inf")

    def run(self, reporter: Reporter, retained: Retained) -> None:
        """Keep connecting until `close` is called, and then try once more."""
        while True:
            last_try = self._closing.is_set()
            try:
                with Connection(self._settings, self._device) as connection:
                    self._serve(connection, reporter, retained)
                return
            except LinkFault as fault:
                self.fault = str(fault)
                if isinstance(fault, LoginRefused):
                    self._outbox.note_refusal()
            finally:
                self.connected = False
            if last_try:
                return
            self._closing.wait(self._retry_s * random.uniform(0.5, 1))  # so that devices do not all retry at once
            self._retry_s = min(2 * self._retry_s, LONGEST_RETRY_S)
            self.crossings.clear()  # they are too old to be sent as live messages

    def expect_change(self) -> None:
        """Have the next changes reported at once, however many came before. An operator is waiting for them."""
        self._changes = TokenBucket(CHANGE_BURST, CHANGES_PER_S)

    def close(self, within_s: float) -> None:
        """Ask `run` to deliver what it can, say that the device is offline, and return."""
        self._deadline_s = time.monotonic() + within_s
        self._closing.set()

    def _serve(self, connection: Connection, reporter: Reporter, retained: Retained) -> None:
        retained.prepare(connection)
        connected_s = time.monotonic()
        self._first_connected_s = self._first_connected_s or connected_s
        self.connected, self.fault, self.broker_certificate = True, None, connection.broker_certificate
        self._refused.clear()
        self.echo.start()
        delivery = Delivery(connection, self._outbox, self._resends, self.echo, self._device, self._settings.tracks)
        for name in (topic(self._device, "counts/resend"), *self._update_topics):
            connection.subscribe(name)
        self._retain(connection, topic(self._device, "availability"), b"online")
        sent: dict[str, bytes] = {}
        reported, status_due_s = None, connected_s
        answered_s, in_flight = connected_s, (0, 0)
        while True:
            now_s, closing = time.monotonic(), self._closing.is_set()
            self.echo.send_if_due(connection)
            condition = reporter.condition()
            if now_s >= status_due_s or (condition != reported and self._changes.spend()):
                self._report(connection, reporter)
                reported, status_due_s = condition, now_s + STATUS_PERIOD_S
            for name, payload in retained.by_topic().items():
                if sent.get(name) != payload:
                    sent[name] = payload
                    self._retain(connection, name, payload)
            self._send_live(connection)
            delivery.send(hold_backlog=now_s < self._first_connected_s + SYNC_WAIT_S and reporter.awaits_sync())
            if not closing or in_flight != (connection.in_flight, delivery.delivered):
                answered_s, in_flight = now_s, (connection.in_flight, delivery.delivered)
            idle = not connection.in_flight and not connection.congested and not self.echo.awaited
            if closing and (idle or now_s > min(answered_s + GOODBYE_S, self._deadline_s)):
                break
            connection.poll(POLL_S)
            self._read_requests(connection)
            self.fault = self._refusal(delivery)
            if delivery.delivered or now_s - connected_s > STEADY_S:
                self._retry_s = FIRST_RETRY_S
        self._leave(connection, reporter)

    def _leave(self, connection: Connection, reporter: Reporter) -> None:
        self._report(connection, reporter)
        self._retain(connection, topic(self._device, "availability"), b"offline")
        deadline_s = time.monotonic() + GOODBYE_S
        while connection.in_flight and time.monotonic() < deadline_s:
            connection.poll(POLL_S)

    def _send_live(self, connection: Connection) -> None:
        waiting: deque[LiveCrossing] | deque[Track]
        for name, waiting in (("crossings", self.crossings), ("tracks", self.tracks)):
            while not connection.congested:
                try:
                    message = waiting.popleft()
                except IndexError:
                    break
                connection.publish(topic(self._device, name), msgspec.json.encode(message))

    def _read_requests(self, connection: Connection) -> None:
        for message in connection.received:
            if kind := self._update_topics.get(message.topic):
                self._inbox.put(kind, bytes(message.payload))
            elif message.topic == self.echo.topic:
                self.echo.hear(bytes(message.payload))
            elif not message.retain:  # a retained request would be served again at every connection
                self._resends.ask(bytes(message.payload[:LARGEST_REQUEST_BYTES]))
        connection.received.clear()
        for kind in self._inbox.take_answered():
            connection.publish(topic(self._device, set_topic(kind)), b"", retain=True)

    def _report(self, connection: Connection, reporter: Reporter) -> None:
        self._retain(connection, topic(self._device, "status"), msgspec.json.encode(reporter.status()))

    def _retain(self, connection: Connection, name: str, payload: bytes) -> None:
        connection.publish(name, payload, partial(self._answered, name), retain=True)

    def _answered(self, name: str, refusal: str | None) -> None:
        self._refused.pop(name, None)
        if refusal:
            self._refused[name] = refusal

    def _refusal(self, delivery: Delivery) -> str | None:
        if delivery.refusal:
            return explain_refusal(topic(self._device, "counts"), delivery.refusal)
        return explain_refusal(*min(self._refused.items())) if self._refused else self.echo.fault


def explain_refusal(name: str, reason: str) -> str:
    cure = "raise the broker's limit" if reason.startswith(TOO_LARGE) else "allow this topic in the broker's ACL"
    return f"the broker refused a message on {name} ({reason}): {cure}"
