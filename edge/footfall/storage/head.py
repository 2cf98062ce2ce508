"""The count journal's position, and how it moves from one record and one epoch to the next.

Every run of the service is an epoch with a random name. Nothing on the card can say whether the card is a copy, or
was put back from a backup, so no run ever adds an interval to an epoch that it finds there.
"""

import secrets
from typing import Self

import msgspec
from msgspec.structs import replace

from footfall.base.moment import Moment
from footfall.counting.intervals import ByLine, Cyclists, Interval, Reading, added, interval_between
from footfall.link.messages import EpochEnd
from footfall.storage.records import Record

FORMAT = 2  # in format 1, which 0.1.0 wrote, an epoch outlived its run
EPOCH_BYTES = 8


class Head(msgspec.Struct, frozen=True):
    board: str
    epoch: str
    version: int = msgspec.field(default=0, name="turn")  # rises at each write
    number: int = 0  # of the newest record in any epoch
    seq: int = 0
    closed: Reading | None = None  # where the newest record ends
    latest: Reading = Reading()
    syncs: dict[str, Moment] = {}  # for each boot, the last moment at which its clock was synchronised
    format: int = 1
    previous: tuple[EpochEnd, ...] = ()  # for the epoch's first record
    totals: ByLine = {}  # of the epoch's records, whereas a reading's totals go on from run to run
    cyclist_totals: ByLine = {}
    stored: int | None = None  # the newest number that had reached the outbox; in format 1, all of them had
    unstored: bytes = b""  # the records after that, as `unstored.pack` makes them

    @property
    def newest_stored(self) -> int:
        return self.number if self.stored is None else self.stored

    def closed_at(self, reading: Reading, *, cut_short: bool = False) -> tuple[Self, Record | None]:
        """End the open interval. `cut_short` says that its run never ended it, as far as this card knows."""
        interval = self.closed and interval_between(self.closed, reading)
        if not self.closed or not interval:
            return replace(self, closed=reading), None
        head = replace(self, number=self.number + 1, seq=self.seq + 1, closed=reading, previous=())
        if self.format == 1:
            return head, Record(self.epoch, head.seq, head.seq, interval)
        head = replace(
            head,
            totals=_summed(self.totals, interval.counts, reading),
            cyclist_totals=_summed(self.cyclist_totals, interval.cyclists.counts if interval.cyclists else {}, reading),
        )
        readings = (self.closed.serial, reading.serial)
        return head, Record(
            self.epoch, head.seq, head.seq, head._with_totals(interval), readings, cut_short, self.previous
        )

    def next_epoch(self, board: str, previous: tuple[EpochEnd, ...]) -> "Head":
        """On another board, the readings start again too, and the time since the last one is not recorded."""
        closed, latest = self.closed, self.latest
        if board != self.board:
            closed, latest = None, Reading(running_s=latest.running_s)
        epoch = secrets.token_hex(EPOCH_BYTES)
        return Head(board, epoch, self.version, self.number, 0, closed, latest, self.syncs, FORMAT, previous)

    def _with_totals(self, interval: Interval) -> Interval:
        lines = interval.counts
        cyclists = interval.cyclists and Cyclists(
            interval.cyclists.counts, {line: self.cyclist_totals[line] for line in lines}
        )
        return replace(interval, totals={line: self.totals[line] for line in lines}, cyclists=cyclists)


def _summed(totals: ByLine, counts: ByLine, reading: Reading) -> ByLine:
    """A line is kept for as long as the readings keep it."""
    sums = added(totals, counts)
    return {line: sums.get(line, (0, 0)) for line in reading.totals}
