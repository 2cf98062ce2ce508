"""Finds the records that were sent and never stored, without ever reading the whole table.

Each new range of `seq` is a row of `gaps` until all of it is stored. A range that is filling is left alone, since
a device sends its newest record before its backlog. One that has stopped filling is asked for, less and less often.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from footfall.link.messages import Resend
from footfall_tools.store.database import Database, Row

SETTLE_S = 1.0  # shorter fills a gap sooner, but asks for more records that were already on their way
FIRST_RETRY_S, LONGEST_RETRY_S = 10.0, 6 * 3600.0
MOST_REQUESTS = 100  # for one range in one sweep
MOST_GAPS = 2000  # looked at in one sweep

IN_RANGE = (
    "records.device = gaps.device AND records.epoch = gaps.epoch AND records.seq BETWEEN gaps.seq AND gaps.seq_last"
)
DUE = f"""SELECT *, (SELECT coalesce(sum(records.seq_last - records.seq + 1), 0) FROM records WHERE {IN_RANGE})
    FROM gaps WHERE due_s <= $1 ORDER BY due_s LIMIT {MOST_GAPS}"""
UPDATE = """ON CONFLICT (device, epoch, seq) DO UPDATE SET
    missing = excluded.missing, requests = excluded.requests, due_s = excluded.due_s"""


class Request(NamedTuple):
    device: str
    resend: Resend


def sweep(database: Database, newest: Mapping[tuple[str, str], int], now_s: float) -> list[Request]:
    """`newest` is the highest `seq` heard of since the last sweep, by device and epoch."""
    requests, rows = [], []
    with database.transaction(exclusive=True):
        _add_new_ranges(database, newest, now_s)
        for device, epoch, seq, seq_last, was_missing, asked, _, stored in database.run(DUE, now_s):
            missing, wait_s = max(0, seq_last - seq + 1 - int(stored)), SETTLE_S
            if missing < was_missing:
                asked = 0
            else:
                runs = _missing_runs(database, device, epoch, seq, seq_last)[:MOST_REQUESTS]
                requests += [Request(device, Resend(seq=first, seq_last=last, epoch=epoch)) for first, last in runs]
                asked, wait_s = asked + 1, min(FIRST_RETRY_S * 3 ** min(asked, 10), LONGEST_RETRY_S)
            rows.append((device, epoch, seq, seq_last, missing, asked, now_s + wait_s))
        database.insert("gaps", rows, UPDATE)
        if rows:
            database.run("DELETE FROM gaps WHERE missing = 0")
    return requests


def retry_soon(database: Database, devices: Iterable[str], now_s: float) -> None:
    """Bring forward the next request to devices that have just reconnected, because they missed the last one."""
    with database.transaction(exclusive=True):
        for device in devices:
            database.run("UPDATE gaps SET due_s = $1 WHERE device = $2 AND due_s > $1", now_s + SETTLE_S, device)


def _add_new_ranges(database: Database, newest: Mapping[tuple[str, str], int], now_s: float) -> None:
    unchanged = "ON CONFLICT (device, epoch) DO UPDATE SET newest = epochs.newest RETURNING *"
    known = database.insert("epochs", [(*key, 0) for key in newest], unchanged)
    ranges: list[Row] = [
        (device, epoch, before + 1, seq, seq - before, 0, now_s + SETTLE_S)
        for device, epoch, before in known
        if (seq := newest[device, epoch]) > before
    ]
    database.insert("gaps", ranges)
    raised = "ON CONFLICT (device, epoch) DO UPDATE SET newest = excluded.newest"
    database.insert("epochs", [(device, epoch, seq) for device, epoch, _, seq, *_ in ranges], raised)


def _missing_runs(database: Database, device: str, epoch: str, seq: int, seq_last: int) -> list[tuple[int, int]]:
    stored = "SELECT seq, seq_last FROM records WHERE device = $1 AND epoch = $2 AND seq BETWEEN $3 AND $4 ORDER BY seq"
    runs = []
    for first, last in [*database.run(stored, device, epoch, seq, seq_last), (seq_last + 1, seq_last)]:
        if first > seq:
            runs.append((seq, first - 1))
        seq = max(seq, last + 1)
    return runs
