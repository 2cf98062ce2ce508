"""Decides which records are new, and stores them with their sums. The caller's transaction must be exclusive.

A record is known by its epoch and `seq`, whichever device sends it, and is dropped only after a comparison.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import msgspec
from sqlalchemy import JSON, BigInteger, Connection, Select, Text, bindparam, case, cast, column, func, select

from footfall_tools.store.inserts import Row, insert, is_postgres
from footfall_tools.store.overlap import may_share_site, unstored_parts
from footfall_tools.store.schema import conflicts, records
from footfall_tools.store.summing import add_to_sums
from footfall_tools.store.validation import Record, read_record

DEVICE_ROWS = 5000  # the work that one device may cause in a batch; more lets it delay the others for longer
NEIGHBOURS = 16  # so many stored records are looked at, or else so many beyond the last that overlaps
MOST_COMPARED, MOST_COMPARED_BYTES = 10_000, 8_000_000
BYTES_PER_ROW = 500  # reading so much of a stored message is about as much work as writing a row

_stored = records.columns
FOLLOWING = (
    select(_stored.device, case((_stored.seq <= bindparam("last"), _stored.message)))
    .where(_stored.epoch == bindparam("epoch"), _stored.seq_last >= bindparam("first"))
    .order_by(_stored.seq_last)
)
FEW, MANY = FOLLOWING.limit(NEIGHBOURS), FOLLOWING.limit(2 * MOST_COMPARED).execution_options(yield_per=NEIGHBOURS)
NEXT_PART = select(func.coalesce(func.max(_stored.part) + 1, 0)).where(
    _stored.device == bindparam("device"), _stored.epoch == bindparam("epoch"), _stored.seq == bindparam("seq")
)


class Admission:
    def __init__(self, connection: Connection, now_s: float) -> None:
        self.plain: list[Record] = []  # new, and overlapping nothing
        self.added: list[Record] = []  # those, the remainders and the conflicts
        self.conflicts: list[Record] = []
        self.postponed: list[Record] = []  # their device has had its share of the work
        self.refused: list[tuple[Record, str]] = []
        self._connection, self._now_s = connection, now_s
        self._work: Counter[str] = Counter()

    def admit(self, offered: Sequence[Record], *, at_least_one: bool = False) -> None:
        """With `at_least_one`, a device's first record is taken however much work it is."""
        taken = []
        for record in offered:
            work, rows = self._work[record.counts.device], record.rows
            if work + rows <= DEVICE_ROWS or (at_least_one and not work):
                self._work[record.counts.device] += rows
                taken.append(record)
            else:
                self.postponed.append(record)
        contested = _overlapping_each_other(taken) | self._overlapping_stored(taken)
        plain = [record for index, record in enumerate(taken) if index not in contested]
        keys = set(insert(self._connection, records, map(_row, plain), returning=("device", "epoch", "seq")))
        self.plain = [record for record in plain if record.key in keys]
        self.added = list(self.plain)
        self._work.clear()
        for index, record in enumerate(taken):
            if index in contested or record.key not in keys:
                self._compare(record)
        add_to_sums(self._connection, self.added)

    def _overlapping_stored(self, taken: Sequence[Record]) -> set[int]:
        if not taken:
            return set()
        ranges = [(index, one.counts.epoch, one.counts.seq, one.seq_last) for index, one in enumerate(taken)]
        statement = _overlap_statement(is_postgres(self._connection))
        return set(self._connection.scalars(statement, {"ranges": msgspec.json.encode(ranges).decode()}))

    def _compare(self, record: Record) -> None:
        if self._work[record.counts.device] > DEVICE_ROWS:
            self.postponed.append(record)
            return
        try:
            texts = self._read_overlapping(record)
            if any(text == record.text for _, text in texts):
                return
            stored = [read_record(text.encode(), device) for device, text in texts]
            parts = unstored_parts(record, stored)
        except ValueError as error:
            self.refused.append((record, f"it cannot be compared with the stored records: {error}"))
            return
        # The short epochs of 0.1.0 can be the same on two devices by chance.
        clashes = any(
            record.counts.readings or other.counts.device == record.counts.device or may_share_site(record, other)
            for other in stored
        )
        for one in [record] if parts is None else parts:
            part = self._connection.scalar(NEXT_PART, dict(zip(("device", "epoch", "seq"), one.key, strict=True)))
            insert(self._connection, records, [_row(one, part or 0)])
            self.added.append(one)
            if parts is None and clashes:
                insert(self._connection, conflicts, [(*one.key, part, one.counts.site, self._now_s)])
                self.conflicts.append(one)

    def _read_overlapping(self, record: Record) -> list[Row]:
        """Return the device and the message of each."""
        wanted = {"epoch": record.counts.epoch, "first": record.counts.seq, "last": record.seq_last}
        for statement in (FEW, MANY):
            found: list[Row] = []
            size, beyond = 0, 0
            with self._connection.execute(statement, wanted) as result:
                for device, text in result:
                    beyond = 0 if text else beyond + 1
                    if beyond == NEIGHBOURS:
                        break
                    if text:
                        found.append((device, text))
                        size += len(text)
                        self._work[record.counts.device] += 1 + len(text) // BYTES_PER_ROW
                        if len(found) > MOST_COMPARED or size > MOST_COMPARED_BYTES:
                            raise ValueError("it overlaps too many")
            if len(found) < NEIGHBOURS:
                break
        return found


def _row(record: Record, part: int = 0) -> Row:
    return (
        *record.key,
        record.seq_last,
        record.counts.site,
        record.start_s,
        record.end_s,
        record.text,
        part,
        record.cut_at,
    )


def _overlapping_each_other(taken: Sequence[Record]) -> set[int]:
    """Return the indexes of the records that overlap one that starts no later."""
    reached: dict[str, int] = {}
    found = set()
    for index, record in sorted(enumerate(taken), key=lambda numbered: numbered[1].counts.seq):
        before = reached.get(record.counts.epoch, 0)
        if record.counts.seq <= before:
            found.add(index)
        reached[record.counts.epoch] = max(before, record.seq_last)
    return found


@cache
def _overlap_statement(postgres: bool) -> Select:
    """One statement for the whole batch, which gives it a JSON list of [index, epoch, seq, seq_last]."""
    text = bindparam("ranges", type_=Text)
    rows = func.json_array_elements(cast(text, JSON)) if postgres else func.json_each(text)
    offered = rows.table_valued(column("value", JSON)).c.value
    first, last = (cast(offered[place].as_integer(), BigInteger) for place in (2, 3))
    following = select(_stored.seq).where(_stored.epoch == offered[1].as_string(), _stored.seq_last >= first)
    nearest = following.order_by(_stored.seq_last).limit(1).correlate(offered.table).scalar_subquery()
    return select(offered[0].as_integer()).where(nearest <= last)
