"""How tall a person is at each place in the picture. On flat ground that is a plane over the position of the feet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from footfall.base.arrays import Bools, Doubles
from footfall.base.frame import Size
from footfall.kernels.jit import kernel
from footfall.site.geometry import Person

TOLERANCE = 1.3  # how much taller or shorter than the plane a window may be; wider costs time and false boxes
# In heights. A lower spread of stature steadies boxes more, and stretches children.
HEAD_NOISE, FEET_NOISE, STATURE_SPREAD = 0.04, 0.05, 0.06
LEVEL_CAMERA = 0.03  # of the picture's width: people spread less widely than this tell nothing of a sideways tilt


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

    def settle(self, boxes: Doubles) -> None:
        """Move each box's head and feet part of the way to the height expected there.

        Feet are often hidden, and how far they stand from the camera is what tells one person from the next.
        """
        _settle(boxes, self.across, self.down, self.origin_px, self.known_y, self.doubt)


@kernel
def _settle(boxes: Doubles, across: float, down: float, origin_px: float, known_y: float, doubt: float) -> None:
    for i in range(len(boxes)):
        x, y, height = boxes[i, 0], boxes[i, 1], boxes[i, 2]
        shortfall = across * x + down * y + origin_px - height
        stature_variance = STATURE_SPREAD**2 + (doubt * (y - known_y) / height) ** 2
        pull = shortfall / (HEAD_NOISE**2 + ((1 - down) * FEET_NOISE) ** 2 + stature_variance)
        lower_feet, higher_head = pull * (1 - down) * FEET_NOISE**2, pull * HEAD_NOISE**2
        boxes[i, 1], boxes[i, 2] = y + lower_feet, max(height + lower_feet + higher_head, height / 2)


def fit_plane(boxes: Doubles, weights: Doubles, size: Size) -> Perspective:
    """Weighted least squares, which leans towards no slope in a direction in which the boxes are not spread."""
    centre = np.average(boxes, axis=0, weights=weights)
    offsets = boxes - centre
    # Solved by hand, since one call to BLAS or LAPACK would keep megabytes of them in memory.
    (xx, xy, xh), (_, yy, yh) = np.average(offsets[:, :2, None] * offsets[:, None, :], axis=0, weights=weights)
    xx, yy = xx + (LEVEL_CAMERA * size.width) ** 2, yy + 1
    across, down = np.array([xh * yy - yh * xy, yh * xx - xh * xy]) / (xx * yy - xy**2)
    return Perspective(float(across), float(down), float(centre[2] - across * centre[0] - down * centre[1]))


def stated_perspective(people: Sequence[Person], size: Size) -> Perspective | None:
    """None if the people are too few, or too nearly at one distance, to show how height changes."""
    boxes = np.array([(p.x * size.width, p.y * size.height, p.height * size.height) for p in people])
    if len(boxes) < 2 or np.ptp(boxes[:, 1]) < 0.05 * size.height:
        return None
    return fit_plane(boxes, np.ones(len(boxes)), size)
