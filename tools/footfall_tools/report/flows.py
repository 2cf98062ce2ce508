"""What was counted at one site in a period."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from footfall.base.arrays import Bools, Doubles
from footfall.site.geometry import Labels
from footfall_tools.report.changes import Change, Setup, View
from footfall_tools.report.doubt import LineDoubt
from footfall_tools.report.period import Bins
from footfall_tools.store.schema import QUARTER_S

LEAST_OBSERVED_S = 900.0  # for a cell of the typical week; less would base a rate on a few passers-by

ClassName = Literal["pedestrians", "cyclists"]
CLASS_NAMES: tuple[ClassName, ...] = ("pedestrians", "cyclists")


class Total(NamedTuple):
    """One bin of `Totals`."""

    inward: int
    outward: int
    coverage: float
    seen: bool
    unknown: bool

    @property
    def absence(self) -> str:
        """Why a bin that was not seen has no count."""
        return "unknown" if self.unknown else "not observed"


class Totals(NamedTuple):
    """One value for each bin."""

    inward: np.ndarray
    outward: np.ndarray
    coverage: Doubles
    seen: Bools  # elsewhere there is no count, and the figures above are 0
    unknown: Bools  # where some of the records did not count this class

    @property
    def both(self) -> np.ndarray:
        return self.inward + self.outward

    def each(self) -> Iterator[Total]:
        return map(Total, *(column.tolist() for column in self))


class ClassFlows(NamedTuple):
    """Pedestrians or cyclists, by quarter of an hour. A count that is unknown is NaN, and so is any sum with it."""

    inward: Doubles
    outward: Doubles
    observed_s: Doubles
    by_labels: dict[Labels, tuple[int, int]]  # the known crossings in and out, under each pair of labels

    def totals(self, bins: Bins) -> Totals:
        inward, outward = bins.sums(self.inward), bins.sums(self.outward)
        coverage = bins.sums(np.minimum(self.observed_s, QUARTER_S)) / bins.lengths_s
        seen = coverage + inward + outward > 0
        counts = np.where(seen, [inward, outward], 0).astype(np.int64)
        return Totals(counts[0], counts[1], coverage * seen, seen, np.isnan(inward))

    def typical_week(self, hours: Bins) -> Doubles:
        """People for each observed hour, by weekday and hour of the day; NaN where too little was observed."""
        totals = self.totals(hours)
        people, observed_s = (by_hour_of_week(n, hours) for n in (totals.both, totals.coverage * hours.lengths_s))
        return 3600 * people / np.where(observed_s >= LEAST_OBSERVED_S, observed_s, np.nan)

    def on(self, where: Bools) -> "ClassFlows":
        """As if the other quarters had not been observed."""
        inward, outward, observed_s = np.where(where, self[:3], 0)
        return ClassFlows(inward, outward, observed_s, {})

    def known(self, where: Bools | bool = True) -> "ClassFlows":
        """For working out rates: it has no NaN, and no quarter is observed for more than its length."""
        capped = self._replace(observed_s=np.minimum(self.observed_s, QUARTER_S))
        return capped.on(where & ~np.isnan(self.inward))


class LineFlows(NamedTuple):
    name: str
    labels: dict[Labels, Bools]  # the quarters in which each pair was used, oldest first
    undrawn: list[int]  # the revisions of which the collector has no drawing, if it has one of another
    pedestrians: ClassFlows
    cyclists: ClassFlows
    doubt: LineDoubt
    flags: dict[str, Bools]  # for each quarter
    setups: frozenset[Setup]

    @property
    def classes(self) -> dict[ClassName, ClassFlows]:
        return {"pedestrians": self.pedestrians, "cyclists": self.cyclists}

    @property
    def newest_labels(self) -> Labels:
        return max(reversed(self.labels), key=lambda labels: np.flatnonzero(self.labels[labels])[-1])

    def notes(self, bins: Bins) -> dict[str, Bools]:
        return {note: bins.sums(where.astype(int)) > 0 for note, where in self.flags.items()}

    def labels_in(self, bins: Bins) -> list[Labels | None]:
        """For each bin, the labels that all of its counts have."""
        used = np.array([bins.sums(where.astype(int)) > 0 for where in self.labels.values()])
        choices = [*self.labels, None]
        return [choices[index] for index in np.where(used.sum(axis=0) == 1, used.argmax(axis=0), -1).tolist()]


class SiteFlows(NamedTuple):
    name: str
    lines: list[LineFlows]
    first_setup: Setup | None
    changes: list[Change]
    last_view: View | None

    @property
    def in_doubt(self) -> bool:
        return any(line.doubt.raised for line in self.lines)


def by_hour_of_week(values: np.ndarray, hours: Bins) -> np.ndarray:
    """The sums of hourly values, by weekday and hour of the day."""
    cells = [24 * start.weekday() + start.hour for start in hours.starts[:-1]]
    return np.bincount(cells, values, 7 * 24).reshape(7, 24)
