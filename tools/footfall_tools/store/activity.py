"""Sums zones, flows between lines and walking by quarter of an hour."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, Table

from footfall.link.messages import ZoneCounts
from footfall.site.geometry import MOST_LINES
from footfall_tools.store.inserts import Row, greater, insert
from footfall_tools.store.schema import trip_quarters, walk_quarters, zone_quarters
from footfall_tools.store.spreading import Part, parts_of
from footfall_tools.store.validation import Record

PEAK = "peak"  # the one column outside a key that is not a sum


def add_activity(connection: Connection, records: Iterable[Record]) -> None:
    """A record that is passed twice is counted twice."""
    parts: dict[Table, dict[Row, list[Row]]] = {
        table: defaultdict(list) for table in (trip_quarters, walk_quarters, zone_quarters)
    }
    for record in records:
        for table, key, values in _spread(record):
            parts[table][record.counts.site, *key].append(values)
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


def _spread(record: Record) -> Iterator[tuple[Table, Row, Row]]:
    counts = record.counts
    parts = parts_of(record) if counts.zones or counts.speed or counts.flows else []
    for part in parts:
        for name, zone in (counts.zones or {}).items():
            yield zone_quarters, (part.quarter_s, name), _zone_figures(zone, part)
        if speed := counts.speed:
            walking_s = part.of_amount(speed.walking_s)
            yield walk_quarters, (part.quarter_s, speed.basis), (speed.mean_m_s * walking_s, walking_s)
    trips = [(origin, end, people) for origin, ends in (counts.flows or {}).items() for end, people in ends.items()]
    # With many pairs of lines, several quarters share a row, so that trips make no more rows than lines can.
    step = 1 + len(trips) // (MOST_LINES + 1)
    for first in range(0, len(parts), step):
        part = parts[first]._replace(after=parts[first : first + step][-1].after)
        for origin, end, people in trips:
            if share := part.of_count(people):
                yield trip_quarters, (part.quarter_s, origin, end), (share,)


def _zone_figures(zone: ZoneCounts, part: Part) -> Row:
    departed, watched_s = part.of_count(zone.left), part.of_amount(zone.watched_s)
    dwell_s, person_s = (zone.mean_dwell_s or 0.0) * departed, (zone.mean_occupancy or 0.0) * watched_s
    return part.of_count(zone.entered), departed, dwell_s, watched_s, person_s, zone.max_occupancy or 0
