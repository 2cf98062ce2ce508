"""The count journal: keeps readings through crashes, power cuts and a full disk, and makes numbered records of them.

They are kept in three places:
- The scratch file has the latest reading. It is written at every crossing, and under systemd it is in memory.
- The head file, on the card, has the head. It is synchronised a few seconds after a crossing.
- The outbox has the records and, in the same transaction, a copy of the head. The newer of the two heads is used.
"""

import logging
import os
import secrets
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from footfall.base.errors import FootfallError, Unwritable
from footfall.base.moment import Moment
from footfall.counting.intervals import Reading, interval_between
from footfall.storage.folder_lock import lock_folder
from footfall.storage.outbox import Outbox
from footfall.storage.records import Record
from footfall.storage.two_slot_file import TwoSlotFile

log = logging.getLogger(__name__)

MOST_UNSTORED = 1000  # readings that wait for the disk; beyond this, every other one is dropped
MOST_BOOTS = 16  # the clocks of this many are remembered, to correct their records


class Head(msgspec.Struct, frozen=True):
    """The journal's position: its newest record, and the readings that the next record will be made from."""

    board: str
    epoch: str
    version: int = msgspec.field(default=0, name="turn")  # rises at each write
    number: int = 0  # of the newest record in any epoch
    seq: int = 0
    closed: Reading | None = None  # where the newest record ends
    latest: Reading = Reading()
    syncs: dict[str, Moment] = {}  # for each boot, the last moment at which its clock was synchronised


class CountJournal:
    """`append` is for the frame loop, and touches only the scratch file. `store` and `checkpoint` wait for the card."""

    head: Head
    latest: Reading

    def __init__(self, folder: Path, scratch_folder: Path, device: str, board: str, quota_mb: int) -> None:
        self.set_aside: list[str] = []
        self._readings_lock = threading.Lock()  # keeps `latest` and `_unstored` in step
        self._unstored: list[Reading] = []
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if (lock := lock_folder(folder)) is None:
                raise FootfallError(f"another Footfall is using {folder}: stop it, or give each its own state_dir")
            self._folder_lock = lock
            self._head_file = TwoSlotFile(folder / "head")
            self._scratch = TwoSlotFile(scratch_folder / "reading")
            self.outbox = Outbox(folder, device, quota_mb)
            self._recover(board)
            os.fsync(lock)  # makes the names of new files durable
        except (OSError, sqlite3.Error, Unwritable) as error:
            raise FootfallError(f"cannot keep counts in {folder}: {getattr(error, 'strerror', error)}") from None

    def begin(self, first: Reading) -> None:
        """Start a run. The time since the last one becomes a record in which nothing was observed."""
        if self.head.closed:
            self.append(first, [first])
        else:
            self.head, self.latest = replace(self.head, closed=first), first
        self.checkpoint()

    def append(self, latest: Reading, closings: Sequence[Reading] = ()) -> None:
        """Once this returns, killing the process loses nothing up to `latest`."""
        with suppress(OSError):  # counting goes on, and the card's own failures are reported
            self._scratch.write(msgspec.msgpack.encode((self.head.epoch, latest)))
        with self._readings_lock:
            self.latest = latest
            self._unstored += closings
            if len(self._unstored) > MOST_UNSTORED:
                del self._unstored[-2::-2]

    @property
    def has_closings(self) -> bool:
        return bool(self._unstored)

    def store(self, tracks: Sequence[bytes] = (), notes: Mapping[str, bytes] = {}) -> list[Record]:
        """Make a record of each closed interval. Raises Unwritable, and may then be called again."""
        with self._readings_lock:
            head, closings = self._with_latest(), list(self._unstored)
        records = {}
        for reading in closings:
            if head.closed and (interval := interval_between(head.closed, reading)):
                head = replace(head, number=head.number + 1, seq=head.seq + 1)
                records[head.number] = Record(head.epoch, head.seq, head.seq, interval)
            head = replace(head, closed=reading)
        with self.outbox.lock:  # a record is sent only once both heads have it, so either can rule out a repeated seq
            self.outbox.syncs, self.outbox.running_s = head.syncs, head.latest.running_s
            self.outbox.add(records, tracks, {**notes, "head": msgspec.msgpack.encode(head)})
            self.head = head
            with self._readings_lock:
                stored = head.closed.serial if head.closed else 0
                self._unstored = [reading for reading in self._unstored if reading.serial > stored]
            self._write_head_file()
        return list(records.values())

    def checkpoint(self) -> None:
        """Once this returns, a power cut loses nothing that was appended before it."""
        with self._readings_lock:
            head = self._with_latest()
        self.outbox.syncs, self.head = head.syncs, head
        self._write_head_file()

    def close(self) -> None:
        self.outbox.close()
        self._head_file.close()
        self._scratch.close()
        os.close(self._folder_lock)

    def _with_latest(self) -> Head:
        syncs, now = self.head.syncs, self.latest.moment
        if now.synced:
            syncs = dict(list((syncs | {now.boot: now}).items())[-MOST_BOOTS:])
        return replace(self.head, version=self.head.version + 1, latest=self.latest, syncs=syncs)

    def _write_head_file(self) -> None:
        try:
            self._head_file.write(msgspec.msgpack.encode(self.head))
            self._head_file.sync()
        except OSError as error:
            raise Unwritable(error.strerror) from None

    def _recover(self, board: str) -> None:
        on_card, in_outbox = (
            msgspec.msgpack.decode(found, type=Head) if found else None
            for found in (self._head_file.found, self.outbox.note("head"))
        )
        behind = on_card is not None and on_card.number > (in_outbox.number if in_outbox else 0)
        self.set_aside += [f"{file.path} was damaged" for file in (self._head_file, self._scratch) if file.damaged]
        if self.outbox.damage or behind:
            self.set_aside.append(self.outbox.damage or "the outbox has lost its newest records")
        heads = [head for head in (on_card, in_outbox) if head]
        if not heads:
            self._begin_epoch(board, Head(board, ""))
            return
        self.head = max(heads, key=lambda head: head.version)
        self.latest = self.head.latest
        if (self.outbox.damage or behind) and (self._head_file.damaged or not on_card):
            # Neither head is sure to be the newest, and a seq that was used twice would pass for a repeat.
            self._begin_epoch(board, self.head)
            return
        if self._scratch.found:
            epoch, reading = msgspec.msgpack.decode(self._scratch.found, type=tuple[str, Reading])
            if epoch == self.head.epoch and reading.serial > self.latest.serial:
                self.latest = reading
        if self.head.closed and self.latest.serial > self.head.closed.serial:
            self._unstored = [self.latest]  # the interval that was open ends here
        self.outbox.syncs, self.outbox.running_s = self.head.syncs, self.latest.running_s
        if self.head.board != board:
            self.store()
            self._begin_epoch(board, self.head)

    def _begin_epoch(self, board: str, old: Head) -> None:
        self.latest = Reading(running_s=old.latest.running_s)
        number = max(old.number, self.outbox.newest)
        self.head = Head(board, secrets.token_hex(4), old.version, number, latest=self.latest, syncs=old.syncs)
        log.info("Starting epoch %s.", self.head.epoch)
