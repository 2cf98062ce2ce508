"""Empties the outbox over one connection: new records, then the backlog, then resends, then old tracks."""

import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import msgspec

from footfall.base.errors import Unwritable
from footfall.base.token_bucket import TokenBucket
from footfall.link.connection import Connection
from footfall.link.echo import Echo
from footfall.link.message_store import MessageStore, OutboxMessage
from footfall.link.messages import Resend, topic

log = logging.getLogger(__name__)

WINDOW = 10  # larger drains a backlog faster over a slow link, and keeps live messages waiting longer behind it
FIRST_PAUSE_S, LONGEST_PAUSE_S = 1.0, 300.0  # after a refusal
MOST_REQUESTS = 1000
RESEND_BURST, RESENDS_PER_S = 10_000, 1.0  # bounds what a collector that keeps asking can cost on a metered link


class BatchedQueue:
    """The outbox's messages after some number, fetched a batch at a time."""

    def __init__(self, fetch: Callable[[int], list[OutboxMessage]], after: int) -> None:
        self._fetch = fetch
        self._first = self._after = after
        self._batch: deque[OutboxMessage] = deque()

    def pop(self) -> OutboxMessage | None:
        if not self._batch:
            self._batch.extend(self._fetch(self._after))
        if not self._batch:
            return None
        self._after = self._batch[0].number
        return self._batch.popleft()

    def rewind(self) -> None:
        self._after = self._first
        self._batch.clear()


class Resends:
    """Requests for records that were already sent. It outlives a connection, so reconnecting lifts no limit."""

    def __init__(self, outbox: MessageStore, epoch: str) -> None:
        self._outbox = outbox
        self._epoch = epoch
        self._ranges: deque[tuple[str, int, int]] = deque()
        self._batch: deque[OutboxMessage] = deque()
        self._rate_limit = TokenBucket(RESEND_BURST, RESENDS_PER_S)
        self._warning_limit = TokenBucket(5, 1 / 600)

    def ask(self, payload: bytes) -> None:
        try:
            request = msgspec.json.decode(payload, type=Resend)
        except (ValueError, RecursionError) as error:
            if self._warning_limit.spend():
                log.warning("Ignored a resend request: %.200r", str(error))
            return
        wanted = (request.epoch or self._epoch, request.seq, request.seq_last)
        if len(self._ranges) < MOST_REQUESTS and wanted not in self._ranges:
            self._ranges.append(wanted)

    def pop(self) -> OutboxMessage | None:
        while self._ranges and not self._batch:
            epoch, seq, seq_last = self._ranges.popleft()
            messages, seq = self._outbox.take_again(epoch, seq, seq_last)
            self._batch.extend(messages)
            if seq <= seq_last:
                self._ranges.appendleft((epoch, seq, seq_last))
        return self._batch.popleft() if self._batch and self._rate_limit.spend() else None


class Delivery:
    def __init__(
        self, connection: Connection, outbox: MessageStore, resends: Resends, echo: Echo, device: str, tracks: bool
    ) -> None:
        self.refusal: str | None = None
        self.delivered = 0
        self._connection = connection
        self._outbox = outbox
        self._resends, self._echo = resends, echo
        self._counts_topic, self._tracks_topic = topic(device, "counts"), topic(device, "tracks")
        backlog_end = outbox.newest
        self._new = BatchedQueue(lambda after: outbox.take(after, outbox.newest), backlog_end)
        self._backlog = BatchedQueue(lambda after: outbox.take(after, backlog_end), 0)
        self._tracks = BatchedQueue(outbox.take_tracks, 0) if tracks else None
        self._backlog_done = False
        self._pause_s = FIRST_PAUSE_S
        self._paused_until_s = 0.0

    def send(self, *, hold_backlog: bool) -> None:
        """Send until WINDOW messages await an answer."""
        if time.monotonic() < self._paused_until_s or self._echo.awaited:
            return
        try:
            while self._connection.in_flight < WINDOW and self._send_one(hold_backlog):
                pass
        except Unwritable:  # a record is marked on disk before it is sent; the background writer reports the fault
            self._paused_until_s = time.monotonic() + FIRST_PAUSE_S

    def _send_one(self, hold_backlog: bool) -> bool:
        message = self._new.pop()
        if message is None and not hold_backlog and not self._backlog_done:
            message = self._backlog.pop()
            self._backlog_done = message is None
        if message := message or self._resends.pop():
            self._connection.publish(self._counts_topic, message.payload, partial(self._answered, message.number))
        elif self._tracks and (message := self._tracks.pop()):
            number = message.number
            self._connection.publish(
                self._tracks_topic, message.payload, lambda _: self._outbox.acknowledge_tracks(number)
            )
        return message is not None

    def _answered(self, number: int, refusal: str | None) -> None:
        self.refusal = refusal
        if refusal is None:
            if not self._echo.proves_acceptance:
                self._outbox.note_refusal(unproven=number)
            elif self._outbox.note_acceptance():
                self._rewind()
            self._outbox.acknowledge(number)
            self.delivered += 1
            self._pause_s = FIRST_PAUSE_S
            return
        self._outbox.note_refusal()
        self._rewind()
        if time.monotonic() >= self._paused_until_s:
            self._paused_until_s = time.monotonic() + self._pause_s
            self._pause_s = min(2 * self._pause_s, LONGEST_PAUSE_S)

    def _rewind(self) -> None:
        self._new.rewind()
        self._backlog.rewind()
        self._backlog_done = False
