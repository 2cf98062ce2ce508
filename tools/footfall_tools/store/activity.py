"""Sums zones, flows between lines and walking by the quarter of an hour in which each record starts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from footfall_tools.store.database import Database, Row
from footfall_tools.store.schema import QUARTER_S
from footfall_tools.store.validation import Record

PEAK = "peak"  # the one column that is not a sum
TABLES = {  # the key after site and start_s, and the other columns
    "zone_quarters": (("zone",), ("entered", "departed", "dwell_s", "watched_s", "person_s", PEAK)),
    "trip_quarters": (("origin", "destination"), ("people",)),
    "walk_quarters": (("basis",), ("walked_m", "walking_s")),
}


def add_activity(database: Database, records: Iterable[Record]) -> None:
    """A record that is passed twice is counted twice."""
    parts: dict[str, dict[Row, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for record in records:
        quarter = (record.counts.site, int(record.start_s // QUARTER_S) * QUARTER_S)
        for table, key, values in _parts(record):
            parts[table][quarter + key].append(values)
    for table, by_key in sorted(parts.items()):
        keys, columns = TABLES[table]
        joins = [max if column == PEAK else sum for column in columns]
        rows = [
            key + tuple(join(values) for join, values in zip(joins, zip(*by_key[key], strict=True), strict=True))
            for key in sorted(by_key)
        ]
        updates = ", ".join(_update(table, column) for column in columns)
        database.insert(table, rows, f"ON CONFLICT (site, start_s, {', '.join(keys)}) DO UPDATE SET {updates}")


def _update(table: str, column: str) -> str:
    old, new = f"{table}.{column}", f"excluded.{column}"
    return f"{column} = " + (
        f"CASE WHEN {new} > {old} THEN {new} ELSE {old} END" if column == PEAK else f"{old} + {new}"
    )


def _parts(record: Record) -> Iterator[tuple[str, Row, Row]]:
    counts = record.counts
    for name, zone in (counts.zones or {}).items():
        dwell_s, person_s = (zone.mean_dwell_s or 0.0) * zone.left, (zone.mean_occupancy or 0.0) * zone.watched_s
        yield (
            "zone_quarters",
            (name,),
            (zone.entered, zone.left, dwell_s, zone.watched_s, person_s, zone.max_occupancy or 0),
        )
    for origin, ends in (counts.flows or {}).items():
        for destination, people in ends.items():
            yield "trip_quarters", (origin, destination), (people,)
    if speed := counts.speed:
        yield "walk_quarters", (speed.basis,), (speed.mean_m_s * speed.walking_s, speed.walking_s)
