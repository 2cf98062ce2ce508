"""What was counted at one site in a period."""

from collections import defaultdict, namedtuple
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import func, select

from footfall.base.arrays import Bools, Doubles
from footfall.link.messages import GeometryInForce
from footfall.site.geometry import Labels
from footfall_tools.report.doubt import LineDoubt
from footfall_tools.report.period import Bins, Period
from footfall_tools.report.queries import latest_messages, within
from footfall_tools.store.database import Database
from footfall_tools.store.inserts import Row
from footfall_tools.store.schema import QUARTER_S, doubt_quarters, quarters

OVERLAP_S = 1.02 * QUARTER_S  # a quarter with more observed time than this was observed twice
LEAST_OBSERVED_S = 900.0  # for a cell of the typical week; less would base a rate on a few passers-by

SETUP = attrgetter("device", "model", "revision")
SUMMED = ("inward", "outward", "cyclists_inward", "cyclists_outward", "observed_s", "spread", "unsynced")

Quarter = namedtuple("Quarter", quarters.columns.keys())  # type: ignore[misc]  # far quicker to read than a Row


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


class LineFlows(NamedTuple):
    name: str
    labels: Labels
    pedestrians: ClassFlows
    cyclists: ClassFlows
    doubt: LineDoubt
    flags: dict[str, Bools]  # for each quarter

    def notes(self, bins: Bins) -> dict[str, Bools]:
        return {note: bins.sums(where.astype(int)) > 0 for note, where in self.flags.items()}


class Change(NamedTuple):
    time: datetime
    text: str


class SiteFlows(NamedTuple):
    name: str
    lines: list[LineFlows]
    changes: list[Change]
    first_setup: Row | None  # device, model, revision

    @property
    def in_doubt(self) -> bool:
        return any(line.doubt.raised for line in self.lines)


def by_hour_of_week(values: np.ndarray, hours: Bins) -> np.ndarray:
    """The sums of hourly values, by weekday and hour of the day."""
    cells = [24 * start.weekday() + start.hour for start in hours.starts[:-1]]
    return np.bincount(cells, values, 7 * 24).reshape(7, 24)


def site_names(database: Database) -> list[str]:
    """The query jumps along the index from one site to the next, so it does not scan the table."""
    first = select(func.min(quarters.c.site).label("site"))
    found = first.cte("found", recursive=True)
    following = first.where(quarters.c.site > found.c.site).scalar_subquery()
    found = found.union_all(select(following).where(found.c.site.is_not(None)))
    with database.transaction() as connection:
        return list(connection.scalars(select(found).where(found.c.site.is_not(None))))


def stored_span_s(database: Database, sites: list[str]) -> tuple[int, int]:
    """The starts of the first and the last quarter."""
    with database.transaction() as connection:
        ends = [
            connection.execute(select(end(quarters.c.start_s)).where(quarters.c.site == site)).scalar_one()
            for site in sites
            for end in (func.min, func.max)
        ]
    return min(ends), max(ends)


def read_site(database: Database, site: str, period: Period) -> SiteFlows:
    causes: dict[Row, dict[str, float]] = defaultdict(dict)
    with database.transaction() as connection:
        found = connection.execute(within(quarters, site, period)).all()
        for row in connection.execute(within(doubt_quarters, site, period)):
            causes[row.start_s, row.device][row.cause] = row.doubted_s
        drawn = latest_messages(connection, site, "geometry", GeometryInForce)
    rows: list[Any] = sorted(map(Quarter._make, found), key=attrgetter("first_s"))
    labels = {line.name: line.labels for message in drawn for line in message.geometry.lines}
    by_line = defaultdict(list)
    for row in rows:
        by_line[row.line].append(row)
    lines = [_line_flows(name, labels.get(name, Labels()), by_line[name], causes, period) for name in sorted(by_line)]
    return SiteFlows(site, lines, list(_changes(rows, period)), SETUP(rows[0]) if rows else None)


def _line_flows(
    name: str, labels: Labels, rows: Sequence[Any], causes: Mapping[Row, Mapping[str, float]], period: Period
) -> LineFlows:
    """`causes` has the seconds in doubt, by the quarter's start and the device."""
    index = (np.array([row.start_s for row in rows]) - period.start_s) // QUARTER_S
    columns = np.array([*map(attrgetter(*SUMMED), rows)], float).T  # None becomes NaN
    inward, outward, cyclists_inward, cyclists_outward, observed_s, spread, unsynced = np.array(
        [np.bincount(index, column, period.quarters) for column in columns], float
    )
    pairs = zip(index.tolist(), rows, strict=True)
    doubts = ((at, row.doubted_s, causes[row.start_s, row.device]) for at, row in pairs if row.doubted_s)
    return LineFlows(
        name,
        labels,
        ClassFlows(inward, outward, observed_s),
        ClassFlows(cyclists_inward, cyclists_outward, observed_s),
        LineDoubt(period, doubts),
        {"spread": spread > 0, "unsynced": unsynced > 0, "overlap": observed_s > OVERLAP_S},
    )


def _changes(rows: Sequence[Any], period: Period) -> Iterator[Change]:
    """Changes are found for each device separately, because two may count at one site at once."""
    setups: dict[str, Row] = {}
    for row in rows:
        device, model, revision = setup = SETUP(row)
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
            yield Change(period.local(row.first_s), "; ".join(texts))
