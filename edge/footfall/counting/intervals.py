"""Totals by interval.

Totals only go up, and an interval is the difference between two readings of them. A reading that is lost or dropped
therefore makes one interval longer, and never changes a count.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Self

import msgspec
from msgspec.structs import replace

from footfall.base.moment import Moment
from footfall.counting.activity import Activity
from footfall.counting.crossings import LineTotals
from footfall.counting.in_force import InForceSummary
from footfall.site.geometry import MOST_LINES

MOST_TOTALS = 2 * MOST_LINES  # a line that is removed and put back goes on from its old total
MOST_EMPTY_INTERVALS = 100  # a longer stall of the frame loop is one interval
STEP_S = 0.25  # the two clocks are slewed together, so only a step moves them further apart than this

ByLine = dict[str, tuple[int, int]]  # crossings in and out


class Reading(msgspec.Struct, frozen=True):
    serial: int = 0  # orders readings, which neither clock can do across a reboot
    moment: Moment = Moment()
    in_force: InForceSummary = msgspec.field(default=InForceSummary(), name="setup")
    running_s: float = 0.0
    observed_s: float = 0.0
    totals: ByLine = {}  # pedestrians'
    activity: Activity = Activity()  # lines and zones are numbered, because pairs of names would not fit on disk
    activity_since: int = 0  # the serial at which the activity restarted, for a new run, model or geometry
    # In the order of `totals`, because the names would not fit twice. None from a version that did not count them.
    cyclists: tuple[tuple[int, int], ...] | None = None

    @property
    def cyclist_totals(self) -> ByLine:
        return dict(zip(self.totals, self.cyclists or (), strict=False))


class Cyclists(msgspec.Struct, frozen=True):
    """An interval's cyclists, on the same lines as its pedestrians."""

    counts: ByLine
    totals: ByLine

    def joined(self, later: Self) -> "Cyclists":
        return Cyclists(added(self.counts, later.counts), self.totals | later.totals)


class Interval(msgspec.Struct, frozen=True):
    start: Moment
    end: Moment
    in_force: InForceSummary = msgspec.field(name="setup")
    observed_s: float
    counts: ByLine
    totals: ByLine
    activity: Activity = Activity()
    cyclists: Cyclists | None = None  # None if they were not counted for the whole of it

    @property
    def counted_anyone(self) -> bool:
        crossings = (*self.counts.values(), *(self.cyclists.counts.values() if self.cyclists else ()))
        return any(map(any, crossings)) or bool(self.activity.people)

    def joined(self, later: Self) -> Self:
        return replace(
            self,
            end=later.end,
            observed_s=self.observed_s + later.observed_s,
            counts=added(self.counts, later.counts),
            totals=self.totals | later.totals,
            activity=self.activity.plus(later.activity),
            cyclists=self.cyclists and later.cyclists and self.cyclists.joined(later.cyclists),
        )


def interval_between(first: Reading, second: Reading) -> Interval | None:
    """Return None if no time passed and nobody was counted, as happens across a step of the clock."""
    walked, rode = _since(first.totals, second.totals), _since(first.cyclist_totals, second.cyclist_totals)
    crossed = {line for counts in (walked, rode) for line in counts if any(counts[line])}
    continued = first.activity_since == second.activity_since
    activity = second.activity.plus(first.activity, -1) if continued else second.activity
    start, end = first.moment, second.moment
    if start.boot == end.boot:
        instant = end.monotonic_s <= start.monotonic_s
    else:
        instant = end.wall_s == start.wall_s or (end.wall_s < start.wall_s and start.synced and end.synced)
    if instant and not crossed and not activity.people:
        return None
    lines = [line for line in second.totals if line in second.in_force.lines or line in crossed]
    counts, totals, cyclists = _on(lines, walked), _on(lines, second.totals), None
    if first.cyclists is not None and second.cyclists is not None:
        cyclists = Cyclists(_on(lines, rode), _on(lines, second.cyclist_totals))
    activity = activity.renamed(_by_number(second.in_force.zones), _by_number(second.in_force.lines))
    observed_s = second.observed_s - first.observed_s
    return Interval(start, end, second.in_force, observed_s, counts, totals, activity, cyclists)


def _on(lines: Iterable[str], crossings: ByLine) -> ByLine:
    return {line: crossings.get(line, (0, 0)) for line in lines}


def added(one: ByLine, other: ByLine, sign: int = 1) -> ByLine:
    sums = LineTotals(one)
    for line, (inward, outward) in other.items():
        sums[line] = (sums[line][0] + sign * inward, sums[line][1] + sign * outward)
    return dict(sums)


def _since(earlier: ByLine, later: ByLine) -> ByLine:
    """A line that only the earlier totals have is left out."""
    return added(later, _on(later, earlier), -1)


def _by_number(names: Sequence[str]) -> dict[str, str]:
    return {str(number): name for number, name in enumerate(names)}


def _to_number(names: Sequence[str]) -> dict[str, str]:
    return {name: number for number, name in _by_number(names).items()}


class IntervalCounter:
    """Runs on monotonic time, and ends intervals at round times of the wall clock.

    A reading that ends an interval is called a closing.
    """

    _activity: Activity

    def __init__(self, previous: Reading, in_force: InForceSummary, now: Moment, interval_s: int) -> None:
        self._clock = self._boundary = now
        self._interval_s = interval_s
        self._serial = previous.serial
        self._running_s = previous.running_s
        self._observed_s = previous.observed_s
        self._restart_activity(in_force, previous)
        self.time_s = now.monotonic_s
        self._align(now)

    def count(self, line: str, direction: str) -> None:
        self._totals.add(line, direction)

    def count_cyclist(self, line: str, direction: str) -> None:
        self._cyclist_totals.add(line, direction)

    def add(self, activity: Activity) -> None:
        self._activity = self._activity.plus(
            activity.renamed(_to_number(self._in_force.zones), _to_number(self._in_force.lines))
        )

    def closes_by(self, time_s: float) -> bool:
        return time_s >= self._boundary.monotonic_s

    def advance(self, time_s: float, observed: bool) -> Sequence[Reading]:
        """Move on to this time, and return a closing for each interval that has ended."""
        if not self.closes_by(time_s):
            self._pass(time_s, observed)
            return ()
        passed = int((time_s - self._boundary.monotonic_s) // self._interval_s)
        if passed > MOST_EMPTY_INTERVALS:
            self._move_boundary(passed)
        closings = []
        while time_s >= self._boundary.monotonic_s:
            self._pass(self._boundary.monotonic_s, observed)
            closings.append(self._read_at(replace(self._boundary, synced=self._clock.synced)))
            self._move_boundary(1)
        self._pass(time_s, observed)
        return closings

    def set_clock(self, clock: Moment) -> Sequence[Reading]:
        """Follow the wall clock. No interval spans a step: one ends by the old time, and the next starts by the new."""
        if abs(clock.at(self.time_s).wall_s - self.now().wall_s) < STEP_S:
            self._clock = replace(self._clock, synced=clock.synced)
            return ()
        before = self.read()
        self._align(clock.at(self.time_s))
        return before, self.read()

    def change(self, in_force: InForceSummary) -> Sequence[Reading]:
        """End the interval, so that no record mixes two models or two geometries."""
        if in_force == self._in_force:
            return ()
        closing = self.read()
        self._restart_activity(in_force, closing)
        return (closing,)

    def now(self) -> Moment:
        return self._clock.at(self.time_s)

    def read(self) -> Reading:
        return self._read_at(self.now())

    def _restart_activity(self, in_force: InForceSummary, previous: Reading) -> None:
        self._in_force, self._activity, self._activity_since = in_force, Activity(), previous.serial + 1
        retired = [line for line in previous.totals if line not in in_force.lines]
        kept = [*in_force.lines, *retired][:MOST_TOTALS]
        self._totals = LineTotals(_on(kept, previous.totals))
        self._cyclist_totals = LineTotals(_on(kept, previous.cyclist_totals))

    def _read_at(self, moment: Moment) -> Reading:
        self._serial += 1
        return Reading(
            self._serial,
            moment,
            self._in_force,
            self._running_s,
            self._observed_s,
            dict(self._totals),
            self._activity,
            self._activity_since,
            tuple(self._cyclist_totals[line] for line in self._totals),
        )

    def _pass(self, time_s: float, observed: bool) -> None:
        elapsed_s = time_s - self.time_s
        if elapsed_s > 0:
            self.time_s = time_s
            self._running_s += elapsed_s
            if observed:
                self._observed_s += elapsed_s

    def _align(self, now: Moment) -> None:
        self._clock = now
        wall_s = float((math.floor(now.wall_s / self._interval_s) + 1) * self._interval_s)
        self._boundary = replace(now, wall_s=wall_s, monotonic_s=now.monotonic_s + (wall_s - now.wall_s))

    def _move_boundary(self, intervals: int) -> None:
        wall_s = self._boundary.wall_s + intervals * self._interval_s
        monotonic_s = self._clock.monotonic_s + (wall_s - self._clock.wall_s)
        self._boundary = replace(self._boundary, wall_s=wall_s, monotonic_s=monotonic_s)
