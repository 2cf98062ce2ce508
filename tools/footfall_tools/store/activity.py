"""Sums zones, flows between lines and walking by the quarter of an hour in which each record starts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, Table

from footfall_tools.store.inserts import Row, greater, insert
from footfall_tools.store.schema import QUARTER_S, trip_quarters, walk_quarters, zone_quarters
from footfall_tools.store.validation import Record

PEAK = "peak"  # the one column outside a key that is not a sum


def add_activity(connection: Connection, records: Iterable[Record]) -> None:
    """A record that is passed twice is counted twice."""
    parts: dict[Table, dict[Row, list[Row]]] = {
        table: defaultdict(list) for table in (trip_quarters, walk_quarters, zone_quarters)
    }
    for record in records:
        quarter = (record.counts.site, int(record.start_s // QUARTER_S) * QUARTER_S)
        for table, key, values in _parts(record):
            parts[table][quarter + key].append(values)
    for table, by_key in parts.items():
        joins = [max if name == PEAK else sum for name in _figures(table.columns)]
        rows = [
            key + tuple(join(values) for join, values in zip(joins, zip(*group, strict=True), strict=True))
            for key, group in by_key.items()
        ]
        insert(connection, table, rows, _join)


def _figures(columns: Any) -> list[str]:
    return [column.name for column in columns if not column.primary_key]


def _join(stored: Any, new: Any) -> dict[str, Any]:
    return {
        name: greater(stored[name], new[name]) if name == PEAK else stored[name] + new[name]
        for name in _figures(stored)
    }


def _parts(record: Record) -> Iterator[tuple[Table, Row, Row]]:
    counts = record.counts
    for name, zone in (counts.zones or {}).items():
        dwell_s, person_s = (zone.mean_dwell_s or 0.0) * zone.left, (zone.mean_occupancy or 0.0) * zone.watched_s
        yield (
            zone_quarters,
            (name,),
            (zone.entered, zone.left, dwell_s, zone.watched_s, person_s, zone.max_occupancy or 0),
        )
    for origin, ends in (counts.flows or {}).items():
        for destination, people in ends.items():
            yield trip_quarters, (origin, destination), (people,)
    if speed := counts.speed:
        yield walk_quarters, (speed.basis,), (speed.mean_m_s * speed.walking_s, speed.walking_s)
