"""Turns the times on a camera's clock into instants, across a change of the clocks."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timezone, tzinfo
from itertools import pairwise

SEAMLESS_S = 2.0  # names and metadata hold whole seconds, and a camera writes them a little late

Starts = tuple[float, ...]  # each file's start, in Unix seconds


def instants(time: datetime, zone: tzinfo) -> list[float]:
    """There are two for a local time that the clocks repeat, and none for one that they skip."""
    if time.tzinfo:
        return [time.timestamp()]
    first, second = (time.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    return sorted({first, second}) if first <= second else []


def seamless_joins(starts: Starts, lengths_s: Sequence[float]) -> int:
    """How many files begin just as the one before ends."""
    spans = sorted(zip(starts, lengths_s, strict=True))
    return sum(abs(start_s + length_s - next_s) <= SEAMLESS_S for (start_s, length_s), (next_s, _) in pairwise(spans))


def most_seamless(choices: Iterable[Starts], lengths_s: Sequence[float]) -> list[Starts]:
    joins = {starts: seamless_joins(starts, lengths_s) for starts in choices}
    return [starts for starts, count in joins.items() if count == max(joins.values())]


def possible_starts(times: Sequence[datetime], lengths_s: Sequence[float], zone: tzinfo) -> list[Starts]:
    """The camera is taken to have changed its clock with the zone, unless its files show that it did not."""
    each = [instants(time, zone) for time in times]
    earliest = min(time.replace(tzinfo=None) for time in times)
    kept_zone = timezone(offset) if (offset := earliest.replace(tzinfo=zone).utcoffset()) else UTC
    unchanged = tuple(instants(time, kept_zone)[0] for time in times)
    if not all(each):
        return [unchanged]
    repeated = [index for index, both in enumerate(each) if len(both) == 2]
    first_times = [set(repeated), set(), *_runs_up_to_the_change(repeated, each, lengths_s, zone)]
    changed = most_seamless(
        (tuple(both[0 if index in first else -1] for index, both in enumerate(each)) for first in first_times),
        lengths_s,
    )
    return [unchanged] if seamless_joins(unchanged, lengths_s) > seamless_joins(changed[0], lengths_s) else changed


def _runs_up_to_the_change(
    repeated: Sequence[int], each: Sequence[list[float]], lengths_s: Sequence[float], zone: tzinfo
) -> Iterable[set[int]]:
    """Each run of files that may have led up to the clocks going back. Of two with one time, the first came first."""
    ends_s = {index: each[index][0] + lengths_s[index] for index in repeated}
    for last in {each[index][0]: index for index in reversed(repeated)}.values():
        before, after = (datetime.fromtimestamp(at_s, zone) for at_s in (each[last][0], ends_s[last] + SEAMLESS_S))
        if before.utcoffset() == after.utcoffset():
            continue
        run: set[int] = set()
        while last not in run:
            yield (run := run | {last})
            misses = [(abs(end_s - each[last][0]), index) for index, end_s in ends_s.items() if index not in run]
            miss_s, nearest = min(misses, default=(0.0, last))
            last = nearest if miss_s <= SEAMLESS_S else last
