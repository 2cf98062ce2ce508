"""Records and tracks on their way to the broker, and the notes that must be stored in step with them."""

import logging
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

import msgspec
from msgspec.structs import replace

from footfall.base.errors import Unwritable
from footfall.base.moment import Moment
from footfall.link.message_store import OutboxMessage
from footfall.link.messages import EpochEnd
from footfall.site.device import DeviceSettings
from footfall.storage import quota
from footfall.storage.names import Names
from footfall.storage.outbox_file import Stage, damaged_copy, delete_damaged_copy, is_damage, open_database
from footfall.storage.records import Record

log = logging.getLogger(__name__)

MB = 1_000_000
# Ages are in running time, so that a wrong clock cannot expire anything.
KEEP_RECORDS_S = 90 * 86_400
KEEP_TRACKS_S = 86_400
EXPIRY_PERIOD_S = 3600
RESERVE_BYTES = 2 * MB  # given up when the disk fills, so that SQLite can finish what it began
SPARE_DISK_BYTES = 20 * MB  # the outbox stops growing when less than this is free
HEADROOM_BYTES = 100_000  # room for the next write
BATCH = 100  # larger drains a backlog with fewer writes, and finalises more records that could still be merged


class Outbox:
    """Safe to share between threads. Acknowledgements are stored with the next write. A lost one causes a repeat."""

    def __init__(self, device: DeviceSettings, quota_mb: int) -> None:
        self.lock = threading.RLock()
        self.syncs: Mapping[str, Moment] = {}
        self.running_s = 0.0
        self.given_up: str | None = None  # what was last given up for room, until there is room again
        self.sent_unstored: set[int] = set()
        self._device, self._folder = device, device.state_dir
        self._reserve = self._folder / "reserve"
        self._quota_bytes = quota_mb * MB
        self._unstored: Mapping[int, Record] = {}  # those that the disk refused at the last `add`
        self._acknowledged: set[int] = set()
        self._tracks_done = 0
        self._expiry_due_s = 0.0
        self._path = self._folder / "outbox.sqlite"
        self._database, self.damage = open_database(self._path)
        self.newest: int = self._value("SELECT coalesce(max(number), 0) FROM records")
        self._newest_stored = self.newest
        found = self.note("names")
        self._stored_names = msgspec.msgpack.decode(found, type=Names) if found else Names()
        self._names = replace(self._stored_names, device=device.id)
        self.renamed = self._stored_names.device not in ("", device.id)
        if self.renamed:  # nothing tells a copy of a track from a new one
            self._tracks_done = self._value("SELECT coalesce(max(number), 0) FROM tracks")

    def add(self, records: Mapping[int, Record], tracks: Iterable[bytes], notes: Mapping[str, bytes]) -> None:
        """Store all of these or none. Records come with rising numbers, which are never used twice.

        If this raises Unwritable, the records are sent from memory. The next call must bring them again, merged or not.
        """
        with self.lock:
            self._unstored, self.newest = records, max(records, default=self.newest)
            self.sent_unstored = self.sent_unstored & records.keys()
            self._acknowledged = {one for one in self._acknowledged if one <= self._newest_stored or one in records}
            with self._writing() as database:
                for number, record in records.items():
                    sent = number in self.sent_unstored
                    body = zlib.compress(self._render(record) if sent else msgspec.msgpack.encode(record))
                    state = (Stage.SENT, int(self.running_s)) if sent else (Stage.DRAFT, 0)
                    row = (number, record.epoch, record.seq, record.seq_last, *state, body)
                    database.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?)", row)
                for track in tracks:
                    values = (int(self.running_s), zlib.compress(track))
                    database.execute("INSERT INTO tracks VALUES (NULL, ?, ?)", values)
                for name, note in notes.items():
                    self._write_note(name, note)
            self._unstored, self.sent_unstored, self._newest_stored = {}, set(), self.newest
            self._acknowledged.clear()

    def note(self, name: str) -> bytes | None:
        with self.lock:
            messages = self._messages("SELECT 0, body FROM notes WHERE name = ?", name)
        return messages[0].payload if messages else None

    def take(self, after: int, upto: int) -> list[OutboxMessage]:
        """Return the next unacknowledged records, in order. From now on their counts and times never change."""
        waiting = f"FROM records WHERE stage < {Stage.ACKNOWLEDGED} AND number > ? AND number <= ?"
        query = f"SELECT number, body, stage {waiting} ORDER BY number LIMIT {BATCH}"
        with self.lock:
            while rows := self._database.execute(query, (after, upto)).fetchall():
                if messages := self._finalise([row for row in rows if row[0] not in self._acknowledged]):
                    return self._addressed(messages)
                after = rows[-1][0]
            unsent = [one for one in self._unstored if after < one <= upto and one not in self._acknowledged]
            return self._from_memory(unsent[:BATCH])

    def take_again(self, epoch: str, seq: int, seq_last: int) -> tuple[list[OutboxMessage], int]:
        """Return the first batch of sent records that overlap a range, and the `seq` to continue from."""
        query = "SELECT number, body, seq, seq_last, stage FROM records WHERE epoch = ? AND seq_last >= ?"
        with self.lock:
            rows = self._database.execute(f"{query} ORDER BY seq_last LIMIT {BATCH}", (epoch, seq)).fetchall()
            if not rows:
                sent = ((number, self._unstored[number]) for number in sorted(self.sent_unstored))
                numbers = [n for n, one in sent if one.epoch == epoch and one.seq <= seq_last and one.seq_last >= seq]
                return self._from_memory(numbers), seq_last + 1
        wanted = [
            (number, body) for number, body, first, _, stage in rows if first <= seq_last and stage != Stage.DRAFT
        ]
        return self._addressed(_undamaged(wanted)), rows[-1][3] + 1

    def epoch_ends(self) -> list[EpochEnd]:
        """Return the last record of each of the newest epochs, newest first."""
        newest = "SELECT max(number) FROM records GROUP BY epoch ORDER BY 1 DESC LIMIT ?"
        query = f"SELECT epoch, seq_last, stage, body FROM records WHERE number IN ({newest}) ORDER BY number DESC"
        with self.lock:
            rows = self._database.execute(query, (EpochEnd.MOST,)).fetchall()
        return [EpochEnd(epoch, seq_last, _cut_at(stage, body)) for epoch, seq_last, stage, body in rows]

    def take_tracks(self, after: int) -> list[OutboxMessage]:
        query = f"SELECT number, body FROM tracks WHERE number > ? ORDER BY number LIMIT {BATCH}"
        with self.lock:
            return self._messages(query, max(after, self._tracks_done))

    def acknowledge(self, number: int) -> None:
        with self.lock:
            self._acknowledged.add(number)

    def note_refusal(self, unproven: int | None = None) -> None:
        """The broker does not accept the device's id. `unproven` is a record that it acknowledged all the same."""
        with self.lock:
            self._names = self._names.after_refusal(unproven)

    def note_acceptance(self) -> bool:
        """The broker accepts the device's id. Return whether records that it may have dropped are waiting again."""
        with self.lock:
            unproven_from = self._names.unproven_from
            if unproven_from is not None:
                self._acknowledged = {number for number in self._acknowledged if number < unproven_from}
                again = f"UPDATE records SET stage = {Stage.SENT} WHERE stage = {Stage.ACKNOWLEDGED} AND number >= ?"
                try:
                    with self._writing() as database:
                        database.execute(again, (unproven_from,))
                except Unwritable:  # the next acknowledgement tries again
                    return False
            self._names = self._names.after_acceptance()
        return unproven_from is not None

    def acknowledge_tracks(self, upto: int) -> None:
        with self.lock:
            self._tracks_done = max(self._tracks_done, upto)

    def unsent(self) -> int:
        with self.lock:
            waiting = f"SELECT count(*) FROM records WHERE stage < {Stage.ACKNOWLEDGED}"
            return max(0, self._value(waiting) + len(self._unstored) - len(self._acknowledged))

    def used_mb(self) -> float:
        with self.lock:
            return quota.used_bytes(self._database) / MB

    def close(self) -> None:
        with self.lock:
            with suppress(Unwritable), self._writing():
                pass
            self._database.close()

    def _finalise(self, rows: Sequence[tuple[int, bytes, int]]) -> list[OutboxMessage]:
        """Turn drafts into their final messages, and drop damaged records."""
        payloads = dict(_undamaged([(number, body) for number, body, _ in rows]))
        drafts = [number for number, _, stage in rows if number in payloads and stage == Stage.DRAFT]
        damaged = [(number,) for number, _, _ in rows if number not in payloads]
        if drafts or damaged:
            with self._writing() as database:
                for number in drafts:
                    payloads[number] = self._render(msgspec.msgpack.decode(payloads[number], type=Record))
                    update = f"UPDATE records SET stage = {Stage.SENT}, sent_s = ?, body = ? WHERE number = ?"
                    database.execute(update, (int(self.running_s), zlib.compress(payloads[number]), number))
                database.executemany("DELETE FROM records WHERE number = ?", damaged)
        if damaged:
            log.error("Dropped %d damaged records from the outbox. Later totals still include them.", len(damaged))
        return [OutboxMessage(*message) for message in payloads.items()]

    def _from_memory(self, numbers: Sequence[int]) -> list[OutboxMessage]:
        self.sent_unstored = self.sent_unstored.union(numbers)
        return self._addressed(OutboxMessage(number, self._render(self._unstored[number])) for number in numbers)

    def _render(self, record: Record) -> bytes:
        return msgspec.json.encode(record.message(self._device.id, self.syncs))

    def _addressed(self, messages: Iterable[OutboxMessage]) -> list[OutboxMessage]:
        site = self._device.site
        return [OutboxMessage(number, self._names.addressed(payload, site)) for number, payload in messages]

    def _write_note(self, name: str, note: bytes) -> None:
        upsert = "INSERT INTO notes VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body"
        self._database.execute(upsert, (name, zlib.compress(note)))

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self.lock:
            try:
                limit_bytes = self._limit_bytes()
                with self._database as database:
                    yield database
                    self._tidy(limit_bytes)
            except (sqlite3.OperationalError, OSError) as error:
                if isinstance(error, sqlite3.Error) and is_damage(error):
                    raise
                with suppress(sqlite3.OperationalError, OSError):
                    self._reserve.unlink(missing_ok=True)
                    self._database.execute("PRAGMA wal_checkpoint(RESTART)")
                raise Unwritable(str(error)) from None
            self._acknowledged.intersection_update(self._unstored)
            self._stored_names = self._names

    def _tidy(self, limit_bytes: int) -> None:
        database = self._database
        done = f"UPDATE records SET stage = {Stage.ACKNOWLEDGED} WHERE number = ? AND stage = {Stage.SENT}"
        database.executemany(done, [(number,) for number in self._acknowledged])
        if self._names != self._stored_names:
            self._write_note("names", msgspec.msgpack.encode(self._names))
        database.execute("DELETE FROM tracks WHERE number <= ?", (self._tracks_done,))
        if self.running_s >= self._expiry_due_s:
            self._expiry_due_s = self.running_s + EXPIRY_PERIOD_S
            database.execute("DELETE FROM tracks WHERE made_s < ?", (self.running_s - KEEP_TRACKS_S,))
            oldest = f"SELECT number FROM records ORDER BY number LIMIT {2 * EXPIRY_PERIOD_S}"
            expired = f"DELETE FROM records WHERE number IN ({oldest}) AND stage = {Stage.ACKNOWLEDGED} AND sent_s < ?"
            database.execute(expired, (self.running_s - KEEP_RECORDS_S,))
            self._expire_damaged_copy()
        if given_up := quota.make_room(database, limit_bytes):
            self.given_up = given_up
        elif quota.used_bytes(database) < 0.8 * limit_bytes:
            self.given_up = None

    def _expire_damaged_copy(self) -> None:
        """It may hold tracks, so it is kept no longer than they are."""
        found = self.note("damaged")
        if found and self.running_s - msgspec.msgpack.decode(found, type=float) >= KEEP_TRACKS_S:
            delete_damaged_copy(self._path)
            self._database.execute("DELETE FROM notes WHERE name = 'damaged'")
        elif not found and damaged_copy(self._path).exists():
            self._write_note("damaged", msgspec.msgpack.encode(self.running_s))

    def _limit_bytes(self) -> int:
        """The quota, or on a nearly full disk the space that the file already has."""
        spare_bytes = shutil.disk_usage(self._folder).free - SPARE_DISK_BYTES
        if spare_bytes > 0 and not self._reserve.exists():
            self._reserve.write_bytes(bytes(RESERVE_BYTES))
        return min(self._quota_bytes, quota.file_bytes(self._database) + max(spare_bytes, 0)) - HEADROOM_BYTES

    def _value(self, query: str) -> int:
        return self._database.execute(query).fetchone()[0]

    def _messages(self, query: str, *parameters: object) -> list[OutboxMessage]:
        return list(_undamaged(self._database.execute(query, parameters).fetchall()))


def _cut_at(stage: int, body: bytes) -> int | None:
    for _, payload in _undamaged([(0, body)]):
        if stage == Stage.DRAFT:
            return msgspec.msgpack.decode(payload, type=Record).cut_at
        message = msgspec.json.decode(payload)
        return message["readings"][1] if message.get("cut_short") else None
    return None


def _undamaged(rows: Sequence[tuple[int, bytes]]) -> Iterator[OutboxMessage]:
    for number, body in rows:
        with suppress(zlib.error, TypeError):
            yield OutboxMessage(number, zlib.decompress(body))
