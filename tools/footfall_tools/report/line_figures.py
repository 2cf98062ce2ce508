"""Works out all that the page shows of one line."""

from typing import Any, NamedTuple

import numpy as np

from footfall.base.arrays import Bools, Doubles
from footfall.report.chart import bands, runs_of
from footfall_tools.report import wording
from footfall_tools.report.changes import Change
from footfall_tools.report.chart import flow_chart, profile_charts
from footfall_tools.report.comparison import LineComparison
from footfall_tools.report.doubt import LineDoubt, Spell
from footfall_tools.report.flows import ClassFlows, LineFlows, Totals, by_hour_of_week
from footfall_tools.report.mean_day import MeanDay, mean_days
from footfall_tools.report.period import Bins, Period
from footfall_tools.report.wording import DAY, MINUTE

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


def describe_line(
    line: LineFlows, changes: list[Change], period: Period, comparison: LineComparison | None
) -> dict[str, Any]:
    quarter_bins, hour_bins, day_bins = (period.bins[step] for step in ("15min", "hour", "day"))
    doubted_s, days = line.doubt.seconds(quarter_bins), line.pedestrians.totals(day_bins)
    observed_s = days.coverage @ day_bins.lengths_s
    pedestrians, cyclists = (_describe_class(flows, line.doubt, changes, period) for flows in line.classes.values())
    return {
        "summary": {  # the overview keeps this for every site, so it holds nothing that grows with the period
            "name": line.name,
            "pedestrians": _means(pedestrians),
            "cyclists": _means(cyclists) if cyclists["known"] else None,
            "coverage": pedestrians["coverage"],
            "in_doubt": line.doubt.raised,
            "comparison": comparison,
        },
        "labels": {labels: _used_from_and_to(where, quarter_bins) for labels, where in line.labels.items()},
        "undrawn": line.undrawn,
        "pedestrians": pedestrians,
        "cyclists": cyclists,
        "doubted_s": doubted_s.sum(),
        "doubted_share": doubted_s.sum() / max(observed_s, doubted_s.sum(), 1),
        "doubt_bands": bands(quarter_bins.edges, doubted_s > 0),
        "causes": sorted((_summarise_cause(*found) for found in line.doubt.spells().items()), reverse=True),
        "days": zip(
            day_bins.starts,
            period.kept[day_bins.edges[:-1]],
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
    kept, means = flows.on(period.kept), mean_days(flows, period)
    week, kept_hours = kept.typical_week(hour_bins).T, kept.totals(hour_bins)
    week_s = by_hour_of_week(kept_hours.coverage * hour_bins.lengths_s, hour_bins).T
    doubtful = DOUBTFUL_SHARE * week_s <= by_hour_of_week(hours_s * kept_hours.seen, hour_bins).T
    return {
        "known": quarters.seen.any(),
        "partly_unknown": quarters.unknown.any(),
        "crossings": quarters.both.sum(),
        "by_labels": flows.by_labels,
        "doubted_s": quarters_s[quarters.seen].sum(),
        "coverage": quarters.coverage.mean(),
        "figures": {
            **_mean_day(means.every_day, quarters_s),
            "Busiest 15 minutes": _peak(kept.totals(quarter_bins), quarters_s, quarter_bins, MINUTE),
            "Busiest hour": _peak(kept_hours, hours_s, hour_bins, MINUTE),
            "Busiest day": _peak(kept.totals(day_bins), days_s, day_bins, DAY),
        },
        "mean_days": {"Every day": means.every_day, "Weekday": means.weekday, "Weekend": means.weekend},
        "profiles": profile_charts({"weekday": means.weekday, "weekend day": means.weekend}),
        "hourly": flow_chart(hours, hours_s, hour_bins, period, changes, MINUTE),
        "daily": flow_chart(days, days_s, day_bins, period, changes, DAY),
        "week": zip(np.where(np.isnan(week), None, week).tolist(), doubtful.tolist(), strict=True),  # type: ignore[call-overload]
        "week_in_doubt": (doubtful & ~np.isnan(week)).any(),
        "busiest_cell": max(np.nan_to_num(week).max(), 1),
    }


def _means(described: dict[str, Any]) -> list[dict[str, float | None]]:
    return [{"total": day.total, "hours": day.hours} for day in described["mean_days"].values()]


def _used_from_and_to(where: Bools, bins: Bins) -> str:
    runs = runs_of(where)
    return wording.span(bins.starts[runs[0, 0]], bins.starts[runs[-1, 1]])


def _mean_day(day: MeanDay, doubted_s: Doubles) -> dict[str, Figure]:
    """If some times of day were never observed, its name says for how much of the day it stands."""
    if not day.days:
        return {"Mean day": Figure(None, "too little was observed", 0)}
    name, detail = "Mean day", f"from {wording.count_of_days(day.days)}"
    if not day.observed.all():
        name += f", over the {wording.duration(3600 * day.hours)} observed"
        detail = f"{wording.times_of_day(day.observed)}, {detail}"
    return {name: Figure(day.total, detail, doubted_s[day.used].sum())}


def _peak(totals: Totals, doubted_s: Doubles, bins: Bins, time_format: str) -> Figure:
    index = int(totals.both.argmax())
    if not totals.both[index]:
        return Figure(0 if totals.seen.any() else None, "", 0)
    return Figure(totals.both[index], bins.starts[index].strftime(time_format), doubted_s[index])


def _summarise_cause(cause: str, spells: list[Spell]) -> CauseSummary:
    longest = sorted(sorted(spells, key=lambda spell: -spell.doubted_s)[:MOST_SPELLS])
    doubted_s = sum(spell.doubted_s for spell in spells)
    return CauseSummary(doubted_s, wording.explain(cause), longest, len(spells) - len(longest))
