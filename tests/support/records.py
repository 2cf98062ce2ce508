"""Records to put in an outbox, and what comes out of it."""

import json

from footfall.base.moment import Moment
from footfall.counting.in_force import InForceSummary
from footfall.counting.intervals import Cyclists, Interval
from footfall.site.device import DeviceSettings
from footfall.site.geometry import LONGEST_NAME
from footfall.storage.journal import CountJournal
from footfall.storage.outbox import Outbox
from footfall.storage.records import Record
from support.appliance import DEVICE, NOON_S

EPOCH = "9f2c41d0"


def open_outbox(folder, quota_mb=1, device=DEVICE):
    return Outbox(DeviceSettings(device, state_dir=folder), quota_mb)


def open_journal(folder, scratch_folder=None, board="board"):
    return CountJournal(DeviceSettings(DEVICE, state_dir=folder), scratch_folder or folder, board, 10)


def longest_name(rng):
    """Each character takes four bytes."""
    return "".join(chr(0x20000 + rng.randrange(40_000)) for _ in range(LONGEST_NAME))


def minute(seq, lines=("middle",)):
    """Two people in and one out on the first line, and other numbers on the rest. Cyclists go the other way."""
    start = Moment(NOON_S + 60 * (seq - 1), True, "1234abcd", 60.0 * (seq - 1))
    counts = {line: (2 + 7 * index, 1 + 5 * index) for index, line in enumerate(lines)}
    totals = {line: (inward * seq, outward * seq) for line, (inward, outward) in counts.items()}
    in_force = InForceSummary("high-street-north", "street-1", 1, lines)
    cyclists = Cyclists(*({line: pair[::-1] for line, pair in by_line.items()} for by_line in (counts, totals)))
    interval = Interval(start, start.at(60.0 * seq), in_force, 30.0, counts, totals, cyclists=cyclists)
    return Record(EPOCH, seq, seq, interval, (100 * seq - 100, 100 * seq))


def add_minutes(outbox, count, tracks=(), **more):
    for first in range(outbox.newest + 1, (end := outbox.newest + count + 1), 100):
        outbox.add({seq: minute(seq, **more) for seq in range(first, min(first + 100, end))}, tracks, {})


def drain(outbox, *, acknowledge=True, device=DEVICE):
    messages, after = [], 0
    while taken := outbox.take(after, outbox.newest):
        for after, payload in taken:
            messages.append(json.loads(payload))
            assert messages[-1]["device"] == device
            if acknowledge:
                outbox.acknowledge(after)
    return messages
