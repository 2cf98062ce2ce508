"""A recording's counts, added up by periods of the local clock."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.errors import FootfallError
from footfall.counting.doubt import Cause
from footfall.recording.count import Summary
from footfall.recording.results import ResultStore
from footfall.report.totals_csv import TotalsRow
from footfall.site.geometry import Line

QUARTER_S, HOUR_S, DAY_S = 900, 3600, 86_400
EVERY = re.compile(r"(\d{0,4})\s*(?:(m|min|mins|minutes?)|(h|hours?)|(d|days?))")


def read_every(text: str) -> int:
    """The seconds in a period."""
    if found := EVERY.fullmatch(text.strip().lower()):
        step_s = int(found[1] or 1) * (60 if found[2] else HOUR_S if found[3] else DAY_S)
        if step_s == DAY_S or (step_s and HOUR_S % step_s == 0):
            return step_s
    raise FootfallError(f"--every {text}: give hour, day, or minutes that divide an hour, such as 5min or 15min")


def period_edges(start: datetime, duration_s: float, step_s: int) -> list[datetime]:
    """From the last edge at or before `start`, to the first at or after the end.

    The hour that the clocks repeat is two hours, and its day is one day.
    """
    unit_s = math.gcd(step_s, QUARTER_S)  # every zone is a whole number of quarters from UTC

    def period_at(at_s: int) -> object:
        local = datetime.fromtimestamp(at_s, start.tzinfo)
        of_day = (3600 * local.hour + 60 * local.minute + local.second) // step_s
        return local.date(), of_day, local.fold if step_s <= HOUR_S else 0

    at_s = int(start.timestamp()) // unit_s * unit_s
    while period_at(at_s - unit_s) == period_at(at_s):
        at_s -= unit_s
    edges, period, end_s = [at_s], period_at(at_s), round(start.timestamp() + duration_s, 2)
    while edges[-1] < end_s or len(edges) == 1:
        at_s += unit_s
        if (following := period_at(at_s)) != period:
            period = following
            edges.append(at_s)
    return [datetime.fromtimestamp(edge, start.tzinfo) for edge in edges]


class Periods:
    def __init__(
        self, results: ResultStore, summary: Summary, lines: Sequence[Line], start: datetime, step_s: int
    ) -> None:
        self.edges, self.lines = period_edges(start, summary.duration_s, step_s), lines
        self._edges_s = np.array([edge.timestamp() - start.timestamp() for edge in self.edges])
        self.observed_s = _observed_s(self._edges_s, summary)
        self.coverage = self.observed_s / np.diff(self._edges_s)
        self.seen = self.observed_s > 0
        # Someone who is followed across a short gap may cross within it, and is counted with the time before it.
        self._last_seen = np.maximum.accumulate(np.where(self.seen, np.arange(len(self.seen)), self.seen.argmax()))
        self.pedestrians, self.cyclists = (self._add_up(results, cyclists) for cyclists in (False, True))
        self.doubted_s: dict[Cause, Doubles] = {}
        for time_s, cause, doubted_ms in results.doubts():
            self.doubted_s.setdefault(cause, np.zeros(len(self.seen)))[self._index(time_s)] += doubted_ms / 1000

    def rows(self, site: str, line: Line) -> Iterator[TotalsRow]:
        for index, (start, end) in enumerate(pairwise(self.edges)):
            seen = self.seen[index]
            pedestrians, cyclists = (
                tuple(counts[line.name][:, index].tolist()) if seen else None
                for counts in (self.pedestrians, self.cyclists)
            )
            doubts = {cause: each_s[index] for cause, each_s in self.doubted_s.items() if seen and each_s[index]}
            yield TotalsRow(
                *(site, line.name, start.isoformat(), end.isoformat()),
                coverage=self.coverage[index],
                pedestrians=pedestrians,
                cyclists=cyclists,
                doubted_s=min(sum(doubts.values()), self.observed_s[index]),
                doubt=max(doubts, key=doubts.__getitem__, default=""),
                labels=line.labels if seen else None,
            )

    def _add_up(self, results: ResultStore, cyclists: bool) -> dict[str, np.ndarray]:
        """For each line, the crossings in and the crossings out, by period."""
        counts = {line.name: np.zeros((2, len(self.seen)), int) for line in self.lines}
        for crossing in results.crossings(cyclists=cyclists):
            counts[crossing.line][int(crossing.direction == "out"), self._index(crossing.time_s)] += 1
        return counts

    def _index(self, time_s: float) -> int:
        return int(self._last_seen[np.searchsorted(self._edges_s[1:-1], round(time_s, 3), "right")])


def _observed_s(edges_s: Doubles, summary: Summary) -> Doubles:
    bounds_s = np.array([0.0, *(bound_s for gap in summary.gaps for bound_s in gap), summary.duration_s])
    lengths_s = np.diff(bounds_s)
    lengths_s[1::2] = 0
    return np.diff(np.interp(edges_s, bounds_s, np.append(0, lengths_s.cumsum()))).round(2)
