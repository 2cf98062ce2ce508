"""The report as one HTML file, with no script and nothing to fetch."""

from typing import Any, NamedTuple, TextIO

import numpy as np

from footfall.base.arrays import Doubles
from footfall.report.templates import generate
from footfall_tools.report import wording
from footfall_tools.report.activity import read_activity
from footfall_tools.report.chart import FULL_COVERAGE, bands, flow_chart
from footfall_tools.report.doubt import LineDoubt, Spell
from footfall_tools.report.flows import Change, ClassFlows, LineFlows, Totals, by_hour_of_week, read_site
from footfall_tools.report.period import Bins, Period
from footfall_tools.report.wording import DAY, MINUTE
from footfall_tools.store.database import Database

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
NOTES = {
    "spread": "counts from longer intervals, spread evenly over their time",
    "unsynced": "counts from a clock that was not synchronised, whose times may be wrong",
    "overlap": "more than one record for the same time, from two devices or a wrong clock, which are added together",
}
MOST_SPELLS = 3  # listed for each cause of doubt; the charts show them all
DOUBTFUL_SHARE = 0.1  # of a cell of the typical week; with less, a long period would have every cell marked


class Figure(NamedTuple):
    value: float | None  # None if it is unknown
    detail: str
    doubted_s: float  # of the time that it comes from


class CauseSummary(NamedTuple):
    doubted_s: float
    explanation: str
    longest: list[Spell]
    others: int


def write_page(file: TextIO, database: Database, names: list[str], period: Period) -> None:
    sites = ((read_site(database, name, period), read_activity(database, name, period)) for name in names)
    shares = {"FULL_COVERAGE": FULL_COVERAGE, "DOUBTFUL_SHARE": DOUBTFUL_SHARE}
    helpers = {"DAY": DAY, "MINUTE": MINUTE, "wording": wording, "describe": _describe, **shares}
    file.writelines(generate(__package__, "page.html", sites=sites, names=names, period=period, **helpers))


def _describe(line: LineFlows, changes: list[Change], period: Period) -> dict[str, Any]:
    quarter_bins, hour_bins, day_bins = (period.bins[step] for step in ("15min", "hour", "day"))
    doubted_s, days = line.doubt.seconds(quarter_bins), line.pedestrians.totals(day_bins)
    observed_s = days.coverage @ day_bins.lengths_s
    return {
        "pedestrians": _describe_class(line.pedestrians, line.doubt, changes, period),
        "cyclists": _describe_class(line.cyclists, line.doubt, changes, period),
        "doubted_s": doubted_s.sum(),
        "doubted_share": doubted_s.sum() / max(observed_s, doubted_s.sum(), 1),
        "doubt_bands": bands(quarter_bins, doubted_s > 0),
        "causes": sorted((_summarise_cause(*found) for found in line.doubt.spells().items()), reverse=True),
        "days": zip(
            day_bins.starts,
            days.each(),
            line.cyclists.totals(day_bins).each(),
            line.doubt.seconds(day_bins),
            strict=False,
        ),
        "notes": [(where.sum(), NOTES[note]) for note, where in line.notes(hour_bins).items() if where.any()],
    }


def _describe_class(flows: ClassFlows, doubt: LineDoubt, changes: list[Change], period: Period) -> dict[str, Any]:
    quarter_bins, hour_bins, day_bins = (period.bins[step] for step in ("15min", "hour", "day"))
    quarters, hours, days = (flows.totals(bins) for bins in (quarter_bins, hour_bins, day_bins))
    quarters_s, hours_s, days_s = (doubt.seconds(bins) for bins in (quarter_bins, hour_bins, day_bins))
    week, whole = flows.typical_week(hour_bins), days.coverage >= FULL_COVERAGE
    week_s = by_hour_of_week(hours.coverage * hour_bins.lengths_s, hour_bins)
    doubtful = by_hour_of_week(hours_s * hours.seen, hour_bins) >= DOUBTFUL_SHARE * week_s
    whole_days = f"days at least {wording.share(FULL_COVERAGE)} observed: {whole.sum()}"
    return {
        "known": quarters.seen.any(),
        "partly_unknown": quarters.unknown.any(),
        "inward": quarters.inward.sum(),
        "outward": quarters.outward.sum(),
        "doubted_s": quarters_s[quarters.seen].sum(),
        "coverage": quarters.coverage.mean(),
        "figures": {
            "Mean day": Figure(days.both[whole].mean() if whole.any() else None, whole_days, days_s[whole].sum()),
            "Busiest 15 minutes": _peak(quarters, quarters_s, quarter_bins, MINUTE),
            "Busiest hour": _peak(hours, hours_s, hour_bins, MINUTE),
            "Busiest day": _peak(days, days_s, day_bins, DAY),
        },
        "hourly": flow_chart(hours, hours_s, hour_bins, period, changes, MINUTE),
        "daily": flow_chart(days, days_s, day_bins, period, changes, DAY),
        "week": zip(WEEKDAYS, np.where(np.isnan(week), None, week), doubtful, strict=True),  # type: ignore[call-overload]
        "week_in_doubt": (doubtful & ~np.isnan(week)).any(),
        "busiest_cell": max(np.nan_to_num(week).max(), 1),
    }


def _peak(totals: Totals, doubted_s: Doubles, bins: Bins, time_format: str) -> Figure:
    index = int(totals.both.argmax())
    if not totals.both[index]:
        return Figure(0 if totals.seen.any() else None, "", 0)
    return Figure(totals.both[index], bins.starts[index].strftime(time_format), doubted_s[index])


def _summarise_cause(cause: str, spells: list[Spell]) -> CauseSummary:
    longest = sorted(sorted(spells, key=lambda spell: -spell.doubted_s)[:MOST_SPELLS])
    doubted_s = sum(spell.doubted_s for spell in spells)
    return CauseSummary(doubted_s, wording.explain(cause), longest, len(spells) - len(longest))
