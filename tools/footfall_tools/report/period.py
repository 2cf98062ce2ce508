"""Local hours and days, whose lengths vary when the clocks change."""

from datetime import date, datetime, time, timedelta, tzinfo
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from footfall.base.errors import FootfallError
from footfall_tools.report.days import USUAL_CALENDAR, Calendar
from footfall_tools.store.schema import QUARTER_S

Step = Literal["15min", "hour", "day"]

MOST_DAYS = 3660
SLOTS = 96  # the quarters of an hour of a day, by the clock


class Bins(NamedTuple):
    """Runs of quarters of an hour."""

    edges: NDArray[np.int64]  # each bin's first quarter, and then the number of quarters
    starts: list[datetime]  # each bin's start, and then the period's end

    @property
    def lengths_s(self) -> np.ndarray:
        return np.diff(self.edges) * QUARTER_S

    def sums(self, by_quarter: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_quarter, self.edges[:-1], axis=-1)


class Period:
    """Whole local days, from the first to the last. Its arrays have a value for each quarter of an hour."""

    def __init__(self, first: date, last: date, zone: tzinfo, calendar: Calendar = USUAL_CALENDAR) -> None:
        if not date(1970, 1, 1) <= first <= last < date(2200, 1, 1):
            raise FootfallError(f"the period from {first} to {last} ends before it starts, or is not in 1970 to 2199")
        if (last - first).days >= MOST_DAYS:
            raise FootfallError(f"a report covers at most {MOST_DAYS} days")
        self.first, self.last, self.zone, self.calendar = first, last, zone, calendar
        self.start_s, self.end_s = (
            int(datetime.combine(day, time(), zone).timestamp()) // QUARTER_S * QUARTER_S
            for day in (first, last + timedelta(days=1))
        )
        moments = [self.local(at_s) for at_s in range(self.start_s, self.end_s + 1, QUARTER_S)]
        self.quarters = len(moments) - 1
        if not self.quarters:
            raise FootfallError(f"there was no {first} in {zone}")
        self.days = days = np.array([moment.toordinal() for moment in moments[:-1]])
        # The hour that the clocks repeat is two hours, which differ in `fold`.
        hours = 48 * days + [2 * moment.hour + moment.fold for moment in moments[:-1]]
        keys: dict[Step, np.ndarray] = {"15min": np.arange(self.quarters), "hour": hours, "day": days}
        self.bins = {step: _bins(key, moments) for step, key in keys.items()}
        self.slots = np.array([4 * moment.hour + moment.minute // 15 for moment in moments[:-1]])
        self.weekdays = (days - 1) % 7  # Monday is 0
        self.weekend = np.isin(self.weekdays, calendar.weekend)
        dates = [start.date() for start in self.bins["day"].starts[:-1]]
        self.exclusions = [one for one in calendar.exclusions if any(map(one.covers, dates))]
        excluded = [day.toordinal() for day in dates if any(one.covers(day) for one in self.exclusions)]
        self.kept = ~np.isin(days, excluded)

    def local(self, at_s: float) -> datetime:
        return datetime.fromtimestamp(at_s, self.zone)


def _bins(keys: np.ndarray, moments: list[datetime]) -> Bins:
    edges = np.concatenate([[0], np.flatnonzero(np.diff(keys)) + 1, [len(keys)]])
    return Bins(edges, [moments[edge] for edge in edges])
