"""Adds records to every table of sums, a few rows at a time, so that no record can take much memory."""

from collections.abc import Iterable

from msgspec import UNSET
from msgspec.structs import replace
from sqlalchemy import Connection

from footfall_tools.store.activity import add_activity
from footfall_tools.store.doubt import add_doubt
from footfall_tools.store.quarters import add_to_quarters
from footfall_tools.store.validation import Record

ROWS_AT_ONCE = 20_000  # about 10 MB


def add_to_sums(connection: Connection, records: Iterable[Record]) -> None:
    """A record that is passed twice is counted twice."""
    group: list[Record] = []
    rows = 0
    for record in records:
        if (more := record.rows) > ROWS_AT_ONCE:
            _add_in_slices(connection, record)
            continue
        if rows + more > ROWS_AT_ONCE:
            _add_group(connection, group)
            group, rows = [], 0
        group.append(record)
        rows += more
    _add_group(connection, group)


def _add_group(connection: Connection, group: list[Record]) -> None:
    for add in (add_to_quarters, add_doubt, add_activity):
        add(connection, group)


def _add_in_slices(connection: Connection, record: Record) -> None:
    counts = record.counts
    for name, line in counts.lines.items():
        add_to_quarters(connection, [record._replace(counts=replace(counts, lines={name: line}))])
    for name, zone in (counts.zones or {}).items():
        add_activity(
            connection, [record._replace(counts=replace(counts, zones={name: zone}, flows=UNSET, speed=UNSET))]
        )
    add_activity(connection, [record._replace(counts=replace(counts, zones=UNSET))])
    add_doubt(connection, [record])
