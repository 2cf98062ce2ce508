"""A stored interval, and the message that it becomes when it is first sent."""

from collections.abc import Mapping
from typing import Self

import msgspec
from msgspec.structs import replace

from footfall.base.moment import Moment
from footfall.counting.activity import ZoneUse
from footfall.counting.intervals import Interval
from footfall.link.messages import ClassCounts, Counts, EpochEnd, LineCounts, Speed, ZoneCounts, timestamp

SHORTEST_S = 0.001
LEAST_SHARE = 0.001  # of a record in which someone was seen, since a collector leaves out one whose `observed` is 0


class Record(msgspec.Struct, frozen=True, omit_defaults=True):
    epoch: str
    seq: int
    seq_last: int
    interval: Interval
    readings: tuple[int, int] | None = None  # the serials of its first and last; None if 0.1.0 counted it
    cut_short: bool = False
    previous: tuple[EpochEnd, ...] = ()

    @property
    def cut_at(self) -> int | None:
        return self.readings[1] if self.readings and self.cut_short else None

    def joined(self, later: Self) -> Self:
        readings = self.readings and later.readings and (self.readings[0], later.readings[1])
        interval = self.interval.joined(later.interval)
        return replace(self, seq_last=later.seq_last, interval=interval, readings=readings, cut_short=later.cut_short)

    def message(self, device: str, syncs: Mapping[str, Moment]) -> Counts:
        """`syncs` holds, for each boot, the last moment at which its clock was known to be right."""
        interval, activity = self.interval, self.interval.activity
        speed_m_s, walking_s = activity.speed_m_s, round(activity.walking_ms / 1000, 1)
        start, end = _corrected(interval.start, syncs), _corrected(interval.end, syncs)
        if start.boot == end.boot and not end.synced:  # one end corrected alone would stretch it by the clock's error
            start = interval.start
        length_s = end.monotonic_s - start.monotonic_s if start.boot == end.boot else end.wall_s - start.wall_s
        observed = round(min(interval.observed_s / max(length_s, SHORTEST_S), 1.0), 3)
        counted_while_blind = interval.cyclists is None  # 0.1.0 did so, and only its intervals lack cyclists
        if interval.counted_anyone and not counted_while_blind:
            observed = max(observed, LEAST_SHARE)
        return Counts(
            device=device,
            site=interval.in_force.site,
            id=f"{self.epoch}-{self.seq}",
            epoch=self.epoch,
            seq=self.seq,
            seq_last=self.seq_last if self.seq_last > self.seq else msgspec.UNSET,
            readings=self.readings or msgspec.UNSET,
            cut_short=self.cut_short or msgspec.UNSET,
            previous=self.previous or msgspec.UNSET,
            start=timestamp(start.wall_s),
            end=timestamp(max(round(end.wall_s, 3), round(start.wall_s, 3) + SHORTEST_S)),
            clock_synced=start.synced and end.synced,
            observed=observed,
            model=interval.in_force.model,
            revision=interval.in_force.revision,
            lines={line: _line(interval, line) for line in interval.counts},
            zones={name: _zone(use) for name, use in activity.zones.items()} or msgspec.UNSET,
            flows=activity.flows or msgspec.UNSET,
            speed=Speed(round(speed_m_s, 2), walking_s, interval.in_force.speed_basis) if speed_m_s else msgspec.UNSET,
            doubted_s={cause: ms / 1000 for cause, ms in activity.doubted_ms.items()} or msgspec.UNSET,
            observed_only=msgspec.UNSET if observed == 1 or counted_while_blind else True,
        )


def _line(interval: Interval, line: str) -> LineCounts:
    cyclists = interval.cyclists and ClassCounts(*interval.cyclists.counts[line], *interval.cyclists.totals[line])
    return LineCounts(*interval.counts[line], *interval.totals[line], cyclists or msgspec.UNSET)


def _zone(use: ZoneUse) -> ZoneCounts:
    occupancy, dwell_s = use.mean_occupancy, use.mean_dwell_s
    means = occupancy and round(occupancy, 3), use.max_occupancy, dwell_s and round(dwell_s, 1)
    return ZoneCounts(use.entered, use.left, use.watched_s, *means)


def _corrected(moment: Moment, syncs: Mapping[str, Moment]) -> Moment:
    sync = syncs.get(moment.boot)
    if moment.synced or sync is None or sync.monotonic_s < moment.monotonic_s:
        return moment
    return sync.at(moment.monotonic_s)
