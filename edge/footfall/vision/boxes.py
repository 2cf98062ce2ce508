"""A person's box, in working pixels: the x and y of the middle of its bottom edge, and its height.

Arrays of boxes are structured, and a hit or a detection is a box with more fields. Kernels read a field of one
element as `box.x`, and numpy reads it for a whole array as `boxes["x"]`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from footfall.base.arrays import Doubles, Record
from footfall.kernels.jit import inlined, kernel

ASPECT = 0.41  # width over height; it is fixed, since real widths swing with the stride
BREADTH_PER_SHIFT = 1.8  # makes a box as wide over the ground from straight above as it is from the side

BOX = np.dtype([("x", np.float64), ("y", np.float64), ("height", np.float64)])
HIT = np.dtype([*BOX.descr, ("score", np.float64)])  # a window that passed the cascade, with its corrected box
DETECTION = np.dtype(
    [
        *BOX.descr,
        ("confidence", np.float64),  # EVEN_CONFIDENCE plus the log-odds that it is a person
        ("shift_x", np.float64),  # from the box's x and y to where the person stands, in heights
        ("shift_y", np.float64),
        ("spread", np.float64),  # the likely error of the box, in heights
        ("rider", np.float64),  # the chance that the person is riding
        ("motor", np.float64),  # the chance that what they ride, if anything, is a motorcycle or a moped
        ("steepness", np.float64),  # the sine of the angle at which the camera looks down on them; 0 if it is not known
        ("moving", np.float64),  # the share of the box that is foreground
        ("clutter", np.float64),  # the share of their surroundings that moves and is nobody
        ("stature", np.float64),  # the box's height over an adult's in that place; 0 if it is not known
    ]
)
EVEN_CONFIDENCE = 3.0  # at which a cascade's merged hits are as often right as wrong

Boxes = NDArray[np.void]  # of BOX, or of any type that has its fields
Hits = NDArray[np.void]
Detections = NDArray[np.void]


class Box(NamedTuple):
    """A box that a kernel computes, and that is not part of an array."""

    x: float
    y: float
    height: float


def boxes_at(x: Doubles, y: Doubles, height: Doubles) -> Boxes:
    boxes = np.empty(len(x), BOX)
    boxes["x"], boxes["y"], boxes["height"] = x, y, height
    return boxes


def coordinates(boxes: np.ndarray) -> tuple[Doubles, Doubles, Doubles]:
    return boxes["x"], boxes["y"], boxes["height"]


def plain_boxes(boxes: Boxes) -> Boxes:
    """Drop any further fields, so that a kernel need not be compiled once for each kind of box."""
    return boxes if boxes.dtype == BOX else boxes_at(*coordinates(boxes))


def rectangles(boxes: Boxes) -> Doubles:
    """A row of left, top, width and height for each box."""
    x, y, height = coordinates(boxes)
    return np.column_stack([x - ASPECT / 2 * height, y - height, ASPECT * height, height])


def from_rectangles(rows: Doubles) -> Boxes:
    left, top, width, height = rows.T
    return boxes_at(left + width / 2, top + height, height)


def overlaps(firsts: Boxes, seconds: Boxes) -> Doubles:
    """The intersection over union of every pair."""
    return _overlaps(plain_boxes(firsts), plain_boxes(seconds))


@kernel
def _overlaps(firsts: Boxes, seconds: Boxes) -> Doubles:
    result = np.empty((len(firsts), len(seconds)))
    for i in range(len(firsts)):
        for j in range(len(seconds)):
            result[i, j] = overlap(firsts[i], seconds[j])
    return result


@inlined
def set_box(target: Record, box: Record) -> None:
    target.x, target.y, target.height = box.x, box.y, box.height


@inlined
def shared_area(first: Record, second: Record) -> float:
    half_first, half_second = ASPECT / 2 * first.height, ASPECT / 2 * second.height
    width = min(first.x + half_first, second.x + half_second) - max(first.x - half_first, second.x - half_second)
    height = min(first.y, second.y) - max(first.y - first.height, second.y - second.height)
    return max(width, 0.0) * max(height, 0.0)


@inlined
def overlap(first: Record, second: Record) -> float:
    """Intersection over union."""
    shared = shared_area(first, second)
    return shared / (ASPECT * (first.height**2 + second.height**2) - shared)


@inlined
def breadth(shift_y: float) -> float:
    """How many times as wide as their box someone is. It grows as the view steepens and their feet rise in the box."""
    return 1 + BREADTH_PER_SHIFT * min(max(-shift_y, 0.0), 0.5)


@inlined
def broad_overlap(first: Record, second: Record, breadth: float) -> float:
    """The overlap that two boxes would have if they were so many times as wide."""
    return overlap(Box(second.x + (first.x - second.x) / breadth, first.y, first.height), second)


@inlined
def cells_of(
    box: Record, cell_px: int, rows: int, columns: int, breadth: float = 1.0, margin: float = 0.0
) -> tuple[int, int, int, int]:
    """Left, top, right and bottom of a box in a plane of such cells, cut to the plane. The margin is in heights."""
    half, margin_px = ASPECT / 2 * breadth * box.height, margin * box.height
    left, right = round((box.x - half - margin_px) / cell_px), round((box.x + half + margin_px) / cell_px)
    top, bottom = round((box.y - box.height - margin_px) / cell_px), round((box.y + margin_px) / cell_px)
    return min(max(left, 0), columns), min(max(top, 0), rows), min(max(right, 0), columns), min(max(bottom, 0), rows)
