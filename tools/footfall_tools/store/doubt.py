"""Sums the time for which each cause of doubt stood, by device and quarter of an hour."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection

from footfall_tools.store import schema
from footfall_tools.store.inserts import Row, insert
from footfall_tools.store.spreading import parts_of
from footfall_tools.store.validation import Record


def add_doubt(connection: Connection, records: Iterable[Record]) -> None:
    """A record that is passed twice is counted twice."""
    sums_s: dict[Row, float] = defaultdict(float)
    for record in records:
        for cause, doubted_s in record.doubted_s.items():
            for part in parts_of(record):
                sums_s[record.counts.site, part.quarter_s, record.counts.device, cause] += part.of_amount(doubted_s)
    insert(connection, schema.doubt_quarters, [(*key, sum_s) for key, sum_s in sums_s.items()], _join)


def _join(stored: Any, new: Any) -> dict[str, Any]:
    return {"doubted_s": stored.doubted_s + new.doubted_s}
