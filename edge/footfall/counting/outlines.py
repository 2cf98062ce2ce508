"""Where feet are in relation to drawn areas."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from footfall.base.arrays import Doubles
from footfall.base.frame import Size
from footfall.kernels.jit import inlined, kernel
from footfall.site.geometry import Zone
from footfall.vision.boxes import Boxes

SNAP = 0.01  # a corner this near the picture's edge is on it
LEFT, TOP, RIGHT, BOTTOM, FIRST, LAST, THICKNESS = range(7)  # columns of an area
OPEN = 4  # the column of a side that says whether anyone can be seen to cross it


class Outlines(NamedTuple):
    """In working pixels. An area's sides are the rows from its FIRST to before its LAST."""

    areas: Doubles
    sides: Doubles  # x and y of the start, x and y of the end, OPEN

    @classmethod
    def of(cls, zones: Sequence[Zone], size: Size) -> Self:
        areas, sides = np.zeros((len(zones), 7)), np.empty((0, 5))
        for area, zone in zip(areas, zones, strict=True):
            points = np.array(zone.points)
            # Feet are clamped to the picture, so a side along its edge is moved just outside.
            beyond = (points > 1 - SNAP).astype(int) - (points < SNAP)
            starts = np.where(beyond, points.round() * size + beyond, points * size)
            ends = np.roll(starts, -1, axis=0)
            is_open = ~((beyond != 0) & (beyond == np.roll(beyond, -1, axis=0))).any(axis=1)
            surface = abs((starts[:, 0] * ends[:, 1] - starts[:, 1] * ends[:, 0]).sum()) / 2
            thickness = 2 * surface / np.hypot(*(ends - starts).T).sum()  # for a long strip, this is its width
            area[:] = *starts.min(axis=0), *starts.max(axis=0), len(sides), len(sides) + len(starts), thickness
            sides = np.vstack([sides, np.column_stack([starts, ends, is_open])])
        return cls(areas, sides)


@kernel
def depth_px(areas: Doubles, sides: Doubles, area: int, x: float, y: float, reach_px: float) -> float:
    """Return how far inside the area a place is. Outside it is negative, and exact only within `reach_px`."""
    if not (
        areas[area, LEFT] - reach_px <= x <= areas[area, RIGHT] + reach_px
        and areas[area, TOP] - reach_px <= y <= areas[area, BOTTOM] + reach_px
    ):
        return -np.inf
    inside, nearest = False, np.inf
    for side in range(int(areas[area, FIRST]), int(areas[area, LAST])):
        to_x, to_y = x - sides[side, 0], y - sides[side, 1]
        along_x, along_y = sides[side, 2] - sides[side, 0], sides[side, 3] - sides[side, 1]
        if (sides[side, 1] > y) != (sides[side, 3] > y) and to_x < along_x * to_y / along_y:
            inside = not inside
        if sides[side, OPEN]:
            share = min(max((to_x * along_x + to_y * along_y) / (along_x**2 + along_y**2 + 1e-9), 0.0), 1.0)
            nearest = min(nearest, (to_x - share * along_x) ** 2 + (to_y - share * along_y) ** 2)
    return np.sqrt(nearest) if inside else -np.sqrt(nearest)


@inlined
def clamped(value: float, extent: int) -> float:
    return min(max(value, 0.0), float(extent))


@inlined
def in_none(outlines: Outlines, size: Size, x: float, y: float) -> bool:
    (areas, sides), free = outlines, True
    for area in range(len(areas)):
        free = free and depth_px(areas, sides, area, clamped(x, size.width), clamped(y, size.height), 0.0) < 0
    return free


@kernel
def outside(boxes: Boxes, outlines: Outlines, size: Size) -> Boxes:
    """The detections whose feet are in none of the areas."""
    kept, count = np.empty_like(boxes), 0
    for box in boxes:
        if in_none(outlines, size, box.x + box.shift_x * box.height, box.y + box.shift_y * box.height):
            kept[count] = box
            count += 1
    return kept[:count]


@kernel
def possibly_outside(hits: Boxes, outlines: Outlines, size: Size) -> Boxes:
    """The hits whose feet may be in none of the areas. They lie between the bottom of the box and its centre."""
    kept, count = np.empty_like(hits), 0
    for hit in hits:
        if in_none(outlines, size, hit.x, hit.y) or in_none(outlines, size, hit.x, hit.y - hit.height / 2):
            kept[count] = hit
            count += 1
    return kept[:count]


@kernel
def standing_outside(points: np.ndarray, outlines: Outlines, size: Size) -> np.ndarray:
    """Whether each point of a path is in none of the areas."""
    return np.array([in_none(outlines, size, point.x, point.y) for point in points], np.bool_)
