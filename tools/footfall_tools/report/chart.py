"""A chart of flows over a period, with its gaps and changes. One unit across is a quarter of an hour."""

import math
from collections.abc import Mapping

import numpy as np

from footfall.base.arrays import Doubles
from footfall.report.chart import FULL_COVERAGE, Chart, bands, bar_chart
from footfall_tools.report.changes import Change
from footfall_tools.report.flows import Totals
from footfall_tools.report.mean_day import MeanDay
from footfall_tools.report.period import Bins, Period
from footfall_tools.report.wording import duration, mean, slots
from footfall_tools.store.schema import QUARTER_S

MOST_TICKS = 7
MOST_TIPS = 400  # more bins than this are too narrow to point at
HOUR_EDGES = 4 * np.arange(25)  # of a mean day


def flow_chart(
    totals: Totals, doubted_s: Doubles, bins: Bins, period: Period, changes: list[Change], time_format: str
) -> Chart:
    return bar_chart(bins.edges, totals.inward, totals.outward)._replace(
        gaps=bands(bins.edges, ~totals.seen),
        partial=bands(bins.edges, totals.seen & (totals.coverage < FULL_COVERAGE)),
        ticks=_ticks(period),
        marks=[100 * (change.time.timestamp() - period.start_s) / (period.quarters * QUARTER_S) for change in changes],
        tips=_tips(totals, doubted_s, bins, time_format) if len(totals.seen) <= MOST_TIPS else [],
    )


def profile_charts(days: Mapping[str, MeanDay]) -> dict[str, Chart]:
    """Each hour of the mean days that have a whole one, all on one scale."""
    hourly = {name: day.hourly for name, day in days.items() if not np.isnan(day.hourly).all()}
    top = max(map(np.nanmax, hourly.values()), default=0)
    return {
        name: bar_chart(HOUR_EDGES, np.nan_to_num(inward), np.nan_to_num(outward), top)._replace(
            gaps=bands(HOUR_EDGES, np.isnan(inward)),
            ticks=[(100 * hour / 24, f"{hour:02}:00") for hour in range(0, 24, 6)],
            tips=[
                (4 * hour, 4, f"{slots(4 * hour, 4 * hour + 4)}: {mean(inward[hour])} in, {mean(outward[hour])} out")
                for hour in np.flatnonzero(~np.isnan(inward)).tolist()
            ],
        )
        for name, (inward, outward) in hourly.items()
    }


def _ticks(period: Period) -> list[tuple[float, str]]:
    days = len(period.bins["day"].edges) - 1
    bins = period.bins["hour" if days == 1 else "day"]
    ticks, form = list(zip(bins.edges[:-1], bins.starts, strict=False)), "%H:%M" if days == 1 else "%a %d %b"
    if days > 90:
        ticks, form = [(edge, start) for edge, start in ticks if start.day == 1], "%b %Y"
    chosen = ticks[:: math.ceil(len(ticks) / MOST_TICKS)]
    return [(100 * edge / period.quarters, start.strftime(form)) for edge, start in chosen]


def _tips(totals: Totals, doubted_s: Doubles, bins: Bins, time_format: str) -> list[tuple[int, int, str]]:
    tips = []
    for index, total in enumerate(totals.each()):
        left, right = bins.edges[index : index + 2]
        counted = f"{total.inward:,} in, {total.outward:,} out, {total.coverage:.0%} observed"
        text = counted if total.seen else total.absence
        if doubted_s[index]:
            text += f", in doubt for {duration(doubted_s[index])}"
        tips.append((left, right - left, f"{bins.starts[index].strftime(time_format)}: {text}"))
    return tips
