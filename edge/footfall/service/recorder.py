"""Adds what the frame loop counts to the open interval, and appends each new reading to the count journal."""

from collections.abc import Callable, Sequence

from footfall.base.moment import Moment
from footfall.counting.activity import Activity
from footfall.counting.crossings import Crossing
from footfall.counting.in_force import InForce
from footfall.counting.intervals import IntervalCounter, Reading
from footfall.device.clock import Clock
from footfall.site import Site
from footfall.storage.journal import CountJournal


class CountRecorder:
    def __init__(
        self, site: Site, journal: CountJournal, in_force: InForce, clock: Clock, wake_writer: Callable[[], None]
    ) -> None:
        self._site, self._journal, self._clock, self._wake_writer = site.device.site, journal, clock, wake_writer
        summary = in_force.summary(self._site)
        self._counter = IntervalCounter(journal.latest, summary, clock.now(), site.counts.interval_s)
        journal.begin(self._counter.read())

    @property
    def time_s(self) -> float:
        return self._counter.time_s

    def now(self) -> Moment:
        return self._counter.now()

    def clock_s(self) -> float:
        """The board's own time, which runs ahead of `time_s` until `advance` is called."""
        return self._clock.now().monotonic_s

    def interval_ends_by(self, time_s: float) -> bool:
        return self._counter.closes_by(time_s)

    def add_activity(self, activity: Activity) -> None:
        self._counter.add(activity)

    def advance(
        self, time_s: float, observed: bool, pedestrians: Sequence[Crossing] = (), cyclists: Sequence[Crossing] = ()
    ) -> None:
        """Move on to this time, and count these crossings in the interval that is then open."""
        closings = self._counter.advance(time_s, observed)
        for crossing in pedestrians:
            self._counter.count(crossing.line, crossing.direction)
        for crossing in cyclists:
            self._counter.count_cyclist(crossing.line, crossing.direction)
        if pedestrians or cyclists or closings:
            self._append(closings)

    def follow_clock(self) -> None:
        self._append(self._counter.set_clock(self._clock.now()))

    def change(self, in_force: InForce) -> None:
        if closings := self._counter.change(in_force.summary(self._site)):
            self._append(closings)

    def close(self) -> None:
        """End the open interval."""
        last = self._counter.read()
        self._journal.append(last, [last])

    def _append(self, closings: Sequence[Reading]) -> None:
        self._journal.append(self._counter.read(), closings)
        if closings:
            self._wake_writer()
