"""The shapes of a chart of flows: one direction above the axis and the other below."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

HALF_HEIGHT = 100
MOST_SPACED_BARS = 100


class Chart(NamedTuple):
    """Paths are in the bins' units across, and from -HALF_HEIGHT to HALF_HEIGHT down. Places are percentages."""

    width: int
    top: int
    inward: str
    outward: str
    gaps: str = ""
    partial: str = ""
    ticks: Sequence[tuple[float, str]] = ()
    marks: Sequence[float] = ()
    tips: Sequence[tuple[int, int, str]] = ()  # left, width, text


def bar_chart(edges: np.ndarray, inward: np.ndarray, outward: np.ndarray) -> Chart:
    """`edges` start at 0, and are one more than the bars."""
    top = _round_up(max(inward.max(), outward.max()))
    return Chart(
        int(edges[-1]), top, _bars(edges, -HALF_HEIGHT * inward / top), _bars(edges, HALF_HEIGHT * outward / top)
    )


def _round_up(value: float) -> int:
    unit = 10 ** int(math.log10(max(value, 1)))
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= value)


def _bars(edges: np.ndarray, heights: np.ndarray) -> str:
    steps = zip(heights.tolist(), np.diff(edges).tolist(), strict=True)
    if len(heights) <= MOST_SPACED_BARS:
        return "M0 0" + "".join(f"m{w / 16} 0V{height:.3g}h{w * 7 / 8}V0m{w / 16} 0" for height, w in steps)
    return "M0 0" + "".join(f"V{height:.3g}h{width}" for height, width in steps) + "V0Z"
