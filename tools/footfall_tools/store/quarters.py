"""Sums records by quarter of an hour, because every time zone's hours start on a quarter."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from footfall_tools.store.database import Database, Row
from footfall_tools.store.schema import QUARTER_S
from footfall_tools.store.validation import Record

ADD = """ON CONFLICT (site, start_s, line, device, model, revision) DO UPDATE SET
    first_s = CASE WHEN excluded.first_s < quarters.first_s THEN excluded.first_s ELSE quarters.first_s END,
    inward = quarters.inward + excluded.inward, outward = quarters.outward + excluded.outward,
    observed_s = quarters.observed_s + excluded.observed_s,
    spread = quarters.spread | excluded.spread, unsynced = quarters.unsynced | excluded.unsynced"""


class Sums(NamedTuple):
    """The columns of `quarters` that follow its key."""

    first_s: float
    inward: int
    outward: int
    observed_s: float
    spread: int
    unsynced: int

    def joined(self, other: "Sums") -> "Sums":
        sums = (self.inward + other.inward, self.outward + other.outward, self.observed_s + other.observed_s)
        return Sums(min(self.first_s, other.first_s), *sums, self.spread | other.spread, self.unsynced | other.unsynced)


def add_to_quarters(database: Database, records: Iterable[Record]) -> None:
    """A record that is passed twice is counted twice. Time that was not observed gets no row."""
    sums: dict[Row, Sums] = {}
    for record in records:
        if not record.blank:
            for key, part in _parts(record):
                sums[key] = sums[key].joined(part) if key in sums else part
    database.insert("quarters", [key + sums[key] for key in sorted(sums)], ADD)


def _parts(record: Record) -> Iterator[tuple[Row, Sums]]:
    """A record that reaches into several quarters is spread evenly, in whole people that add up to its counts."""
    counts, start_s = record.counts, record.start_s
    end_s = max(record.end_s, start_s + 0.001)
    quarters = range(int(start_s // QUARTER_S) * QUARTER_S, -int(-end_s // 1), QUARTER_S)
    flags = (int(len(quarters) > 1), int(not counts.clock_synced))
    for quarter_s in quarters:
        from_s, to_s = max(start_s, quarter_s), min(end_s, quarter_s + QUARTER_S)
        before, after = (from_s - start_s) / (end_s - start_s), (to_s - start_s) / (end_s - start_s)
        for name, line in counts.lines.items():
            inward = round(line.inward * after) - round(line.inward * before)
            outward = round(line.outward * after) - round(line.outward * before)
            key = (counts.site, quarter_s, name, counts.device, counts.model, counts.revision)
            yield key, Sums(float(from_s), inward, outward, counts.observed * (to_s - from_s), *flags)
