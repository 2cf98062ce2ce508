"""Sums each line's crossings by quarter of an hour."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Connection

from footfall_tools.store import schema
from footfall_tools.store.inserts import Row, greater, insert, lesser
from footfall_tools.store.spreading import parts_of
from footfall_tools.store.validation import Record

# In SQL a sum with null is null, so cyclists are unknown in a row if they are in any of its records.
SUMMED = ("inward", "outward", "observed_s", "cyclists_inward", "cyclists_outward", "doubted_s")


class Sums(NamedTuple):
    """The columns of `quarters` that follow its key."""

    first_s: float
    inward: int
    outward: int
    observed_s: float
    spread: int
    unsynced: int
    cyclists_inward: int | None
    cyclists_outward: int | None
    doubted_s: float

    def joined(self, other: "Sums") -> "Sums":
        return Sums(
            min(self.first_s, other.first_s),
            self.inward + other.inward,
            self.outward + other.outward,
            self.observed_s + other.observed_s,
            self.spread | other.spread,
            self.unsynced | other.unsynced,
            _sum_if_known(self.cyclists_inward, other.cyclists_inward),
            _sum_if_known(self.cyclists_outward, other.cyclists_outward),
            self.doubted_s + other.doubted_s,
        )


def add_to_quarters(connection: Connection, records: Iterable[Record]) -> None:
    """A record that is passed twice is counted twice."""
    sums: dict[Row, Sums] = {}
    for record in records:
        for key, part in spread_lines(record):
            sums[key] = sums[key].joined(part) if key in sums else part
    insert(connection, schema.quarters, [key + values for key, values in sums.items()], _join)


def spread_lines(record: Record) -> Iterator[tuple[Row, Sums]]:
    """Each of the record's rows of `quarters`, as its key and its sums."""
    counts, parts = record.counts, parts_of(record)
    flags, doubted_s = (int(len(parts) > 1), int(not counts.clock_synced)), sum(record.doubted_s.values())
    for part in parts:
        for name, line in counts.lines.items():
            key = (counts.site, part.quarter_s, name, counts.device, counts.model, counts.revision)
            people = (part.of_count(line.inward), part.of_count(line.outward))
            cyclists: tuple[int | None, int | None] = (None, None)
            if line.cyclists:
                cyclists = (part.of_count(line.cyclists.inward), part.of_count(line.cyclists.outward))
            observed_s = counts.observed * part.length_s
            yield key, Sums(part.from_s, *people, observed_s, *flags, *cyclists, part.of_amount(doubted_s))


def _sum_if_known(first: int | None, second: int | None) -> int | None:
    return None if first is None or second is None else first + second


def _join(stored: Any, new: Any) -> dict[str, Any]:
    sums = {name: stored[name] + new[name] for name in SUMMED}
    flags = {name: greater(stored[name], new[name]) for name in ("spread", "unsynced")}
    return {"first_s": lesser(stored.first_s, new.first_s), **sums, **flags}
