"""Reads what was counted at one site in a period, in today's directions."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Select

from footfall.base.arrays import Doubles
from footfall.site.geometry import Labels
from footfall_tools.report.changes import Setup, find_changes
from footfall_tools.report.doubt import LineDoubt
from footfall_tools.report.flows import ClassFlows, LineFlows, SiteFlows
from footfall_tools.report.period import Period
from footfall_tools.report.queries import within
from footfall_tools.store.drawings import read_drawings
from footfall_tools.store.inserts import Row
from footfall_tools.store.schema import OVERLAP_S, QUARTER_S, doubt_quarters
from footfall_tools.store.site_tables import SURVEY, line_quarters, survey_quarters

CLASSES = (("inward", "outward"), ("cyclists_inward", "cyclists_outward"))
NUMBERS = ("start_s", "first_s", "observed_s", "spread", "unsynced", "doubted_s", *CLASSES[0], *CLASSES[1])
STORED = np.dtype([("source", np.intp), *((name, float) for name in NUMBERS)])  # a null becomes NaN


class Source(NamedTuple):
    """What many rows of `quarters` have in common."""

    line: str
    setup: Setup
    flipped: bool
    labels: Labels


def read_site(connection: Connection, site: str, period: Period) -> SiteFlows:
    sources, rows = _read_quarters(connection, site, period)
    causes: dict[Row, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for _, start_s, device, cause, doubted_s in connection.execute(within(doubt_quarters, site, period)).all():
        causes[start_s, device][cause] = doubted_s
    surveyed = within(survey_quarters, site, period, *survey_quarters.c["start_s", "doubt", "doubted_s"])
    for start_s, cause, doubted_s in connection.execute(surveyed.where(survey_quarters.c.doubted_s > 0)).all():
        causes[start_s, SURVEY][cause] += doubted_s
    lines = [
        _line_flows(name, sources, rows[_of_rows([one.line == name for one in sources], rows)], causes, period)
        for name in sorted({source.line for source in sources})
    ]
    setups = list(dict.fromkeys(source.setup for source in sources))
    numbers = _of_rows([setups.index(source.setup) for source in sources], rows)
    steps = np.flatnonzero(np.diff(numbers, prepend=-1))
    in_order = ((rows["first_s"][step], setups[numbers[step]]) for step in steps)
    return SiteFlows(site, lines, *find_changes(in_order, read_drawings(connection, site), period))


def _read_quarters(connection: Connection, site: str, period: Period) -> tuple[list[Source], NDArray[np.void]]:
    """The rows are of `STORED`, in the order of time and in today's directions. Each has the index of its source."""
    found: dict[Row, int] = {}
    result = connection.execute(_quarters(site, period)).all()
    rows = np.array(
        [(found.setdefault(row[len(NUMBERS) :], len(found)), *row[: len(NUMBERS)]) for row in result], STORED
    )
    sources = [
        Source(line, Setup(*setup), bool(flipped), Labels(inward, outward) if inward else Labels())
        for line, flipped, inward, outward, *setup in found
    ]
    flipped = _of_rows([source.flipped for source in sources], rows)
    for one, other in CLASSES:
        rows[one], rows[other] = np.where(flipped, [rows[other], rows[one]], [rows[one], rows[other]])
    return sources, rows[np.argsort(rows["first_s"], kind="stable")]


def _quarters(site: str, period: Period) -> Select:
    source = ("line", "flipped", "in_label", "out_label", *Setup._fields)
    return within(line_quarters, site, period, *line_quarters.c[*NUMBERS, *source])


def _of_rows(by_source: list[Any], rows: NDArray[np.void]) -> np.ndarray:
    return np.array(by_source)[rows["source"]]


def _line_flows(
    name: str, sources: list[Source], rows: NDArray[np.void], causes: Mapping[Row, Mapping[str, float]], period: Period
) -> LineFlows:
    """`causes` has the seconds in doubt, by the quarter's start and the device."""
    index = (rows["start_s"].astype(np.int64) - period.start_s) // QUARTER_S

    def by_quarter(values: np.ndarray) -> Doubles:
        return np.bincount(index, values, period.quarters).astype(float)

    own = [sources[number] for number in dict.fromkeys(rows["source"].tolist())]
    undrawn = [source for source in own if source.setup.from_s is None]
    labelled = {
        labels: _of_rows([source.labels == labels for source in sources], rows)
        for labels in dict.fromkeys(source.labels for source in own)
    }
    observed_s = by_quarter(rows["observed_s"])

    def class_flows(inward: Doubles, outward: Doubles) -> ClassFlows:
        sums = by_quarter(inward), by_quarter(outward)
        known = {labels: where & ~np.isnan(sums[0][index]) for labels, where in labelled.items()}
        totals = {labels: (int(inward[at].sum()), int(outward[at].sum())) for labels, at in known.items() if at.any()}
        return ClassFlows(*sums, observed_s, totals)

    doubted = rows["doubted_s"] > 0
    doubts = zip(index[doubted].tolist(), rows[["source", "start_s", "doubted_s"]][doubted].tolist(), strict=True)
    with_causes = ((at, time_s, causes[start_s, sources[n].setup.device]) for at, (n, start_s, time_s) in doubts)
    flags = {note: by_quarter(rows[note]) > 0 for note in ("spread", "unsynced")}
    return LineFlows(
        name,
        {labels: by_quarter(where) > 0 for labels, where in labelled.items()},
        sorted({source.setup.revision for source in undrawn}) if undrawn != own else [],
        class_flows(rows["inward"], rows["outward"]),
        class_flows(rows["cyclists_inward"], rows["cyclists_outward"]),
        LineDoubt(period, with_causes),
        flags | {"overlap": observed_s > OVERLAP_S},
        frozenset(source.setup for source in own),
    )
