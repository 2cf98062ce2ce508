"""Compares a record with the stored ones that share its epoch and some of its `seq`.

Two copies of a state folder can tell one stretch of time differently: one cuts an interval short where the other
goes on, or merges records that the other sends one by one. Such records lie on one rising curve of totals, so the
part that is not yet stored can be worked out exactly. A record that lies on no such curve is another record.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import msgspec

from footfall.link.messages import ClassCounts, timestamp
from footfall_tools.store.validation import Record, read_record

SAME_TIME_S = 0.5  # two corrections of one time differ by less
# These depend on who sends a record and when, and not on what was counted.
CIRCUMSTANCES = ("device", "site", "site_corrected", "start", "end", "clock_synced", "previous", "cut_short")
ACTIVITY = ("zones", "flows", "speed", "doubted_s")


class Point(NamedTuple):
    """One end of a record."""

    position: float  # the reading, or from a device of 0.1.0 the time
    totals: dict[tuple[str, str, str], int]  # by line, class and direction


def unstored_parts(record: Record, stored: Sequence[Record]) -> list[Record] | None:
    """Return what the stored records lack of this one, or None if none of them tells any of the same time.

    Raises ValueError if they cannot be compared.
    """
    if any(_is_repeat(record, other) for other in stored):
        return []
    same = sorted((other for other in stored if _tells_same_time(record, other)), key=_extent)
    try:
        return list(_remainders(record, same)) if same else None
    except ValueError:  # the stored records contradict each other
        return None


def may_share_site(record: Record, stored: Record) -> bool:
    """Only the new record's own mark is trusted. A stored one's would let a device mask another's records."""
    return record.counts.site == stored.counts.site or bool(record.counts.site_corrected)


def _is_repeat(record: Record, other: Record) -> bool:
    one, two = record.counts, other.counts
    if (one.seq, record.seq_last, one.readings, one.lines) != (two.seq, other.seq_last, two.readings, two.lines):
        return False
    if one.readings:
        return _content(record, other) == _content(other, record)
    shifts_s = (record.start_s - other.start_s, record.end_s - other.end_s)
    same_length = abs(shifts_s[0] - shifts_s[1]) < SAME_TIME_S or record.blank  # downtime is corrected at one end
    same_time = (one.clock_synced != two.clock_synced and same_length) or max(map(abs, shifts_s)) < SAME_TIME_S
    return may_share_site(record, other) and same_time and _content(record, other) == _content(other, record)


def _content(record: Record, other: Record) -> dict[str, Any]:
    """The share that was observed changes when the length is corrected."""
    ignored = CIRCUMSTANCES if record.counts.clock_synced == other.counts.clock_synced else (*CIRCUMSTANCES, "observed")
    return {name: value for name, value in _fields(record).items() if name not in ignored}


def _fields(record: Record) -> dict[str, Any]:
    """Raises ValueError if a field that is not known holds a number that Python cannot."""
    return msgspec.json.decode(record.text)


def _tells_same_time(record: Record, other: Record) -> bool:
    (first, last), (other_first, other_last) = _extent(record), _extent(other)
    if bool(record.counts.readings) != bool(other.counts.readings) or first >= other_last or other_first >= last:
        return False
    if (first, last) == (other_first, other_last) and not other.counts.remainder:
        return False  # it would be a repeat if it were the same
    if not all(_in_order(*pair) for pair in product(_ends(record), _ends(other))):
        return False
    one, two = record.counts, other.counts
    if may_share_site(record, other):
        merged = record.seq_last > one.seq or other.seq_last > two.seq
        return bool(one.readings) or first == other_first or two.remainder or merged  # or it is a clone of 0.1.0
    # Little is taken on trust from another site, so that no device can swallow another's records.
    if not one.readings or (one.seq, record.seq_last) != (two.seq, other.seq_last):
        return False
    return bool(one.cut_short) or (other_last < last if two.cut_short else two.remainder and other_last == last)


def _extent(record: Record) -> tuple[float, float]:
    return record.counts.readings or (record.start_s, record.end_s)


def _ends(record: Record) -> tuple[Point, Point]:
    start, end = (Point(position, {}) for position in _extent(record))
    for name, line in record.counts.lines.items():
        for kind, counts in (("pedestrians", line), ("cyclists", line.cyclists)):
            if isinstance(counts, ClassCounts):
                for way, count, total in (
                    ("in", counts.inward, counts.total_in),
                    ("out", counts.outward, counts.total_out),
                ):
                    start.totals[name, kind, way], end.totals[name, kind, way] = total - count, total
    return start, end


def _in_order(one: Point, other: Point) -> bool:
    """Totals never fall as the position rises."""
    changes = [other.totals[key] - total for key, total in one.totals.items() if key in other.totals]
    forwards, backwards = one.position <= other.position, one.position >= other.position
    return not any((forwards and change < 0) or (backwards and change > 0) for change in changes)


class Boundary(NamedTuple):
    point: Point
    time_s: float
    seq: int  # of the interval that starts here, at a part's start, and of the one that ends here, at its end


def _remainders(record: Record, same: Sequence[Record]) -> Iterator[Record]:
    """`same` is in order. The first part gets whatever is left of the zones, flows, speed and doubt."""
    first, last = _ends(record)
    shift_s = record.start_s - same[0].start_s if _extent(same[0])[0] == first.position else 0.0
    start, spans = Boundary(first, record.start_s, record.counts.seq), []
    for other in same:
        before, after = _ends(other)
        if before.position > start.point.position:
            known = Point(before.position, start.point.totals | before.totals)
            spans.append((start, Boundary(known, other.start_s + shift_s, other.counts.seq - 1)))
        if after.position > start.point.position:
            known = Point(after.position, start.point.totals | after.totals)
            start = Boundary(known, other.end_s + shift_s, other.whole_to + 1)
    if last.position > start.point.position:
        spans.append((start, Boundary(last, record.end_s, record.seq_last)))
    activity = _activity_left(record, same)
    for start, end in spans:
        if start.seq <= end.seq or start.point.totals != end.point.totals or end.point is last:
            yield _part(record, start, end, activity)
            activity = {}


def _part(record: Record, start: Boundary, end: Boundary, activity: dict[str, Any]) -> Record:
    message = _fields(record)
    for name in (*ACTIVITY, "previous", "seq_last"):
        message.pop(name, None)
    if end.point.position < _extent(record)[1]:
        message.pop("cut_short", None)
    for name, line in message["lines"].items():
        for kind, counts in (("pedestrians", line), ("cyclists", line.get("cyclists"))):
            for way in ("in", "out") if counts else ():
                before, after = start.point.totals[name, kind, way], end.point.totals[name, kind, way]
                counts[way], counts[f"total_{way}"] = after - before, after
    seq = min(start.seq, record.seq_last)
    start_s = min(max(start.time_s, record.start_s), record.end_s)
    end_s = min(max(end.time_s, start_s), record.end_s)
    message |= {"id": f"{record.counts.epoch}-{seq}", "seq": seq, "start": timestamp(start_s), "end": timestamp(end_s)}
    if end.seq > seq:
        message["seq_last"] = end.seq
    if record.counts.readings:
        message["readings"] = (start.point.position, end.point.position)
    return read_record(msgspec.json.encode(message | activity | {"remainder": True}), record.counts.device)


def _activity_left(record: Record, same: Sequence[Record]) -> dict[str, Any]:
    """Messages carry no totals of these, so the sums are subtracted and the means are kept."""
    message = _fields(record)
    left: dict[str, Any] = {name: message[name] for name in ACTIVITY if name in message}
    for other in same:
        counts = other.counts
        for name, zone in (counts.zones or {}).items():
            _subtract(
                left.get("zones", {}).get(name),
                {"entered": zone.entered, "left": zone.left, "watched_s": zone.watched_s},
            )
        for origin, ends in (counts.flows or {}).items():
            _subtract(left.get("flows", {}).get(origin), ends)
        if counts.speed:
            _subtract(left.get("speed"), {"walking_s": counts.speed.walking_s})
        _subtract(left.get("doubted_s"), counts.doubted_s)
    return left


def _subtract(sums: dict[str, float] | None, amounts: dict[str, Any]) -> None:
    for name, amount in amounts.items():
        if sums and name in sums:
            sums[name] = max(0, sums[name] - amount)
