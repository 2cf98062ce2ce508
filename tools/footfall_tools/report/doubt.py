"""When a line's counts were in doubt, for how long, and why."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Doubles
from footfall.report.chart import runs_of
from footfall_tools.report.period import Bins, Period
from footfall_tools.store.schema import QUARTER_S


class Spell(NamedTuple):
    """A run of quarters of an hour, in each of which a cause stood for some of the time."""

    start: datetime
    end: datetime
    doubted_s: float


class LineDoubt:
    def __init__(self, period: Period, found: Iterable[tuple[int, float, Mapping[str, float]]]) -> None:
        """`found` has a quarter's index, the line's seconds in doubt, and its device's seconds by cause."""
        self._period = period
        self._by_cause: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        self._doubted_s = np.zeros(period.quarters)
        for quarter, doubted_s, causes in found:
            self._doubted_s[quarter] += doubted_s
            for cause, cause_s in causes.items():
                self._by_cause[cause][quarter] += doubted_s * cause_s / sum(causes.values())

    @property
    def raised(self) -> bool:
        return bool(self._by_cause)

    def seconds(self, bins: Bins) -> Doubles:
        """A quarter is in doubt for its length at most, even if two devices counted in it."""
        return bins.sums(np.minimum(self._doubted_s, QUARTER_S))

    def main_causes(self, bins: Bins) -> list[str]:
        """The cause that stood longest in each bin, or an empty text."""
        longest_s, found = np.zeros(len(bins.lengths_s)), np.full(len(bins.lengths_s), "", object)
        for cause in sorted(self._by_cause):
            cause_s = bins.sums(self._seconds_of(cause))
            found[cause_s > longest_s] = cause
            longest_s = np.maximum(longest_s, cause_s)
        return found.tolist()

    def spells(self) -> dict[str, list[Spell]]:
        """By cause, in the order of time."""
        starts, found = self._period.bins["15min"].starts, {}
        for cause in sorted(self._by_cause):
            cause_s = self._seconds_of(cause)
            found[cause] = [Spell(starts[a], starts[b], cause_s[a:b].sum()) for a, b in runs_of(cause_s > 0)]
        return found

    def _seconds_of(self, cause: str) -> Doubles:
        quarters = np.array(list(self._by_cause[cause]))
        cause_s = np.bincount(quarters, list(self._by_cause[cause].values()), self._period.quarters)
        return cause_s * QUARTER_S / np.maximum(self._doubted_s, QUARTER_S)
