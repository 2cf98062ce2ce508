"""The page that `footfall count --report` writes."""

import math
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby

import numpy as np

from footfall.camera.scaling import to_bgr
from footfall.counting.checks import CheckCount
from footfall.recording.card import Recording
from footfall.recording.clock import clock_at
from footfall.recording.count import Summary
from footfall.recording.doubts import doubt_warnings
from footfall.recording.gaps import gap_notes, length
from footfall.recording.periods import DAY_S, HOUR_S, Periods
from footfall.recording.player import Player
from footfall.recording.results import ResultStore
from footfall.recording.survey import empty_street
from footfall.report.chart import FULL_COVERAGE, Chart, bands, bar_chart
from footfall.report.heat import heat_maps
from footfall.report.templates import generate
from footfall.report.totals_csv import TotalsRow
from footfall.site.geometry import Geometry, Line

STEPS = {
    5: "5 seconds",
    15: "15 seconds",
    60: "minute",
    300: "5 minutes",
    900: "15 minutes",
    HOUR_S: "hour",
    DAY_S: "day",
}
MOST_BARS, MOST_HOURS, MOST_TICKS = 100, 31 * 24, 6
MOST_ROWS = 8 * 96  # of one line's table; a week of quarters of an hour fits
NO_CLOCK = datetime.fromtimestamp(0, UTC)


def report_page(
    recording: Recording,
    results: ResultStore,
    geometry: Geometry,
    model: str,
    summary: Summary,
    checks: Sequence[CheckCount],
    every_s: int,
) -> Iterator[str]:
    start, duration_s = summary.start, summary.duration_s
    step_s = next((s for s in STEPS if duration_s <= s * (MOST_HOURS if s == HOUR_S else MOST_BARS)), DAY_S)
    bars = Periods(results, summary, geometry.lines, start or NO_CLOCK, step_s)
    names = _names(bars, step_s, by_clock=bool(start))
    every_s = next((s for s in (every_s, max(every_s, HOUR_S)) if duration_s <= MOST_ROWS * s), DAY_S)
    periods = start and Periods(results, summary, geometry.lines, start, every_s)
    street = to_bgr(empty_street(Player(recording).frames_without_gaps())) // 4 * 3  # dimmed, for the heat to stand out
    return generate(
        __package__,
        "report.html",
        recording=recording,
        length=length(summary.video_s),
        end=start and clock_at(start, round(duration_s)),
        model=model,
        summary=summary,
        geometry=geometry,
        step=STEPS[step_s],
        totals=results.totals,
        cyclist_totals=results.cyclist_totals,
        charts={line: _chart(bars, counts, names) for line, counts in bars.pedestrians.items()},
        cyclist_charts={line: _chart(bars, counts, names) for line, counts in bars.cyclists.items()},
        tables={line.name: _table(periods, line) for line in geometry.lines} if periods else {},
        gaps=gap_notes(summary),
        doubts=doubt_warnings(summary.activity.doubted_ms, summary.observed_s),
        maps=heat_maps(results.paths(), street),
        checks=checks,
    )


def _names(bars: Periods, step_s: int, *, by_clock: bool) -> list[str]:
    """What each bar's start is called."""
    starts = bars.edges[:-1]
    if not by_clock:
        return [length(start.timestamp()) for start in starts]
    days = (starts[-1].date() - starts[0].date()).days
    day = "%a %d %b " if days >= 7 else "%a " if days else ""
    time = "" if step_s == DAY_S else "%H:%M" if step_s >= 60 else "%H:%M:%S"
    zone = " %Z" * (starts[0].utcoffset() != starts[-1].utcoffset() and step_s < DAY_S)
    return [start.strftime(day + time + zone).strip() for start in starts]


def _chart(bars: Periods, counts: np.ndarray, names: Sequence[str]) -> Chart:
    edges = np.arange(len(names) + 1)
    tips = [
        f"{name}: {inward} in, {outward} out, {coverage:.0%} observed" if coverage else f"{name}: not observed"
        for name, inward, outward, coverage in zip(names, *counts, bars.coverage, strict=True)
    ]
    return bar_chart(edges, counts[0], counts[1])._replace(
        gaps=bands(edges, ~bars.seen),
        partial=bands(edges, bars.seen & (bars.coverage < FULL_COVERAGE)),
        ticks=[(100 * bar / len(names), names[bar]) for bar in edges[: -1 : math.ceil(len(names) / MOST_TICKS)]],
        tips=[(bar, 1, tip) for bar, tip in enumerate(tips)],
    )


def _table(periods: Periods, line: Line) -> list[tuple[datetime, datetime, TotalsRow]]:
    """Rows of a start, an end and the totals. Periods in a row that were not observed share one."""
    rows = []
    for _, run in groupby(enumerate(periods.rows("", line)), lambda pair: pair[1].pedestrians and pair[0] + 1):
        indexes, totals = zip(*run, strict=True)
        rows.append((periods.edges[indexes[0]], periods.edges[indexes[-1] + 1], totals[0]))
    return rows
