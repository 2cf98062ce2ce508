"""What moves in and around each detection. A walker moves, and little near them does that is not another person."""

import numpy as np

from footfall.base.arrays import Bytes, Doubles, Record
from footfall.kernels.jit import inlined, kernel
from footfall.vision.background import MOVING
from footfall.vision.boxes import EVEN_CONFIDENCE, Boxes, Detections, breadth, cells_of
from footfall.vision.clipping import MASK_CELL_PX

# Margins around a box, in heights.
OWN_MARGIN = 0.1  # within it, motion is the person's own; wider excuses more bags, and more of a vehicle
SURROUND_MARGIN = 0.5  # wider takes in more of a vehicle, and more that only passes nearby
BICYCLE_BREADTH = 1.4  # in widths of a box, what a bicycle adds to its rider


@inlined
def _around(plane: Bytes, box: Record, margin: float) -> Bytes:
    rows, columns = plane.shape
    broad = breadth(box.shift_y) + (box.rider * BICYCLE_BREADTH if margin else 0.0)
    left, top, right, bottom = cells_of(box, MASK_CELL_PX, rows, columns, broad, margin)
    return plane[top:bottom, left:right]


@inlined
def _share(cells: Bytes) -> float:
    return np.count_nonzero(cells) / max(cells.size, 1)


@kernel
def moving_shares(boxes: Boxes, foreground: Bytes) -> Doubles:
    shares, (rows, columns) = np.empty(len(boxes)), foreground.shape
    for index, box in enumerate(boxes):
        left, top, right, bottom = cells_of(box, MASK_CELL_PX, rows, columns)
        shares[index] = _share(foreground[top:bottom, left:right])
    return shares


@kernel
def measure_movement(detections: Detections, foreground: Bytes) -> None:
    """Fill in `moving` and `clutter`."""
    unexplained = foreground == MOVING
    for box in detections:
        box.moving = _share(_around(unexplained, box, 0.0))
    for box in detections:
        if box.confidence > EVEN_CONFIDENCE:
            _around(unexplained, box, OWN_MARGIN)[:] = False
    for box in detections:
        box.clutter = _share(_around(unexplained, box, SURROUND_MARGIN))
