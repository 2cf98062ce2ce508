"""The shapes of a chart of flows: one direction above the axis and the other below."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footfall.base.arrays import Bools

HALF_HEIGHT = 100
FULL_COVERAGE = 0.9  # a bin with less is drawn as partly observed
MOST_SPACED_BARS = 100
MARKS_APART = 16  # per cent of the width; on a phone, labels that are nearer cover each other
LAST_TICK = 90  # per cent of the width; a later tick has no room for its text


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

    @property
    def shown_ticks(self) -> list[tuple[float, str]]:
        return [(place, text) for place, text in self.ticks if place <= LAST_TICK]

    @property
    def mark_labels(self) -> list[tuple[float, str]]:
        """The marks' numbers, from 1. Marks that are close together share a label, such as 2-4, at the first."""
        groups: list[tuple[float, list[int]]] = []
        for number, place in enumerate(self.marks, 1):
            if not groups or place - groups[-1][0] >= MARKS_APART:
                groups.append((place, []))
            groups[-1][1].append(number)
        return [(place, f"{own[0]}\N{EN DASH}{own[-1]}" if own[1:] else str(own[0])) for place, own in groups]


def bar_chart(edges: np.ndarray, inward: np.ndarray, outward: np.ndarray, least_top: float = 0) -> Chart:
    """`edges` start at 0, and are one more than the bars. `least_top` lets several charts share a scale."""
    top = _round_up(max(inward.max(), outward.max(), least_top))
    return Chart(
        int(edges[-1]), top, _bars(edges, -HALF_HEIGHT * inward / top), _bars(edges, HALF_HEIGHT * outward / top)
    )


def bands(edges: np.ndarray, where: Bools) -> str:
    """A path that covers the whole height of these bars."""
    return "".join(f"M{left} {-HALF_HEIGHT}H{right}V{HALF_HEIGHT}H{left}Z" for left, right in edges[runs_of(where)])


def runs_of(where: Bools) -> NDArray[np.intp]:
    """For each run of true values, its first index and the index after its last."""
    return np.flatnonzero(np.diff(where, prepend=False, append=False)).reshape(-1, 2)


def _round_up(value: float) -> int:
    unit = 10 ** int(math.log10(max(value, 1)))
    return next(step * unit for step in (1, 2, 3, 4, 6, 8, 10) if step * unit >= value)


def _bars(edges: np.ndarray, heights: np.ndarray) -> str:
    steps = zip(heights.tolist(), np.diff(edges).tolist(), strict=True)
    if len(heights) <= MOST_SPACED_BARS:
        return "M0 0" + "".join(f"m{w / 16} 0V{height:.3g}h{w * 7 / 8}V0m{w / 16} 0" for height, w in steps)
    return "M0 0" + "".join(f"V{height:.3g}h{width}" for height, width in steps) + "V0Z"
