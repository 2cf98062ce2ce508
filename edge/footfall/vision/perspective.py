"""How tall a person is at each place in the picture. On flat ground that is a plane over the position of the feet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from footfall.base.arrays import Bools, Doubles
from footfall.base.frame import Size
from footfall.kernels.jit import kernel
from footfall.site.geometry import Person
from footfall.vision.boxes import BOX, Boxes, coordinates

TOLERANCE = 1.3  # how much taller or shorter than the plane a window may be; wider costs time and false boxes
# In heights. A lower spread of stature steadies boxes more, and stretches children.
HEAD_NOISE, FEET_NOISE, STATURE_SPREAD = 0.04, 0.05, 0.06
LEVEL_CAMERA = 0.03  # of the picture's width; if people are spread less widely, the camera is taken to be level
LEAST_DEPTH = 0.05  # of the picture's height; stated people must be this far apart to give a slope


class Perspective(NamedTuple):
    across: float
    down: float
    origin_px: float
    tolerance: float = TOLERANCE
    known_y: float = 0.0  # away from this row, the plane's height may be wrong by `doubt` for each pixel
    doubt: float = 0.0

    def height_px(self, x: ArrayLike, y: ArrayLike) -> Doubles:
        return self.across * np.asarray(x) + self.down * np.asarray(y) + self.origin_px

    def allows(self, x: ArrayLike, y: ArrayLike, height_px: ArrayLike) -> Bools:
        expected, margin = self.height_px(x, y), self.doubt * np.abs(np.asarray(y) - self.known_y)
        return ((expected - margin) / self.tolerance <= height_px) & ((expected + margin) * self.tolerance >= height_px)

    def settled(self, boxes: Boxes) -> Boxes:
        """A copy, with each box's head and feet moved part of the way to the height expected there.

        Feet are often hidden, and the tracker needs their distance from the camera to tell neighbours apart.
        """
        return _settled(boxes, self)


@kernel
def _settled(boxes: Boxes, plane: Perspective) -> Boxes:
    result = boxes.copy()
    for i in range(len(result)):
        box = result[i]
        shortfall = plane.across * box.x + plane.down * box.y + plane.origin_px - box.height
        stature_variance = STATURE_SPREAD**2 + (plane.doubt * (box.y - plane.known_y) / box.height) ** 2
        pull = shortfall / (HEAD_NOISE**2 + ((1 - plane.down) * FEET_NOISE) ** 2 + stature_variance)
        lower_feet, higher_head = pull * (1 - plane.down) * FEET_NOISE**2, pull * HEAD_NOISE**2
        box.y, box.height = box.y + lower_feet, max(box.height + lower_feet + higher_head, box.height / 2)
    return result


def fit_plane(boxes: Boxes, weights: Doubles, size: Size) -> Perspective:
    """Weighted least squares, which leans towards no slope in a direction in which the boxes are not spread."""
    points = np.column_stack(coordinates(boxes))
    x, y, height = centre = np.average(points, axis=0, weights=weights)
    offsets = points - centre
    # Solved by hand, since one call to BLAS or LAPACK would keep megabytes of them in memory.
    (xx, xy, xh), (_, yy, yh) = np.average(offsets[:, :2, None] * offsets[:, None, :], axis=0, weights=weights)
    xx, yy = xx + (LEVEL_CAMERA * size.width) ** 2, yy + 1
    across, down = np.array([xh * yy - yh * xy, yh * xx - xh * xy]) / (xx * yy - xy**2)
    return Perspective(float(across), float(down), float(height - across * x - down * y))


def stated_perspective(people: Sequence[Person], size: Size) -> Perspective | None:
    """None if the people are too few, or too nearly at one distance, to show how height changes."""
    boxes = np.array([(p.x * size.width, p.y * size.height, p.height * size.height) for p in people], BOX)
    if len(boxes) < 2 or np.ptp(boxes["y"]) < LEAST_DEPTH * size.height:
        return None
    return fit_plane(boxes, np.ones(len(boxes)), size)
