"""Makes room in a full outbox. It deletes tracks, then acknowledged records, and then merges unsent records."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from footfall.base.moment import Moment
from footfall.storage.outbox_file import PAGE_BYTES, Stage
from footfall.storage.records import Record

BATCH = 50
SLACK = 0.02  # freed beyond the need, so that the search for records to merge is seldom made
MERGED_SPANS = (4, 16, 64, 256, 1024, 4096, 2**20)  # all records reach one length before any grows to the next
LONGEST_MERGED_S = 30 * 86_400  # a collector sets aside a record that counts for over 31 days


def used_bytes(database: sqlite3.Connection) -> int:
    return file_bytes(database) - database.execute("PRAGMA freelist_count").fetchone()[0] * PAGE_BYTES


def file_bytes(database: sqlite3.Connection) -> int:
    return database.execute("PRAGMA page_count").fetchone()[0] * PAGE_BYTES


def make_room(database: sqlite3.Connection, limit_bytes: int) -> str | None:
    """Free space until the contents fit, and return the last kind of thing that was given up."""
    if used_bytes(database) <= limit_bytes:
        return None
    given_up = None
    for given_up in _give_up(database):
        if used_bytes(database) <= limit_bytes * (1 - SLACK):
            return given_up
    return given_up


def _give_up(database: sqlite3.Connection) -> Iterator[str]:
    for table, which, name in (
        ("tracks", "true", "tracks"),
        ("records", f"stage = {Stage.ACKNOWLEDGED}", "acknowledged records"),
    ):
        oldest = f"SELECT number FROM {table} WHERE {which} ORDER BY number LIMIT {BATCH}"
        while database.execute(f"DELETE FROM {table} WHERE number IN ({oldest})").rowcount:
            yield name
    for span in MERGED_SPANS:
        for group in _neighbours(database, span):
            if len(group) > 1:
                _merge(database, group)
                yield "short intervals"


def _neighbours(database: sqlite3.Connection, span: int) -> Iterator[list[tuple[int, Record]]]:
    """Runs of drafts that follow one another, were counted alike, and together cover at most `span` intervals."""
    group: list[tuple[int, Record]] = []
    for number, record in _short_drafts(database, span):
        if group:
            first, last = group[0][1], group[-1][1]
            follows = _counted_alike(last, record) and record.seq == last.seq_last + 1
            too_many = record.seq_last - first.seq >= span or len(group) == BATCH
            if not follows or too_many or not _can_span(first.interval.start, record.interval.end):
                yield group
                group = []
        group.append((number, record))
    yield group


def _counted_alike(one: Record, other: Record) -> bool:
    """Cyclists who were counted would become unknown, if their record were merged with one that has no such count."""
    if (one.interval.cyclists is None) != (other.interval.cyclists is None):
        return False
    return one.epoch == other.epoch and one.interval.in_force == other.interval.in_force


def _can_span(start: Moment, end: Moment) -> bool:
    """The time between two boots may turn out to be months, and a merged record's counts would be spread over it."""
    length_s = max(end.monotonic_s - start.monotonic_s, abs(end.wall_s - start.wall_s))
    return start.boot == end.boot and length_s <= LONGEST_MERGED_S


def _short_drafts(database: sqlite3.Connection, span: int) -> Iterator[tuple[int, Record]]:
    query = f"SELECT number, body FROM records WHERE number > ? AND stage = {Stage.DRAFT} AND seq_last - seq + 1 < ?"
    after = 0
    while rows := database.execute(f"{query} ORDER BY number LIMIT {BATCH}", (after, span)).fetchall():
        for after, body in rows:
            with suppress(zlib.error):
                yield after, msgspec.msgpack.decode(zlib.decompress(body), type=Record)


def _merge(database: sqlite3.Connection, group: list[tuple[int, Record]]) -> None:
    (oldest, first), (newest, last) = group[0], group[-1]
    interval = first.interval
    for _, record in group[1:]:
        interval = interval.joined(record.interval)
    body = zlib.compress(msgspec.msgpack.encode(Record(first.epoch, first.seq, last.seq_last, interval)))
    database.execute("DELETE FROM records WHERE number >= ? AND number < ?", (oldest, newest))
    database.execute("UPDATE records SET seq = ?, body = ? WHERE number = ?", (first.seq, body, newest))
