"""What moves in and around each detection. A walker moves, and little near them does that is not another person."""

import numpy as np

from footfall.base.arrays import Bytes, Record
from footfall.kernels.jit import inlined, kernel
from footfall.vision.background import MOVING
from footfall.vision.boxes import ASPECT, EVEN_CONFIDENCE, Detections, breadth
from footfall.vision.clipping import MASK_CELL_PX

# Margins around a box, in heights.
OWN_MARGIN = 0.1  # within it, motion is the person's own; wider excuses more bags, and more of a vehicle
SURROUND_MARGIN = 0.5  # wider takes in more of a vehicle, and more that only passes nearby


@inlined
def _around(plane: Bytes, box: Record, margin: float) -> Bytes:
    half_px, margin_px = ASPECT / 2 * breadth(box.shift_y) * box.height, margin * box.height
    left, right = (box.x - half_px - margin_px) / MASK_CELL_PX, (box.x + half_px + margin_px) / MASK_CELL_PX
    top, bottom = (box.y - box.height - margin_px) / MASK_CELL_PX, (box.y + margin_px) / MASK_CELL_PX
    return plane[max(round(top), 0) : max(round(bottom), 0), max(round(left), 0) : max(round(right), 0)]


@inlined
def _share(cells: Bytes) -> float:
    return np.count_nonzero(cells) / max(cells.size, 1)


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
