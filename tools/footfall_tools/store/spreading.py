"""Divides a record between quarters of an hour, because every time zone's hours start on a quarter."""

import math
from typing import NamedTuple

from footfall_tools.store.schema import QUARTER_S
from footfall_tools.store.usable import is_usable
from footfall_tools.store.validation import Record


class Part(NamedTuple):
    """The part of a record that lies in one quarter."""

    quarter_s: int
    from_s: float
    length_s: float
    before: float  # the share of the record that has passed at its start
    after: float  # and at its end

    def of_count(self, count: int) -> int:
        """The parts are whole numbers that add up to the count."""
        return round(count * self.after) - round(count * self.before)

    def of_amount(self, amount: float) -> float:
        return amount * (self.after - self.before)


def parts_of(record: Record) -> list[Part]:
    """A record that is not usable has none, so neither its counts nor its time get a row."""
    if not is_usable(record.counts):
        return []
    start_s = record.start_s
    end_s = max(record.end_s, start_s + 0.001)
    parts = []
    for quarter_s in range(int(start_s // QUARTER_S) * QUARTER_S, math.ceil(end_s), QUARTER_S):
        from_s, to_s = max(start_s, quarter_s), min(end_s, quarter_s + QUARTER_S)
        before, after = (from_s - start_s) / (end_s - start_s), (to_s - start_s) / (end_s - start_s)
        parts.append(Part(quarter_s, float(from_s), to_s - from_s, before, after))
    return parts
