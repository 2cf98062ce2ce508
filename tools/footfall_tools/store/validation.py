"""Checks each message before it is stored, so that a bad one cannot make the database refuse a whole batch.

Every check raises ValueError.
"""

import re
from datetime import datetime
from typing import NamedTuple, TypeVar

import msgspec

from footfall.link.messages import BY_TOPIC, Amount, Counts, Message, Status
from footfall.site.device import DAY_S, DEVICE_ID, LONGEST_SITE_NAME
from footfall.site.geometry import CONTROL_CHARACTER, MOST_LINES, MOST_ZONES
from footfall_tools.store.schema import QUARTER_S

Kind = TypeVar("Kind")

LARGEST_MESSAGE_BYTES = 400_000  # a record with flows between all lines, which have the longest names, takes 330,000
DEEPEST = 32  # whether a deeper message could be read again would depend on the depth of the reader's own calls
LARGEST_COUNT, LARGEST_READING = 2**31, 2**53
LATEST_S = 7_258_118_400  # the year 2200
# One record becomes a row for each line, zone and quarter of an hour. Up to a month, it may have any number of them.
MONTH_DAYS, LONGEST_OBSERVED_DAYS, MOST_ROWS = 31, 366, 200_000
MOST_CAUSES = 32
SHORTEST_DOUBT_S = 0.001  # devices count it in milliseconds
JSON_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
AS_BRACKETS = bytes.maketrans(b"{}", b"[]"), bytes(set(range(256)) - set(b"[]{}"))


class ReceivedCounts(Counts, frozen=True, kw_only=True):
    """A later version may add causes of doubt, so any name is taken."""

    doubted_s: dict[str, Amount] = {}  # type: ignore[assignment]  # noqa: RUF012
    remainder: bool = False  # the collector made it, from the part of a record that was not yet stored


class ReceivedStatus(Status, frozen=True, kw_only=True):
    """As in a record, any name is taken as a cause of doubt."""

    doubt: str | None = None  # type: ignore[assignment]


KINDS: dict[str, type[Message]] = BY_TOPIC | {"counts": ReceivedCounts, "status": ReceivedStatus}  # by topic


class Record(NamedTuple):
    counts: ReceivedCounts
    seq_last: int
    start_s: float
    end_s: float
    text: str

    @property
    def key(self) -> tuple[str, str, int]:
        return self.counts.device, self.counts.epoch, self.counts.seq

    @property
    def cut_at(self) -> int | None:
        return self.counts.readings[1] if self.counts.readings and self.counts.cut_short else None

    @property
    def whole_to(self) -> int:
        """The last `seq` that it holds the whole of."""
        return self.seq_last - (self.cut_at is not None)

    @property
    def rows(self) -> int:
        """About how many rows of sums it makes."""
        counts = self.counts
        trips = sum(map(len, counts.flows.values())) if counts.flows else 0
        quarters = int(self.end_s // QUARTER_S - self.start_s // QUARTER_S)
        each_quarter = 1 + len(counts.lines) + len(counts.zones or ()) + len(counts.doubted_s)
        further = 0 if not quarters or self.blank else quarters * (each_quarter + min(trips, MOST_LINES))
        return each_quarter + trips + further

    @property
    def blank(self) -> bool:
        """Whether it has no observed time and no crossings."""
        return not self.counts.observed and not any(_crossings(self.counts))

    @property
    def doubted_s(self) -> dict[str, float]:
        """By cause, without zeros, and scaled down if need be to fit into the record's time."""
        causes, length_s = self.counts.doubted_s, self.end_s - self.start_s
        if not causes or not length_s:
            return {}
        scale = length_s / max(sum(causes.values()), length_s)
        return {cause: scale * time_s for cause, time_s in causes.items() if scale * time_s >= SHORTEST_DOUBT_S}


def split_topic(topic: str) -> tuple[str, str]:
    """The device's id, and the part of the topic after it."""
    _, device, name = topic.split("/", 2)
    if not DEVICE_ID.fullmatch(device):
        raise ValueError("its topic does not hold a device's id")
    return device, name


def read_message(payload: bytes, kind: type[Kind], device: str) -> Kind:
    if len(payload) > LARGEST_MESSAGE_BYTES:
        raise ValueError(f"it is larger than {LARGEST_MESSAGE_BYTES} bytes")
    try:
        message = msgspec.json.decode(payload, type=kind)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    _check_depth(payload)
    if message.device != device:  # type: ignore[attr-defined]
        raise ValueError("it names another device than its topic does")
    return message


def read_record(payload: bytes, device: str) -> Record:
    counts = read_message(payload, ReceivedCounts, device)
    check_names(counts.site, counts.epoch, counts.model, *counts.lines, *counts.doubted_s)
    check_numbers(counts.revision, *_crossings(counts))
    _check_activity(counts)
    record = Record(counts, counts.seq_last or counts.seq, *read_span(counts.start, counts.end), payload.decode())
    if counts.id != f"{counts.epoch}-{counts.seq}" or record.seq_last < counts.seq:
        raise ValueError("its id, epoch, seq and seq_last do not agree")
    if len(counts.lines) > 2 * MOST_LINES:
        raise ValueError(f"it has more than {2 * MOST_LINES} lines")
    if len(counts.doubted_s) > MOST_CAUSES:
        raise ValueError(f"it has more than {MOST_CAUSES} causes of doubt")
    days = (record.end_s - record.start_s) / DAY_S
    if days > MONTH_DAYS and not record.blank and (days > LONGEST_OBSERVED_DAYS or record.rows > MOST_ROWS):
        raise ValueError(f"it counts for {days:.0f} days, which is too long for its lines and zones")
    _check_place_in_epoch(record)
    return record


def _check_depth(payload: bytes) -> None:
    """`payload` is valid JSON."""
    if payload.count(b"[") + payload.count(b"{") > DEEPEST:
        brackets = JSON_STRING.sub(b"", payload).translate(*AS_BRACKETS)
        for _ in range(DEEPEST):
            brackets = brackets.replace(b"[]", b"")
        if brackets:
            raise ValueError("it is nested too deeply")


def _check_place_in_epoch(record: Record) -> None:
    check_numbers(record.seq_last)
    first, last = record.counts.readings or (0, 1)
    if not first < last < LARGEST_READING:
        raise ValueError("its readings are out of order, or out of range")
    for end in record.counts.previous or ():
        check_names(end.epoch)
        check_numbers(end.seq)
        if (end.cut_at or 0) >= LARGEST_READING:
            raise ValueError("a reading is out of range")


def _crossings(counts: Counts) -> list[int]:
    """For each line, class and direction."""
    numbers = []
    for line in counts.lines.values():
        numbers += [line.inward, line.outward]
        if line.cyclists:
            numbers += [line.cyclists.inward, line.cyclists.outward]
    return numbers


def _check_activity(counts: Counts) -> None:
    zones, flows = counts.zones or {}, counts.flows or {}
    if len(zones) > MOST_ZONES or max([len(flows), *map(len, flows.values())]) > MOST_LINES:
        raise ValueError(f"it has more than {MOST_ZONES} zones, or flows between more than {MOST_LINES} lines")
    for name, zone in zones.items():
        check_names(name)
        check_numbers(zone.entered, zone.left, zone.max_occupancy or 0)
    for origin, ends in flows.items():
        check_names(origin, *ends)
        check_numbers(0, *ends.values())


def read_span(start: str, end: str) -> tuple[float, float]:
    first, last = datetime.fromisoformat(start), datetime.fromisoformat(end)
    if not first.tzinfo or not last.tzinfo:
        raise ValueError("a time has no zone")
    start_s, end_s = first.timestamp(), last.timestamp()
    if not 0 <= start_s <= end_s < LATEST_S:
        raise ValueError("its times are out of order, or not between 1970 and 2200")
    return start_s, end_s


def check_names(*names: str) -> None:
    if max(map(len, names)) > LONGEST_SITE_NAME or CONTROL_CHARACTER.search("".join(names)):
        raise ValueError(f"a name is longer than {LONGEST_SITE_NAME} characters, or is not printable")


def check_numbers(*numbers: int) -> None:
    if min(numbers) < 0 or max(numbers) >= LARGEST_COUNT:
        raise ValueError("a number is out of range")
