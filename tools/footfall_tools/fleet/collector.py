"""Moves messages from the broker to the database, and acknowledges each only once it is committed."""

import hashlib
import logging
import secrets
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from paho.mqtt.client import MQTTMessage
from sqlalchemy import select

from footfall.base.errors import FootfallError
from footfall.base.token_bucket import TokenBucket
from footfall.link.connection import Connection, Session
from footfall.link.messages import topic
from footfall.link.security import LinkFault
from footfall.link.uplink import explain_refusal
from footfall.site.mqtt import MqttSettings
from footfall_tools.fleet.access import COLLECTOR
from footfall_tools.fleet.device_list import ListedSites
from footfall_tools.store import gaps, schema, validation
from footfall_tools.store.batch import Batch, Sites, expire
from footfall_tools.store.database import Database, DatabaseFault
from footfall_tools.store.drivers import is_url

log = logging.getLogger(__name__)


BATCH_MESSAGES = 1000  # more means fewer commits, but other collectors wait longer for their turn
BATCH_BYTES = 2_000_000
LONGEST_BATCH_S, QUIET_S, POLL_S = 0.5, 0.02, 0.25
KEEP_SESSION_S = 7 * 86_400
SWEEP_PERIOD_S = 0.5
BUSY_SWEEP_PERIOD_S = 120.0  # while messages queue at the broker, most missing records are in that queue
EXPIRY_PERIOD_S = 600.0
WAITING_PERIOD_S = 1.0
RETRY_S = 2.0
REQUESTS_BEFORE_WARNING = 5
STILL_MISSING = "%s has not sent records %d to %d of epoch %r, although it was asked. The table `gaps` lists them."
CONFLICT = (
    "%s sent two different records as %r. Both are counted, and the table `conflicts` lists them. "
    "If two devices have this id, give each its own."
)


class Collector:
    def __init__(
        self,
        settings: MqttSettings,
        address: str,
        group: str | None,
        keep_tracks_days: float,
        device_list: Path | None = None,
    ) -> None:
        self.stopping = threading.Event()
        self.stored = 0
        self._settings, self._address, self._keep_tracks_days = settings, address, keep_tracks_days
        self._prefix = f"$share/{group}/" if group else ""
        self._listed = ListedSites(device_list) if device_list else None
        self._reconnected: set[str] = set()
        self._served_device = ""  # the last to have had waiting records stored
        self._waiting_due_s = 0.0
        self._warnings = TokenBucket(20, 1 / 60)
        self._has_subscribed = False

    def run(self) -> None:
        """Collect until stopped. A fault at the start is likely a mistake, so it is raised. Later ones are retried."""
        while not self.stopping.is_set():
            try:
                with (
                    Database(self._address, create=True) as database,
                    Connection(self._settings, COLLECTOR, self._session(database)) as connection,
                ):
                    self._serve(connection, database)
            except (LinkFault, DatabaseFault) as fault:
                if not self._has_subscribed:
                    raise
                self._warn("Trying again: %s", fault)
                self.stopping.wait(RETRY_S)

    def _session(self, database: Database) -> Session:
        """A session belongs to one database, and not to its copy on another host or in another folder."""
        if self._prefix:  # no session, because the broker would keep queueing messages for a member that is away
            return Session(f"{COLLECTOR}.{secrets.token_hex(6)}", 0, 2 * BATCH_MESSAGES)
        with database.transaction() as connection:
            salt = connection.scalar(select(schema.session.c.salt))
        place = self._address if is_url(self._address) else Path(self._address).absolute()
        name = hashlib.sha256(f"{socket.gethostname()} {place}{salt}".encode()).hexdigest()[:12]
        return Session(f"{COLLECTOR}.{name}", KEEP_SESSION_S, 2 * BATCH_MESSAGES)

    def _serve(self, connection: Connection, database: Database) -> None:
        self._subscribe(connection)
        swept_s, expiry_due_s = time.monotonic(), 0.0
        while not self.stopping.is_set():
            messages = _receive_batch(connection, min(POLL_S, max(0.0, self._waiting_due_s - time.monotonic())))
            if messages:
                self._store(messages, database)
            for message in messages:
                connection.acknowledge(message)
            now_s = time.monotonic()
            if now_s - swept_s >= (SWEEP_PERIOD_S if len(messages) < BATCH_MESSAGES / 4 else BUSY_SWEEP_PERIOD_S):
                self._ask_for_gaps(connection, database)
                swept_s = time.monotonic()
            if now_s >= self._waiting_due_s:
                self._store_waiting(database)
            if now_s >= expiry_due_s:
                expiry_due_s = now_s + EXPIRY_PERIOD_S
                expire(database, time.time(), self._keep_tracks_days)

    def _subscribe(self, connection: Connection) -> None:
        """A shared subscription gets no retained messages, so every member subscribes to those topics itself."""
        refusals: list[str | None] = []
        for name in ("counts", "tracks"):
            connection.subscribe(self._prefix + topic("+", name), refusals.append)
        for name in ("status", "geometry", "checks", "availability"):
            connection.subscribe(topic("+", name), refusals.append, qos=0)
        while connection.in_flight:
            connection.poll(POLL_S)
        if refusal := next(filter(None, refusals), None):
            raise LinkFault(f"the broker refused a subscription ({refusal}): check its ACL, and that it allows --group")
        self._has_subscribed = True
        log.info("Collecting from %s.", self._settings.address)

    def _store(self, messages: list[MQTTMessage], database: Database) -> None:
        batch = Batch(time.time(), self._sites())
        for message in messages:
            name, payload = message.topic, bytes(message.payload)
            if not name.endswith("/availability"):
                batch.add(name, payload)
            elif payload == b"online" and not message.retain:
                with suppress(ValueError):
                    self._reconnected.add(validation.split_topic(name)[0])
        self.stored += batch.store(database)
        self._report(batch)

    def _store_waiting(self, database: Database) -> None:
        """This gets at most half of the time, and the rest is for new messages."""
        batch, started_s = Batch(time.time()), time.monotonic()
        device, new = batch.store_waiting(database, self._served_device)
        now_s = time.monotonic()
        self.stored, self._served_device = self.stored + new, device or ""
        self._waiting_due_s = now_s + (now_s - started_s if device else WAITING_PERIOD_S)
        self._report(batch)

    def _sites(self) -> Sites | None:
        if self._listed is None:
            return None
        try:
            self._listed.refresh()
        except FootfallError as error:
            self._warn("Keeping the last device list: %s", error)
        return self._listed.sites

    def _report(self, batch: Batch) -> None:
        for _, name, reason, _ in batch.set_aside:
            self._warn("Set aside a message on %.100r: %.200r", name, reason)
        for record in batch.conflicts:
            self._warn(CONFLICT, record.counts.device, record.counts.id)

    def _ask_for_gaps(self, connection: Connection, database: Database) -> None:
        if self._reconnected:
            gaps.retry_soon(database, self._reconnected, time.time())
            self._reconnected = set()
        for gap in gaps.sweep(database, time.time()):
            request = msgspec.json.encode(gap.resend)
            connection.publish(topic(gap.device, "counts/resend"), request, self._warn_if_refused)
            if gap.requests == REQUESTS_BEFORE_WARNING:
                self._warn(STILL_MISSING, gap.device, gap.seq, gap.seq_last, gap.epoch)

    def _warn_if_refused(self, refusal: str | None) -> None:
        if refusal:
            self._warn("%s", explain_refusal(topic("+", "counts/resend"), refusal))

    def _warn(self, text: str, *values: object) -> None:
        if self._warnings.spend():
            log.warning(text, *values)


def _receive_batch(connection: Connection, wait_s: float) -> list[MQTTMessage]:
    """Receive messages until there is a full batch or a pause."""
    connection.poll(wait_s)
    heard_s = started_s = time.monotonic()
    size = sized = 0
    while 0 < (count := len(connection.received)) < BATCH_MESSAGES:
        size, sized = size + sum(len(message.payload) for message in connection.received[sized:]), count
        if size >= BATCH_BYTES:
            break
        connection.poll(QUIET_S)
        now_s = time.monotonic()
        if len(connection.received) > count:
            heard_s = now_s
        if now_s - heard_s >= QUIET_S or now_s - started_s >= LONGEST_BATCH_S:
            break
    messages, connection.received = connection.received, []
    return messages
