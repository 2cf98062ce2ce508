"""The shapes of a chart of flows: one direction above the axis and the other below."""

import math
from typing import NamedTuple

import numpy as np

from footfall.arrays import Bools
from footfall_tools.report.flows import Change, Totals
from footfall_tools.report.period import Bins, Period
from footfall_tools.store.schema import QUARTER_S

HALF_HEIGHT = 100
FULL_COVERAGE = 0.9  # a bin with less is drawn as partly observed
MOST_TICKS = 7
MOST_SPACED_BARS = 100
MOST_TIPS = 400  # more bins than this are too narrow to point at


class Chart(NamedTuple):
    """Paths are in quarters of an hour across, and from -HALF_HEIGHT to HALF_HEIGHT down. Places are percentages."""

    width: int
    top: int
    inward: str
    outward: str
    gaps: str
    partial: str
    ticks: list[tuple[float, str]]
    marks: list[float]
    tips: list[tuple[int, int, str]]  # left, width, text


def flow_chart(totals: Totals, bins: Bins, period: Period, changes: list[Change], time_format: str) -> Chart:
    top = _round_up(max(totals.inward.max(), totals.outward.max()))
    return Chart(
        period.quarters,
        top,
        _bars(bins, -HALF_HEIGHT * totals.inward / top),
        _bars(bins, HALF_HEIGHT * totals.outward / top),
        _bands(bins, ~totals.seen),
        _bands(bins, totals.seen & (totals.coverage < FULL_COVERAGE)),
        _ticks(period),
        [100 * (change.time.timestamp() - period.start_s) / (period.quarters * QUARTER_S) for change in changes],
        _tips(totals, bins, time_format) if len(totals.seen) <= MOST_TIPS else [],
    )


def _round_up(value: float) -> int:
    unit = 10 ** int(math.log10(max(value, 1)))
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= value)


def _bars(bins: Bins, heights: np.ndarray) -> str:
    steps = zip(heights.tolist(), np.diff(bins.edges).tolist(), strict=True)
    if len(heights) <= MOST_SPACED_BARS:
        return "M0 0" + "".join(f"m{w / 16} 0V{height:.3g}h{w * 7 / 8}V0m{w / 16} 0" for height, w in steps)
    return "M0 0" + "".join(f"V{height:.3g}h{width}" for height, width in steps) + "V0Z"


def _bands(bins: Bins, where: Bools) -> str:
    spans = bins.edges[np.flatnonzero(np.diff(where, prepend=False, append=False))].reshape(-1, 2)
    return "".join(f"M{left} {-HALF_HEIGHT}H{right}V{HALF_HEIGHT}H{left}Z" for left, right in spans)


def _ticks(period: Period) -> list[tuple[float, str]]:
    days = len(period.bins["day"].edges) - 1
    bins = period.bins["hour" if days == 1 else "day"]
    ticks, form = list(zip(bins.edges[:-1], bins.starts, strict=False)), "%H:%M" if days == 1 else "%a %d %b"
    if days > 90:
        ticks, form = [(edge, start) for edge, start in ticks if start.day == 1], "%b %Y"
    chosen = ticks[:: math.ceil(len(ticks) / MOST_TICKS)]
    return [(100 * edge / period.quarters, start.strftime(form)) for edge, start in chosen]


def _tips(totals: Totals, bins: Bins, time_format: str) -> list[tuple[int, int, str]]:
    tips = []
    for index, (inward, outward, coverage, seen) in enumerate(zip(*totals[:4], strict=True)):
        left, right = bins.edges[index : index + 2]
        text = f"{inward:,} in, {outward:,} out, {coverage:.0%} observed" if seen else "not observed"
        tips.append((left, right - left, f"{bins.starts[index].strftime(time_format)}: {text}"))
    return tips
