"""Empties the outbox over one connection: new records, then the backlog, then resends, then old tracks."""

import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial

import msgspec

from footfall.base.token_bucket import TokenBucket
from footfall.link.connection import Connection
from footfall.link.messages import Resend, topic
from footfall.storage.outbox import Outbox, OutboxMessage, Unwritable

log = logging.getLogger(__name__)

WINDOW = 10  # larger drains a backlog faster over a slow link, and keeps live messages waiting longer behind it
FIRST_PAUSE_S, LONGEST_PAUSE_S = 1.0, 300.0  # after a refusal
MOST_REQUESTS = 1000
RESEND_BURST, RESENDS_PER_S = 10_000, 1.0  # bounds what a collector that keeps asking can cost on a metered link


class Queue:
    """Letters with numbers in a range, fetched a batch at a time."""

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
    """Requests for records that were already sent. Outlives a connection, so that reconnecting lifts no limit."""

    def __init__(self, outbox: Outbox, epoch: str, device: str) -> None:
        self._outbox = outbox
        self._own = b'"device":' + msgspec.json.encode(device)
        self._epoch = epoch
        self._ranges: deque[tuple[str, int, int]] = deque()
        self._batch: deque[OutboxMessage] = deque()
        self._allowance = TokenBucket(RESEND_BURST, RESENDS_PER_S)
        self._complaints = TokenBucket(5, 1 / 600)

    def ask(self, payload: bytes) -> None:
        try:
            request = msgspec.json.decode(payload, type=Resend)
        except (ValueError, RecursionError) as error:
            if self._complaints.spend():
                log.warning("Ignored a resend request: %.200r", str(error))
            return
        wanted = (request.epoch or self._epoch, request.seq, request.seq_last)
        if len(self._ranges) < MOST_REQUESTS and wanted not in self._ranges:
            self._ranges.append(wanted)

    def pop(self) -> OutboxMessage | None:
        while self._ranges and not self._batch:
            epoch, seq, seq_last = self._ranges.popleft()
            letters, seq = self._outbox.take_again(epoch, seq, seq_last)
            # A collector refuses what was fixed under an earlier id, and would go on asking for it.
            self._batch.extend(letter for letter in letters if self._own in letter.payload)
            if seq <= seq_last:
                self._ranges.appendleft((epoch, seq, seq_last))
            if letters and not self._batch:
                break  # there may be months of those, and the link has other work
        return self._batch.popleft() if self._batch and self._allowance.spend() else None


class Delivery:
    def __init__(self, connection: Connection, outbox: Outbox, resends: Resends, device: str, tracks: bool) -> None:
        self.refusal: str | None = None
        self.delivered = 0
        self._connection = connection
        self._outbox = outbox
        self._resends = resends
        self._counts_topic, self._tracks_topic = topic(device, "counts"), topic(device, "tracks")
        backlog_end = outbox.newest
        self._new = Queue(lambda after: outbox.take(after, outbox.newest), backlog_end)
        self._backlog = Queue(lambda after: outbox.take(after, backlog_end), 0)
        self._tracks = Queue(outbox.take_tracks, 0) if tracks else None
        self._backlog_done = False
        self._pause_s = FIRST_PAUSE_S
        self._paused_until_s = 0.0

    def send(self, *, hold_backlog: bool) -> None:
        """Fill the window."""
        if time.monotonic() < self._paused_until_s:
            return
        try:
            while self._connection.in_flight < WINDOW and self._send_one(hold_backlog):
                pass
        except Unwritable:  # a record is sent only once the disk knows it; whoever stores records reports the fault
            self._paused_until_s = time.monotonic() + FIRST_PAUSE_S

    def _send_one(self, hold_backlog: bool) -> bool:
        letter = self._new.pop()
        if letter is None and not hold_backlog and not self._backlog_done:
            letter = self._backlog.pop()
            self._backlog_done = letter is None
        if letter := letter or self._resends.pop():
            self._connection.publish(self._counts_topic, letter.payload, partial(self._answered, letter.number))
        elif self._tracks and (letter := self._tracks.pop()):
            number = letter.number
            self._connection.publish(
                self._tracks_topic, letter.payload, lambda _: self._outbox.acknowledge_tracks(number)
            )
        return letter is not None

    def _answered(self, number: int, refusal: str | None) -> None:
        self.refusal = refusal
        if refusal is None:
            self._outbox.acknowledge(number)
            self.delivered += 1
            self._pause_s = FIRST_PAUSE_S
            return
        self._new.rewind()
        self._backlog.rewind()
        self._backlog_done = False
        if time.monotonic() >= self._paused_until_s:
            self._paused_until_s = time.monotonic() + self._pause_s
            self._pause_s = min(2 * self._pause_s, LONGEST_PAUSE_S)
