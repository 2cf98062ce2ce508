"""Records that the outbox has not taken yet. They are kept in the head, whose file needs no free space on the disk."""

import zlib
from collections.abc import Callable, Hashable
from itertools import groupby

import msgspec

from footfall.storage.merging import MERGED_SPANS, merged, neighbours
from footfall.storage.records import Record

MOST_RECORDS = 400  # more keeps finer detail on a full disk, and costs the frame loop time at the end of an interval
MOST_BYTES = 80_000  # what a slot of the head's file has to spare

Records = dict[int, Record]  # by number, oldest first


def pack(records: Records) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(records)) if records else b""


def unpack(packed: bytes) -> Records:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Records) if packed else {}


def fitted(records: Records, stage: Callable[[int], Hashable]) -> tuple[Records, bool]:
    """Return records that fit into the head, and whether any counts had to be given up for that.

    Only records at the same `stage` of their delivery are merged. Those of different runs never are, so it takes
    hundreds of restarts on a full disk to leave no room.
    """
    for span in MERGED_SPANS:
        if _fit(records):
            break
        alike = groupby(records.items(), key=lambda numbered: stage(numbered[0]))
        records = dict(merged(group) for _, run in alike for group in neighbours(run, span))
    lost = False
    while not _fit(records):
        number = min(records, key=lambda number: records[number].interval.counted_anyone)
        lost |= records[number].interval.counted_anyone
        records = {other: record for other, record in records.items() if other != number}
    return records, lost


def _fit(records: Records) -> bool:
    return len(records) <= MOST_RECORDS and len(pack(records)) <= MOST_BYTES
