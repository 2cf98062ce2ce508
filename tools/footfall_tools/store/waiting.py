"""Records that would have held up other devices wait in a table, and the devices take turns at having them stored."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, func, select

from footfall_tools.store.inserts import insert
from footfall_tools.store.schema import waiting
from footfall_tools.store.validation import Record

MOST_AT_ONCE, MOST_BYTES_AT_ONCE = 500, 2_000_000

NEXT_DEVICE = select(func.min(waiting.c.device)).where(waiting.c.device > bindparam("after"))
MESSAGES = select(waiting.c.message).where(waiting.c.device == bindparam("device")).limit(MOST_AT_ONCE)
REMOVE = delete(waiting).where(waiting.c.device == bindparam("name"), waiting.c.digest == bindparam("hash"))


def postpone(connection: Connection, records: Iterable[Record], now_s: float) -> None:
    insert(connection, waiting, [(one.counts.device, _digest(one.text), now_s, one.text) for one in records])


def next_device(connection: Connection, after: str) -> str | None:
    return connection.scalar(NEXT_DEVICE, {"after": after}) or connection.scalar(NEXT_DEVICE, {"after": ""})


def take(connection: Connection, device: str) -> list[str]:
    """Remove some of a device's messages, and return them."""
    texts, size = [], 0
    with connection.execute(MESSAGES.execution_options(yield_per=10), {"device": device}) as result:
        for text in result.scalars():
            texts.append(text)
            if (size := size + len(text)) > MOST_BYTES_AT_ONCE:
                break
    connection.execute(REMOVE, [{"name": device, "hash": _digest(text)} for text in texts])
    return texts


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
