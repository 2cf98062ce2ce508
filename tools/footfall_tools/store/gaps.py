"""Finds the records that were sent and never stored. A stretch that was found whole is not read again.

A range of `seq` that may be incomplete becomes a row of `gaps`, which a sweep replaces by the runs that are still
missing. A run that is filling is left alone, since a device sends its newest record before its backlog. One that has
stopped filling is asked for, less and less often. A record fills a gap whichever device sent it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, func, select, update

from footfall.link.messages import EpochEnd, Resend
from footfall_tools.store.database import Database
from footfall_tools.store.inserts import Row, greater, insert
from footfall_tools.store.schema import epochs, gaps, records
from footfall_tools.store.validation import Record

SETTLE_S = 1.0  # shorter fills a gap sooner, but asks for more records that were already on their way
FIRST_RETRY_S, LONGEST_RETRY_S = 10.0, 6 * 3600.0
MOST_GAPS, MOST_READ = 1000, 20_000  # in one sweep
MOST_READ_FOR_GAP = 500
COUNTED_PER_READ = 10  # the database counts about so many records in the time that one takes to read
BEYOND = 8  # records are read past a gap's end too, since a merged one may reach back into it

DUE = select(gaps).where(gaps.c.due_s <= bindparam("now_s")).order_by(gaps.c.due_s).limit(MOST_GAPS)
STORED = (
    select(records.c.seq, records.c.seq_last, records.c.cut_at)
    .where(records.c.epoch == bindparam("epoch"), records.c.seq_last >= bindparam("first"))
    .order_by(records.c.seq_last)
    .limit(bindparam("most"))
)
WHOLE = select(func.count(records.c.seq_last.distinct())).where(
    records.c.epoch == bindparam("epoch"),
    records.c.seq_last.between(bindparam("first"), bindparam("last")),
    records.c.cut_at.is_(None),
)
REMOVE = delete(gaps).where(
    gaps.c.device == bindparam("name"), gaps.c.epoch == bindparam("of"), gaps.c.seq == bindparam("first")
)


class Gap(NamedTuple):
    """A row of `gaps`."""

    device: str
    epoch: str
    seq: int
    seq_last: int
    missing: int
    requests: int
    due_s: float
    cut_at: int | None = None  # if its record was cut short, the reading that it is known to reach

    @property
    def resend(self) -> Resend:
        return Resend(seq=self.seq, seq_last=self.seq_last, epoch=self.epoch)


class Claims:
    """What devices have said that they sent."""

    def __init__(self) -> None:
        self._newest: dict[tuple[str, str], int] = {}  # the highest `seq` that was sent whole
        self._cut_at: dict[tuple[str, str, int], int] = {}

    def add(self, device: str, end: EpochEnd) -> None:
        self._add_whole(device, end.epoch, end.seq - (end.cut_at is not None))
        if end.cut_at is not None:
            key = (device, end.epoch, end.seq)
            self._cut_at[key] = max(end.cut_at, self._cut_at.get(key, 0))

    def add_record(self, record: Record) -> None:
        self._add_whole(record.counts.device, record.counts.epoch, record.whole_to)
        for end in record.counts.previous or ():
            self.add(record.counts.device, end)

    def store(self, connection: Connection, plain: Iterable[Record], now_s: float) -> None:
        """`plain` records have just been stored, and overlap no others. A range that they fill gets no row."""
        keys = [(*key, 0) for key in self._newest]
        found = insert(connection, epochs, keys, _keep_newest, returning=("device", "epoch", "newest"))
        before = {(device, epoch): seq for device, epoch, seq in found if self._newest[device, epoch] > seq}
        filled: Counter[tuple[str, str]] = Counter()
        for record in plain:
            if (key := record.key[:2]) in before and record.counts.seq > before[key]:
                filled[key] += record.whole_to - record.counts.seq + 1
        due_s = now_s + SETTLE_S
        ranges = [
            Gap(*key, seq + 1, newest, newest - seq - filled[key], 0, due_s)
            for key, seq in before.items()
            if (newest := self._newest[key]) - seq > filled[key]
        ]
        insert(connection, epochs, [(*key, self._newest[key]) for key in before], _replace_newest)
        insert(connection, gaps, ranges, _widen)
        insert(connection, gaps, [Gap(*key, key[2], 1, 0, due_s, at) for key, at in self._cut_at.items()], _widen)

    def _add_whole(self, device: str, epoch: str, seq: int) -> None:
        self._newest[device, epoch] = max(seq, self._newest.get((device, epoch), 0))


def sweep(database: Database, now_s: float) -> list[Gap]:
    """Return the gaps to ask for."""
    requests, read = [], 0
    with database.transaction(exclusive=True) as connection:
        for gap in map(Gap._make, connection.execute(DUE, {"now_s": now_s}).all()):
            seq = _skip_stored(connection, gap)
            most = min(gap.seq_last - seq + 1, MOST_READ_FOR_GAP) + BEYOND
            stored = connection.execute(STORED, {"epoch": gap.epoch, "first": seq, "most": most}).all()
            runs = _missing_runs(gap._replace(seq=seq), [tuple(row) for row in stored])
            if runs == [(gap.seq, gap.seq_last)]:
                wait_s = min(FIRST_RETRY_S * 3 ** min(gap.requests, 10), LONGEST_RETRY_S)
                rows = [gap._replace(requests=gap.requests + 1, due_s=now_s + wait_s)]
                requests += rows
            else:
                rows = [Gap(gap.device, gap.epoch, a, b, b - a + 1, 0, now_s + SETTLE_S, gap.cut_at) for a, b in runs]
            connection.execute(REMOVE, {"name": gap.device, "of": gap.epoch, "first": gap.seq})
            insert(connection, gaps, rows, _widen)
            if (read := read + len(stored) + (seq - gap.seq) // COUNTED_PER_READ) >= MOST_READ:
                break
    return requests


def retry_soon(database: Database, devices: Iterable[str], now_s: float) -> None:
    """Bring forward the next request to devices that have just reconnected, because they missed the last one."""
    soon_s = now_s + SETTLE_S
    hasten = update(gaps).where(gaps.c.device == bindparam("name"), gaps.c.due_s > soon_s).values(due_s=soon_s)
    with database.transaction(exclusive=True) as connection:
        connection.execute(hasten, [{"name": device} for device in devices])


def _skip_stored(connection: Connection, gap: Gap) -> int:
    """Return the `seq` after the whole stretches at a long gap's start, which the database can count by itself."""
    seq = gap.seq
    while seq + MOST_READ_FOR_GAP <= min(gap.seq_last, gap.seq + MOST_READ * COUNTED_PER_READ):
        stretch = {"epoch": gap.epoch, "first": seq, "last": seq + MOST_READ_FOR_GAP - 1}
        if connection.scalar(WHOLE, stretch) != MOST_READ_FOR_GAP:
            break
        seq += MOST_READ_FOR_GAP
    return seq


def _missing_runs(gap: Gap, stored: Sequence[Row]) -> list[tuple[int, int]]:
    runs, seq = [], gap.seq
    for first, last, cut_at in sorted(stored, key=lambda row: row[0]):
        if first > gap.seq_last:
            break
        if first > seq:
            runs.append((seq, first - 1))
        whole = cut_at is None or (gap.cut_at is not None and cut_at >= gap.cut_at)
        seq = max(seq, last + 1 if whole else last)
    runs += [(seq, gap.seq_last)] if seq <= gap.seq_last else []
    return _joined(runs)


def _joined(runs: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """A record that was cut short parts two runs, although its own `seq` is still missing."""
    joined: list[tuple[int, int]] = []
    for first, last in runs:
        joined.append((joined.pop()[0], last) if joined and joined[-1][1] + 1 == first else (first, last))
    return joined


def _widen(stored: Any, new: Any) -> dict[str, Any]:
    both_cut = stored.cut_at.is_not(None) & new.cut_at.is_not(None)
    wider = {name: greater(stored[name], new[name]) for name in ("seq_last", "missing")}
    return wider | {"cut_at": case((both_cut, greater(stored.cut_at, new.cut_at)))}


def _keep_newest(stored: Any, _: Any) -> dict[str, Any]:
    """An update that changes nothing, since a row that is skipped is not returned."""
    return {"newest": stored.newest}


def _replace_newest(_: Any, new: Any) -> dict[str, Any]:
    return {"newest": new.newest}
