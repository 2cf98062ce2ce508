"""A person's box is three numbers in working pixels: the x and y of the feet, and the height."""

import numpy as np

from footfall.base.arrays import Doubles
from footfall.kernels.jit import inlined, kernel

ASPECT = 0.41  # width over height; real widths swing with the stride and tell little


@inlined
def shared_area(first: Doubles, second: Doubles) -> float:
    half_first, half_second = ASPECT / 2 * first[2], ASPECT / 2 * second[2]
    width = min(first[0] + half_first, second[0] + half_second) - max(first[0] - half_first, second[0] - half_second)
    height = min(first[1], second[1]) - max(first[1] - first[2], second[1] - second[2])
    return max(width, 0.0) * max(height, 0.0)


@inlined
def overlap(first: Doubles, second: Doubles) -> float:
    """Intersection over union."""
    shared = shared_area(first, second)
    return shared / (ASPECT * (first[2] ** 2 + second[2] ** 2) - shared)


@kernel
def overlaps(firsts: Doubles, seconds: Doubles) -> Doubles:
    result = np.empty((len(firsts), len(seconds)))
    for i in range(len(firsts)):
        for j in range(len(seconds)):
            result[i, j] = overlap(firsts[i], seconds[j])
    return result


@inlined
def cells_of(box: Doubles, cell_px: int, rows: int, columns: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of a box in a plane of such cells, cut to the plane."""
    half = ASPECT / 2 * box[2]
    left, right = round((box[0] - half) / cell_px), round((box[0] + half) / cell_px)
    top, bottom = round((box[1] - box[2]) / cell_px), round(box[1] / cell_px)
    return min(max(left, 0), columns), min(max(top, 0), rows), min(max(right, 0), columns), min(max(bottom, 0), rows)


@kernel
def rectangles(boxes: Doubles) -> Doubles:
    """Left, top, width and height of each box."""
    result = np.empty((len(boxes), 4))
    for i in range(len(boxes)):
        x, y, height = boxes[i, 0], boxes[i, 1], boxes[i, 2]
        result[i, 0], result[i, 1], result[i, 2], result[i, 3] = (
            x - ASPECT / 2 * height,
            y - height,
            ASPECT * height,
            height,
        )
    return result


def from_rectangles(rects: Doubles) -> Doubles:
    left, top, width, height = rects[:, :4].T
    return np.column_stack([left + width / 2, top + height, height])
