"""What was counted at one site in a period."""

from collections.abc import Iterator
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

import msgspec
import numpy as np

from footfall.base.arrays import Bools, Doubles
from footfall.link.messages import GeometryInForce
from footfall.site.geometry import Labels
from footfall_tools.report.period import Bins, Period
from footfall_tools.store.database import Database, Row
from footfall_tools.store.schema import QUARTER_S

OVERLAP_S = 1.02 * QUARTER_S  # a quarter with more observed time than this was observed twice
LEAST_OBSERVED_S = 900.0  # for a cell of the typical week; less would base a rate on a few passers-by

QUARTERS = """SELECT line, start_s, inward, outward, observed_s, spread, unsynced, first_s, device, model, revision
    FROM quarters WHERE site = $1 AND start_s >= $2 AND start_s < $3"""
GEOMETRIES = "SELECT message FROM latest WHERE topic = 'geometry' AND site = $1 ORDER BY received_s"
FIRST_S, SETUP = 7, slice(8, 11)


class Totals(NamedTuple):
    """One value for each bin."""

    inward: np.ndarray
    outward: np.ndarray
    coverage: Doubles
    seen: Bools  # elsewhere the counts are unknown, not zero
    notes: dict[str, Bools]

    @property
    def both(self) -> np.ndarray:
        return self.inward + self.outward


class LineFlows(NamedTuple):
    name: str
    quarters: Doubles  # rows: in, out, observed seconds, spread, unsynced
    labels: Labels

    def totals(self, bins: Bins) -> Totals:
        inward, outward, observed_s, spread, unsynced = bins.sums(self.quarters)
        notes = {
            "spread": spread > 0,
            "unsynced": unsynced > 0,
            "overlap": bins.sums((self.quarters[2] > OVERLAP_S).astype(int)) > 0,
        }
        coverage = bins.sums(np.minimum(self.quarters[2], QUARTER_S)) / bins.lengths_s
        seen = observed_s + inward + outward > 0
        return Totals(inward.astype(np.int64), outward.astype(np.int64), coverage, seen, notes)

    def typical_week(self, hours: Bins) -> Doubles:
        """People for each observed hour, by weekday and hour of the day; NaN where too little was observed."""
        totals = self.totals(hours)
        cells = [24 * start.weekday() + start.hour for start in hours.starts[:-1]]
        people, observed_s = (np.bincount(cells, n, 7 * 24) for n in (totals.both, totals.coverage * hours.lengths_s))
        return (3600 * people / np.where(observed_s >= LEAST_OBSERVED_S, observed_s, np.nan)).reshape(7, 24)


class Change(NamedTuple):
    time: datetime
    text: str


class SiteFlows(NamedTuple):
    name: str
    lines: list[LineFlows]
    changes: list[Change]
    first_setup: Row | None  # device, model, revision


def site_names(database: Database) -> list[str]:
    """The query jumps along the index from one site to the next, so it does not scan the table."""
    with database.transaction():
        rows = database.run("""WITH RECURSIVE found (site) AS (
            SELECT min(site) FROM quarters UNION ALL
            SELECT (SELECT min(site) FROM quarters WHERE site > found.site) FROM found WHERE site IS NOT NULL
        ) SELECT site FROM found WHERE site IS NOT NULL""")
    return [site for (site,) in rows]


def stored_span_s(database: Database, sites: list[str]) -> tuple[int, int]:
    """The starts of the first and the last quarter."""
    with database.transaction():
        ends = [
            database.run(f"SELECT {end}(start_s) FROM quarters WHERE site = $1", site)[0][0]
            for site in sites
            for end in ("min", "max")
        ]
    return min(ends), max(ends)


def read_site(database: Database, site: str, period: Period) -> SiteFlows:
    with database.transaction():
        rows = database.run(QUARTERS, site, period.start_s, period.end_s)
        drawn = database.run(GEOMETRIES, site)
    geometries = (msgspec.json.decode(message, type=GeometryInForce).geometry for (message,) in drawn)
    labels = {line.name: line.labels for geometry in geometries for line in geometry.lines}
    lines = []
    for name, group in groupby(sorted(rows, key=lambda row: row[0]), lambda row: row[0]):
        start_s, *columns = np.array([row[1:FIRST_S] for row in group], float).T
        index = (start_s.astype(np.int64) - period.start_s) // QUARTER_S
        quarters = np.array([np.bincount(index, column, period.quarters) for column in columns], float)
        lines.append(LineFlows(name, quarters, labels.get(name, Labels())))
    rows.sort(key=lambda row: row[FIRST_S])
    return SiteFlows(site, lines, list(_changes(rows, period)), rows[0][SETUP] if rows else None)


def _changes(rows: list[Row], period: Period) -> Iterator[Change]:
    """Changes are found for each device separately, because two may count at one site at once."""
    setups: dict[str, Row] = {}
    for row in rows:
        device, model, revision = setup = row[SETUP]
        before = setups.get(device)
        if before == setup:
            continue
        if before:
            texts = [f"model {model} replaces {before[1]}"] * (model != before[1])
            texts += [f"geometry revision {revision} replaces {before[2]}"] * (revision != before[2])
        else:
            texts = [f"device {device} starts counting, with model {model}"] * bool(setups)
        setups[device] = setup
        if texts:
            yield Change(period.local(row[FIRST_S]), "; ".join(texts))
