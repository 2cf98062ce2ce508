"""Joins neighbouring records into longer ones, where there is no room for them all. No count changes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

from footfall.base.moment import Moment
from footfall.counting.intervals import STEP_S
from footfall.storage.records import Record

MERGED_SPANS = (4, 16, 64, 256, 1024, 4096, 2**20)  # all records reach one length before any grows to the next
LONGEST_MERGED_S = 30 * 86_400  # a collector of 0.1.0 sets aside a record that counts for over 31 days
MOST_AT_ONCE = 50

Numbered = tuple[int, Record]


def neighbours(records: Iterable[Numbered], span: int) -> Iterator[list[Numbered]]:
    """Runs of records that follow one another, were counted alike, and together cover at most `span` intervals."""
    group: list[Numbered] = []
    for number, record in records:
        if group:
            first, last = group[0][1], group[-1][1]
            follows = _counted_alike(last, record) and record.seq == last.seq_last + 1
            too_many = record.seq_last - first.seq >= span or len(group) == MOST_AT_ONCE
            if not follows or too_many or not _can_span(first.interval.start, record.interval.end):
                yield group
                group = []
        group.append((number, record))
    if group:
        yield group


def merged(group: Sequence[Numbered]) -> Numbered:
    """The merged record takes the number of the newest."""
    return group[-1][0], reduce(Record.joined, (record for _, record in group))


def _counted_alike(one: Record, other: Record) -> bool:
    """Cyclists who were counted would become unknown, if their record were merged with one that has no such count."""
    if (one.interval.cyclists is None) != (other.interval.cyclists is None):
        return False
    return one.epoch == other.epoch and one.interval.in_force == other.interval.in_force


def _can_span(start: Moment, end: Moment) -> bool:
    """A merged record's counts would be spread over a step of the clock, or over months between two boots."""
    length_s = end.monotonic_s - start.monotonic_s
    stepped = abs(end.wall_s - start.wall_s - length_s) >= STEP_S
    return start.boot == end.boot and not stepped and length_s <= LONGEST_MERGED_S
