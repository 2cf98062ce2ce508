"""Makes room in a full outbox. It deletes tracks, then acknowledged records, and then merges unsent records."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from footfall.storage.merging import MERGED_SPANS, Numbered, merged, neighbours
from footfall.storage.outbox_file import PAGE_BYTES, Stage
from footfall.storage.records import Record

BATCH = 50
SLACK = 0.02  # freed beyond the need, so that the search for records to merge is seldom made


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
        for group in neighbours(_short_drafts(database, span), span):
            if len(group) > 1:
                _merge(database, group)
                yield "short intervals"


def _short_drafts(database: sqlite3.Connection, span: int) -> Iterator[Numbered]:
    query = f"SELECT number, body FROM records WHERE number > ? AND stage = {Stage.DRAFT} AND seq_last - seq + 1 < ?"
    after = 0
    while rows := database.execute(f"{query} ORDER BY number LIMIT {BATCH}", (after, span)).fetchall():
        for after, body in rows:
            with suppress(zlib.error):
                yield after, msgspec.msgpack.decode(zlib.decompress(body), type=Record)


def _merge(database: sqlite3.Connection, group: list[Numbered]) -> None:
    newest, record = merged(group)
    body = zlib.compress(msgspec.msgpack.encode(record))
    database.execute("DELETE FROM records WHERE number >= ? AND number < ?", (group[0][0], newest))
    database.execute("UPDATE records SET seq = ?, body = ? WHERE number = ?", (record.seq, body, newest))
