"""The count journal: keeps readings through crashes, power cuts and a full disk, and makes numbered records of them.

They are kept in three places:
- Two scratch files, which under systemd are in memory, have the latest reading and the head. The first is written at
  every crossing, and the second at the end of every interval.
- The head file, on the card, has the head. It is synchronised a few seconds after a crossing.
- The outbox has the records and, in the same transaction, a copy of the head. The newest of the heads is used.
"""

import logging
import os
import sqlite3
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from footfall.base.errors import FootfallError, Unwritable
from footfall.counting.intervals import Reading
from footfall.link.messages import EpochEnd
from footfall.site.device import DeviceSettings
from footfall.storage import unstored
from footfall.storage.folder_lock import lock_folder
from footfall.storage.head import FORMAT, Head
from footfall.storage.outbox import Outbox
from footfall.storage.records import Record
from footfall.storage.two_slot_file import TwoSlotFile

log = logging.getLogger(__name__)

MOST_BOOTS = 16  # the clocks of this many are remembered, to correct their records
NO_ROOM = "the disk stayed full through so many restarts that the oldest records were given up"


class CountJournal:
    """`append` is for the frame loop, and touches only scratch files. `store` and `checkpoint` wait for the card."""

    head: Head  # its `latest` is the last reading that went to the card
    latest: Reading

    def __init__(self, device: DeviceSettings, scratch_folder: Path, board: str, quota_mb: int) -> None:
        self.set_aside: list[str] = []
        self._lock = threading.Lock()  # keeps `head`, `latest` and `_unstored` in step
        self._unstored: unstored.Records = {}
        self._storing = 0  # the newest number that is on its way to the outbox
        self._folder = folder = device.state_dir
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if (lock := lock_folder(folder)) is None:
                raise FootfallError(f"another Footfall is using {folder}: stop it, or give each its own state_dir")
            self._folder_lock = lock
            self._head_file = TwoSlotFile(folder / "head")
            self._scratch_head = TwoSlotFile(scratch_folder / "closing")
            self._scratch_reading = TwoSlotFile(scratch_folder / "reading")
            self.outbox = Outbox(device, quota_mb)
            self._recover(board)
            os.fsync(lock)  # makes the names of new files durable
        except (OSError, sqlite3.Error, Unwritable) as error:
            raise FootfallError(f"cannot keep counts in {folder}: {getattr(error, 'strerror', error)}") from None

    def begin(self, first: Reading) -> None:
        """Start a run. The time since the last one becomes a record in which nothing was observed."""
        log.info("Starting epoch %s.", self.head.epoch)
        self.latest = first
        self._close_interval(first)
        self.checkpoint()  # first, because it keeps what the last run left in the scratch files
        self._write_scratch(self._scratch_head, self.head)

    def append(self, latest: Reading, closings: Sequence[Reading] = ()) -> None:
        """Once this returns, killing the process loses nothing up to `latest`."""
        with self._lock:
            self.latest = latest
            for reading in closings:
                self._close_interval(reading)
            if closings:
                self.head = replace(self.head, version=self.head.version + 1)
                self._write_scratch(self._scratch_head, replace(self.head, latest=latest))
            self._write_scratch(self._scratch_reading, (self.head.epoch, latest))

    @property
    def has_unstored(self) -> bool:
        return bool(self._unstored)

    def store(self, tracks: Sequence[bytes] = (), notes: Mapping[str, bytes] = {}) -> list[Record]:
        """Move the finished records to the outbox. Raises Unwritable, and may then be called again."""
        with self._lock:
            head, records = self._next_version(), self._unstored
            self._storing = head.number
        head = replace(head, stored=head.number, unstored=b"")
        try:
            with self.outbox.lock:
                self.outbox.syncs, self.outbox.running_s = head.syncs, head.latest.running_s
                self.outbox.add(records, tracks, {**notes, "head": msgspec.msgpack.encode(head)})
        except Unwritable:
            self._storing = 0
            raise
        with self._lock:
            self.head = replace(self.head, stored=head.number)
            self._keep({number: record for number, record in self._unstored.items() if number > head.number})
        self.checkpoint()
        return list(records.values())

    def checkpoint(self) -> None:
        """Once this returns, a power cut loses nothing that was appended before it."""
        with self._lock:
            self.head = head = self._next_version()
        self.outbox.syncs = head.syncs
        try:
            self._head_file.write(msgspec.msgpack.encode(head))
            self._head_file.sync()
        except OSError as error:
            raise Unwritable(error.strerror) from None

    def close(self) -> None:
        self.outbox.close()
        for file in (self._head_file, self._scratch_head, self._scratch_reading):
            file.close()
        os.close(self._folder_lock)

    def _close_interval(self, reading: Reading, *, cut_short: bool = False) -> Record | None:
        self.head, record = self.head.closed_at(reading, cut_short=cut_short)
        if record:
            self._keep(self._unstored | {self.head.number: record})
        return record

    def _keep(self, records: unstored.Records) -> None:
        self._unstored, lost = unstored.fitted(records, self._stage)
        self.head = replace(self.head, unstored=unstored.pack(self._unstored))
        if lost and NO_ROOM not in self.set_aside:
            self.set_aside.append(NO_ROOM)

    def _stage(self, number: int) -> tuple[bool, bool]:
        return number <= self._storing, number in self.outbox.sent_unstored

    def _next_version(self) -> Head:
        """Return the head with the latest reading. No other head gets its version."""
        self.head = replace(self.head, version=self.head.version + 1)
        syncs, now = self.head.syncs, self.latest.moment
        if now.synced:
            syncs = dict(list((syncs | {now.boot: now}).items())[-MOST_BOOTS:])
        return replace(self.head, latest=self.latest, syncs=syncs)

    def _write_scratch(self, file: TwoSlotFile, value: object) -> None:
        with suppress(OSError):  # counting goes on, and the card's own failures are reported
            file.write(msgspec.msgpack.encode(value))

    def _recover(self, board: str) -> None:
        """Finish the last run's epoch, and begin this run's."""
        self.head, stored = self._newest_head(board)
        self._keep({number: one for number, one in unstored.unpack(self.head.unstored).items() if number > stored})
        head, last = self.head, None
        if head.closed and head.latest.serial > head.closed.serial:
            last = self._close_interval(head.latest, cut_short=True)
        previous = self.head.previous
        if self.head.seq:
            previous = (EpochEnd(head.epoch, self.head.seq, last.cut_at if last else None),)
        # A record that named an earlier epoch may be lost, or a collector may be asking for that epoch by the old id.
        if self.set_aside or self.outbox.renamed:
            ends = self.outbox.epoch_ends()
            previous = (*previous, *(end for end in ends if end.epoch not in {one.epoch for one in previous}))
        head = self.head.next_epoch(board, previous[: EpochEnd.MOST])
        self.head = replace(head, number=max(head.number, stored), stored=stored, unstored=self.head.unstored)
        self.latest = head.latest
        self.outbox.syncs, self.outbox.running_s = head.syncs, head.latest.running_s

    def _newest_head(self, board: str) -> tuple[Head, int]:
        """Return it with the latest reading that is known, and the newest number that the outbox has taken."""
        files = (self._head_file, self._scratch_head, self._scratch_reading)
        self.set_aside += [f"{file.path} was damaged" for file in files if file.damaged]
        on_card, in_outbox, in_scratch = map(
            self._read_head, (self._head_file.found, self.outbox.note("head"), self._scratch_head.found)
        )
        head = max(filter(None, (on_card, in_outbox)), key=lambda head: head.version, default=Head(board, ""))
        stored = max(self.outbox.newest, in_outbox.number if in_outbox else 0)
        # The scratch files do not belong to a state folder that was put back from a backup.
        if in_scratch and (
            in_scratch.epoch != head.epoch or in_scratch.newest_stored > max(stored, head.newest_stored)
        ):
            in_scratch = None
        if in_scratch and in_scratch.version > head.version:
            head = in_scratch
        if self._scratch_reading.found and ((in_scratch and not self._scratch_head.damaged) or head.format == 1):
            epoch, reading = msgspec.msgpack.decode(self._scratch_reading.found, type=tuple[str, Reading])
            if epoch == head.epoch and reading.serial > head.latest.serial:
                head = replace(head, latest=reading)
        if self.outbox.damage or head.newest_stored > stored:
            self.set_aside.append(self.outbox.damage or "the outbox has lost its newest records")
        return head, stored

    def _read_head(self, found: bytes | None) -> Head | None:
        head = msgspec.msgpack.decode(found, type=Head) if found else None
        if head and head.format > FORMAT:
            raise FootfallError(f"{self._folder} was written by a newer Footfall: install that version again")
        return head
