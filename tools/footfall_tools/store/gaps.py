"""Finds the records that were sent and never stored, without ever reading the whole table.

Each new range of `seq` is a row of `gaps` until all of it is stored. A range that is filling is left alone, since
a device sends its newest record before its backlog. One that has stopped filling is asked for, less and less often.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select, update

from footfall.link.messages import Resend
from footfall_tools.store.database import Database
from footfall_tools.store.inserts import Row, insert
from footfall_tools.store.schema import epochs, gaps, records

SETTLE_S = 1.0  # shorter fills a gap sooner, but asks for more records that were already on their way
FIRST_RETRY_S, LONGEST_RETRY_S = 10.0, 6 * 3600.0
MOST_REQUESTS = 100  # for one range in one sweep
MOST_GAPS = 2000  # looked at in one sweep

STORED_IN_GAP = select(func.coalesce(func.sum(records.c.seq_last - records.c.seq + 1), 0)).where(
    records.c.device == gaps.c.device,
    records.c.epoch == gaps.c.epoch,
    records.c.seq.between(gaps.c.seq, gaps.c.seq_last),
)
DUE = (
    select(gaps, STORED_IN_GAP.scalar_subquery())
    .where(gaps.c.due_s <= bindparam("now_s"))
    .order_by(gaps.c.due_s)
    .limit(MOST_GAPS)
)
STORED_RUNS = (
    select(records.c.seq, records.c.seq_last)
    .where(records.c.device == bindparam("device"), records.c.epoch == bindparam("epoch"))
    .where(records.c.seq.between(bindparam("first"), bindparam("last")))
    .order_by(records.c.seq)
)


class Request(NamedTuple):
    device: str
    resend: Resend


def sweep(database: Database, newest: Mapping[tuple[str, str], int], now_s: float) -> list[Request]:
    """`newest` is the highest `seq` heard of since the last sweep, by device and epoch."""
    requests, rows = [], []
    with database.transaction(exclusive=True) as connection:
        _add_new_ranges(connection, newest, now_s)
        for device, epoch, seq, seq_last, was_missing, asked, _, stored in connection.execute(
            DUE, {"now_s": now_s}
        ).all():
            missing, wait_s = max(0, seq_last - seq + 1 - int(stored)), SETTLE_S
            if missing < was_missing:
                asked = 0
            else:
                runs = _missing_runs(connection, device, epoch, seq, seq_last)[:MOST_REQUESTS]
                requests += [Request(device, Resend(seq=first, seq_last=last, epoch=epoch)) for first, last in runs]
                asked, wait_s = asked + 1, min(FIRST_RETRY_S * 3 ** min(asked, 10), LONGEST_RETRY_S)
            rows.append((device, epoch, seq, seq_last, missing, asked, now_s + wait_s))
        insert(connection, gaps, rows, _note_progress)
        if rows:
            connection.execute(delete(gaps).where(gaps.c.missing == 0))
    return requests


def retry_soon(database: Database, devices: Iterable[str], now_s: float) -> None:
    """Bring forward the next request to devices that have just reconnected, because they missed the last one."""
    soon_s = now_s + SETTLE_S
    hasten = update(gaps).where(gaps.c.device == bindparam("name"), gaps.c.due_s > soon_s).values(due_s=soon_s)
    with database.transaction(exclusive=True) as connection:
        for device in devices:
            connection.execute(hasten, {"name": device})


def _add_new_ranges(connection: Connection, newest: Mapping[tuple[str, str], int], now_s: float) -> None:
    known = insert(
        connection, epochs, [(*key, 0) for key in newest], _keep_newest, returning=("device", "epoch", "newest")
    )
    ranges: list[Row] = [
        (device, epoch, before + 1, seq, seq - before, 0, now_s + SETTLE_S)
        for device, epoch, before in known
        if (seq := newest[device, epoch]) > before
    ]
    insert(connection, gaps, ranges)
    insert(connection, epochs, [(device, epoch, seq) for device, epoch, _, seq, *_ in ranges], _replace_newest)


def _missing_runs(connection: Connection, device: str, epoch: str, seq: int, seq_last: int) -> list[tuple[int, int]]:
    stored = connection.execute(STORED_RUNS, {"device": device, "epoch": epoch, "first": seq, "last": seq_last})
    runs = []
    for first, last in [*stored.all(), (seq_last + 1, seq_last)]:
        if first > seq:
            runs.append((seq, first - 1))
        seq = max(seq, last + 1)
    return runs


def _note_progress(_: Any, new: Any) -> dict[str, Any]:
    return {"missing": new.missing, "requests": new.requests, "due_s": new.due_s}


def _keep_newest(stored: Any, _: Any) -> dict[str, Any]:
    """An update that changes nothing, since a row that is skipped is not returned."""
    return {"newest": stored.newest}


def _replace_newest(_: Any, new: Any) -> dict[str, Any]:
    return {"newest": new.newest}
