"""Compares each line of a site with the same line in a baseline period, and says what could mislead."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from footfall.base.errors import FootfallError
from footfall_tools.report.flows import CLASS_NAMES, ClassName, LineFlows, SiteFlows
from footfall_tools.report.like_hours import Estimate, Pair, estimate_change
from footfall_tools.report.period import Period
from footfall_tools.report.reading import read_site
from footfall_tools.report.site_total import lines_counted_together, summed_lines

FLAG_CAUTIONS = {"overlap": "some time was counted twice", "unsynced": "a clock was not synchronised"}


class Control(NamedTuple):
    site: str
    lines: list[str]  # those that are summed
    flows: dict[ClassName, Pair]
    cautions: list[str]


class LineComparison(NamedTuple):
    estimates: dict[ClassName, Estimate]
    control: str  # the control site's name, or empty
    cautions: list[str]


class Comparer:
    def __init__(self, connection: Connection, baseline: Period, period: Period, control: str | None) -> None:
        if baseline.first <= period.last and period.first <= baseline.last:
            raise FootfallError(
                f"--baseline shares days with the report's period, {period.first} to {period.last}: set --from and --to"
            )
        self._connection, self._periods = connection, (baseline, period)
        self.baseline = baseline
        self.control = None if control is None else self._read_control(control)

    def compare(self, site: SiteFlows) -> dict[str, LineComparison]:
        """By line. The control site itself is compared with no control."""
        control = self.control if self.control and self.control.site != site.name else None
        sites = read_site(self._connection, site.name, self.baseline), site
        before, after = ({line.name: line for line in one.lines} for one in sites)
        return {name: self._compare_line(before.get(name), after.get(name), control) for name in sorted(before | after)}

    def _compare_line(
        self, before: LineFlows | None, after: LineFlows | None, control: Control | None
    ) -> LineComparison:
        if before is None or after is None:
            absent = Estimate(f"no line of this name was counted in {'this period' if before else 'the baseline'}")
            return LineComparison(dict.fromkeys(CLASS_NAMES, absent), "", [])
        estimates = {
            kind: self._estimate((before.classes[kind], after.classes[kind]), control.flows[kind] if control else None)
            for kind in CLASS_NAMES
        }
        cautions = [*_cautions([before, after], self._periods), *(control.cautions if control else ())]
        return LineComparison(estimates, control.site if control else "", cautions)

    def _estimate(self, flows: Pair, control: Pair | None) -> Estimate:
        for pair, where in ((flows, ""), (control or (), " at the control site")):
            if not all(one.known().observed_s.any() for one in pair):
                return Estimate(f"they are unknown{where} for the whole of a period")
        return estimate_change(self._periods, flows, control)

    def _read_control(self, name: str) -> Control:
        before, after = sites = [read_site(self._connection, name, period) for period in self._periods]
        if not (names := lines_counted_together(sites)):
            raise FootfallError(f"the control site {name!r} has no line that was counted in both periods")
        flows = {kind: (summed_lines(before, names, kind), summed_lines(after, names, kind)) for kind in CLASS_NAMES}
        pairs = [[line for site in sites for line in site.lines if line.name == one] for one in names]
        cautions = dict.fromkeys(caution for pair in pairs for caution in _cautions(pair, self._periods))
        return Control(name, names, flows, [f"at the control site, {caution}" for caution in cautions])


def _cautions(lines: Sequence[LineFlows], periods: Sequence[Period]) -> Iterator[str]:
    """`lines` are one line in each period."""
    if len(lines[0].setups | lines[1].setups) > 1:
        yield "the device, its model or its geometry changed, which can itself change the count"
    pairs = list(zip(lines, periods, strict=True))
    if any(line.doubt.seconds(period.bins["15min"])[period.kept].any() for line, period in pairs):
        yield "some of the counts were in doubt"
    known = np.concatenate([~np.isnan(line.cyclists.inward[line.cyclists.observed_s > 0]) for line in lines])
    if known.any() and not known.all():
        yield "cyclists were counted apart for only some of the time, and may otherwise be among the pedestrians"
    for flag, caution in FLAG_CAUTIONS.items():
        if any(line.flags[flag][period.kept].any() for line, period in pairs):
            yield caution
