"""The report as one HTML file, with no script and nothing to fetch."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TextIO

import numpy as np
from sqlalchemy import Connection

from footfall.base.arrays import Bools, Doubles
from footfall.report.templates import generate
from footfall_tools.report import wording
from footfall_tools.report.activity import read_activity
from footfall_tools.report.changes import Change
from footfall_tools.report.chart import FULL_COVERAGE, bands, flow_chart
from footfall_tools.report.checks import checks_by_site
from footfall_tools.report.doubt import LineDoubt, Spell
from footfall_tools.report.flows import ClassFlows, LineFlows, SiteFlows, Totals, by_hour_of_week
from footfall_tools.report.period import Bins, Period, runs_of
from footfall_tools.report.span import misdated_s, site_names
from footfall_tools.report.wording import DAY, MINUTE
from footfall_tools.store.schema import QUARTER_S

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


def write_page(
    files: Sequence[TextIO], connection: Connection, names: list[str], flows: Iterable[SiteFlows], period: Period
) -> None:
    checks = checks_by_site(connection, site_names(connection))
    sites = (
        (
            site,
            read_activity(connection, site.name, period, site.last_view),
            checks.get(site.name),
            misdated_s(connection, site.name, period.end_s),
        )
        for site in flows
    )
    shares = {"FULL_COVERAGE": FULL_COVERAGE, "DOUBTFUL_SHARE": DOUBTFUL_SHARE}
    helpers = {"DAY": DAY, "MINUTE": MINUTE, "wording": wording, "describe": _describe, **shares}
    for text in generate(__package__, "page.html", sites=sites, names=names, period=period, **helpers):
        for file in files:
            file.write(text)


def _describe(line: LineFlows, changes: list[Change], period: Period) -> dict[str, Any]:
    quarter_bins, hour_bins, day_bins = (period.bins[step] for step in ("15min", "hour", "day"))
    doubted_s, days = line.doubt.seconds(quarter_bins), line.pedestrians.totals(day_bins)
    observed_s = days.coverage @ day_bins.lengths_s
    return {
        "labels": {labels: _used_from_and_to(where, quarter_bins) for labels, where in line.labels.items()},
        "undrawn": line.undrawn,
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
    week = flows.typical_week(hour_bins)
    week_s = by_hour_of_week(hours.coverage * hour_bins.lengths_s, hour_bins)
    doubtful = by_hour_of_week(hours_s * hours.seen, hour_bins) >= DOUBTFUL_SHARE * week_s
    return {
        "known": quarters.seen.any(),
        "partly_unknown": quarters.unknown.any(),
        "crossings": quarters.both.sum(),
        "by_labels": flows.by_labels,
        "doubted_s": quarters_s[quarters.seen].sum(),
        "coverage": quarters.coverage.mean(),
        "figures": {
            **_mean_day(flows, quarters_s, period),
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


def _used_from_and_to(where: Bools, bins: Bins) -> str:
    runs = runs_of(where)
    return wording.span(bins.starts[runs[0, 0]], bins.starts[runs[-1, 1]])


def _mean_day(flows: ClassFlows, doubted_s: Doubles, period: Period) -> dict[str, Figure]:
    """If some times of day were never observed, its name says for how much of the day it stands."""
    means, used = flows.mean_day(period.bins["15min"])
    observed = ~np.isnan(means)
    if not observed.any():
        return {"Mean day": Figure(None, "too little was observed", 0)}
    days = np.count_nonzero(period.bins["day"].sums(used.astype(int)))
    name, detail = "Mean day", f"from {days:,} {'day' if days == 1 else 'days'}"
    if not observed.all():
        name += f", over the {wording.duration(observed.sum() * QUARTER_S)} observed"
        detail = f"{wording.times_of_day(observed)}, {detail}"
    return {name: Figure(means[observed].sum(), detail, doubted_s[used].sum())}


def _peak(totals: Totals, doubted_s: Doubles, bins: Bins, time_format: str) -> Figure:
    index = int(totals.both.argmax())
    if not totals.both[index]:
        return Figure(0 if totals.seen.any() else None, "", 0)
    return Figure(totals.both[index], bins.starts[index].strftime(time_format), doubted_s[index])


def _summarise_cause(cause: str, spells: list[Spell]) -> CauseSummary:
    longest = sorted(sorted(spells, key=lambda spell: -spell.doubted_s)[:MOST_SPELLS])
    doubted_s = sum(spell.doubted_s for spell in spells)
    return CauseSummary(doubted_s, wording.explain(cause), longest, len(spells) - len(longest))
