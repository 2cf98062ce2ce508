"""The page that `footfall count --report` writes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np

from footfall.camera.scaling import to_bgr
from footfall.camera.video import read_video
from footfall.counting.checks import CheckCount
from footfall.counting.crossings import Crossing
from footfall.recording.count import Summary
from footfall.recording.doubts import doubt_warnings
from footfall.recording.results import ResultStore
from footfall.recording.survey import empty_street
from footfall.report.chart import Chart, bar_chart
from footfall.report.heat import heat_maps
from footfall.report.templates import generate
from footfall.site.geometry import Geometry, Line

STEPS = {5: "5 seconds", 15: "15 seconds", 60: "minute", 300: "5 minutes", 900: "15 minutes", 3600: "hour"}
MOST_BARS, MOST_TICKS = 60, 6


def report_page(
    video: Path, results: ResultStore, geometry: Geometry, model: str, summary: Summary, checks: Sequence[CheckCount]
) -> Iterator[str]:
    step_s = next((step_s for step_s in STEPS if summary.duration_s <= MOST_BARS * step_s), max(STEPS))
    bars = math.ceil(summary.duration_s / step_s)
    street = to_bgr(empty_street(read_video(video))) // 4 * 3  # dimmed, for the heat to stand out
    return generate(
        __package__,
        "report.html",
        video=video.name.encode(errors="replace").decode(),
        length=timedelta(seconds=round(summary.duration_s)),
        model=model,
        summary=summary,
        geometry=geometry,
        step=STEPS[step_s],
        totals=results.totals,
        cyclist_totals=results.cyclist_totals,
        charts=_charts(results.crossings(), geometry.lines, step_s, bars),
        cyclist_charts=_charts(summary.cyclists, geometry.lines, step_s, bars),
        doubts=doubt_warnings(summary.activity.doubted_ms, summary.duration_s),
        maps=heat_maps(results.paths(), street),
        checks=checks,
    )


def _charts(crossings: Iterable[Crossing], lines: Sequence[Line], step_s: int, bars: int) -> dict[str, Chart]:
    counts = {line.name: np.zeros((2, bars), int) for line in lines}
    for crossing in crossings:
        counts[crossing.line][int(crossing.direction == "out"), min(int(crossing.time_s / step_s), bars - 1)] += 1
    return {name: _chart(both_ways, step_s) for name, both_ways in counts.items()}


def _chart(counts: np.ndarray, step_s: int) -> Chart:
    bars = counts.shape[1]
    starts = [str(timedelta(seconds=bar * step_s)) for bar in range(bars)]
    return bar_chart(np.arange(bars + 1), *counts)._replace(
        ticks=[(100 * bar / bars, starts[bar]) for bar in range(0, bars, math.ceil(bars / MOST_TICKS))],
        tips=[(bar, 1, f"{starts[bar]}: {inward} in, {outward} out") for bar, (inward, outward) in enumerate(counts.T)],
    )
