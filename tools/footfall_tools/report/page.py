"""The report as one HTML file, with no script and nothing to fetch."""

import math
from typing import Any, TextIO

import numpy as np

from footfall.report.templates import generate
from footfall_tools.report.activity import read_activity
from footfall_tools.report.chart import FULL_COVERAGE, flow_chart
from footfall_tools.report.flows import Change, LineFlows, Totals, read_site
from footfall_tools.report.period import Bins, Period
from footfall_tools.store.database import Database

DAY, MINUTE = "%a %d %b %Y", "%a %d %b %Y, %H:%M %Z"
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
NOTES = {
    "spread": "counts from longer intervals, spread evenly over their time",
    "unsynced": "counts from a clock that was not synchronised, whose times may be wrong",
    "overlap": "more than one record for the same time, from two devices or a wrong clock, which are added together",
}


def write_page(file: TextIO, database: Database, names: list[str], period: Period) -> None:
    sites = ((read_site(database, name, period), read_activity(database, name, period)) for name in names)
    helpers = {"DAY": DAY, "MINUTE": MINUTE, "FULL_COVERAGE": FULL_COVERAGE, "share": _share, "describe": _describe}
    file.writelines(generate(__package__, "page.html", sites=sites, names=names, period=period, **helpers))


def _share(share: float) -> str:
    """A percentage that is never rounded up to 100% or down to 0%."""
    return "<0.1%" if 0 < share < 0.001 else f"{math.floor(round(1000 * share, 6)) / 10:g}%"


def _describe(line: LineFlows, changes: list[Change], period: Period) -> dict[str, Any]:
    quarter_bins, hour_bins, day_bins = (period.bins[step] for step in ("15min", "hour", "day"))
    quarters, hours, days = (line.totals(bins) for bins in (quarter_bins, hour_bins, day_bins))
    week, whole_days = line.typical_week(hour_bins), days.both[days.coverage >= FULL_COVERAGE]
    return {
        "inward": days.inward.sum(),
        "outward": days.outward.sum(),
        "coverage": quarters.coverage.mean(),
        "whole_days": len(whole_days),
        "mean_day": whole_days.mean() if len(whole_days) else None,
        "peaks": {
            "15 minutes": _peak(quarters, quarter_bins, MINUTE),
            "hour": _peak(hours, hour_bins, MINUTE),
            "day": _peak(days, day_bins, DAY),
        },
        "hourly": flow_chart(hours, hour_bins, period, changes, MINUTE),
        "daily": flow_chart(days, day_bins, period, changes, DAY),
        "days": zip(day_bins.starts, *days[:4], strict=False),
        "week": zip(WEEKDAYS, np.where(np.isnan(week), None, week), strict=True),  # type: ignore[call-overload]
        "busiest_cell": max(np.nan_to_num(week).max(), 1),
        "notes": [(where.sum(), NOTES[note]) for note, where in hours.notes.items() if where.any()],
    }


def _peak(totals: Totals, bins: Bins, time_format: str) -> tuple[int, str]:
    index = int(totals.both.argmax())
    return totals.both[index], bins.starts[index].strftime(time_format) if totals.both[index] else ""
