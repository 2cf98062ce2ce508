"""The mean day of one class on one line: the mean of each quarter of an hour of the day, over its observed time."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from footfall.base.arrays import Bools, Doubles
from footfall_tools.report.flows import ClassFlows
from footfall_tools.report.period import SLOTS, Period
from footfall_tools.store.schema import QUARTER_S

LEAST_SLOT_S = QUARTER_S / 2  # observed in the whole period; less would base a mean on a few passers-by


class MeanDay(NamedTuple):
    inward: Doubles  # for each slot; NaN where too little was observed
    outward: Doubles
    used: Bools  # the period's quarters that it comes from
    days: int

    @property
    def observed(self) -> Bools:
        return ~np.isnan(self.inward)

    @property
    def hours(self) -> float:
        """For how much of the day it stands."""
        return np.count_nonzero(self.observed) / 4

    @property
    def total(self) -> float | None:
        return float(np.nansum(self.inward + self.outward)) if self.days else None

    @property
    def hourly(self) -> Doubles:
        """In and out, for each hour of the clock; NaN unless all four of its quarters have a mean."""
        return np.reshape([self.inward, self.outward], (2, 24, 4)).sum(axis=2)

    @property
    def busiest_hour(self) -> tuple[int, float] | None:
        """The first slot and the sum of the four busiest in a row. None if nobody passed in a whole hour."""
        sums = np.nan_to_num(sliding_window_view(self.inward + self.outward, 4).sum(axis=1))
        return (int(sums.argmax()), float(sums.max())) if sums.any() else None


class MeanDays(NamedTuple):
    every_day: MeanDay
    weekday: MeanDay
    weekend: MeanDay


def mean_days(flows: ClassFlows, period: Period) -> MeanDays:
    """Excluded days are in none of them."""
    kinds = (period.kept, period.kept & ~period.weekend, period.kept & period.weekend)
    return MeanDays(*(_mean_day(flows.known(where), period) for where in kinds))


def _mean_day(flows: ClassFlows, period: Period) -> MeanDay:
    inward, outward, observed_s = (np.bincount(period.slots, values, SLOTS) for values in flows[:3])
    enough = observed_s >= LEAST_SLOT_S
    quarters = np.where(enough, observed_s, np.nan) / QUARTER_S
    used = (flows.observed_s > 0) & enough[period.slots]
    return MeanDay(inward / quarters, outward / quarters, used, len(np.unique(period.days[used])))
