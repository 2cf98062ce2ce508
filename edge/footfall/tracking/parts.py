"""Splits a person into head, upper body and lower body, each shrunk to the foreground (Seitner 4.1)."""

import numpy as np

from footfall.base.arrays import Bools, Bytes, Ints, Record
from footfall.kernels.jit import inlined, kernel
from footfall.vision.background import MOVING, SHADOW
from footfall.vision.boxes import ASPECT, Boxes
from footfall.vision.planes import DIFFERENCE, FOREGROUND, cell_px

# A box is sampled on a fixed lattice, so that a near person costs no more than a far one.
ROWS, COLUMNS = 32, 12
PARTS = 3
PART_ENDS = (0.0, 1 / 4, 5 / 8, 1.0)  # of the height
FILLED, SPAN = 3, 4  # an edge moves in until FILLED of SPAN lines have foreground; the thesis has 11 of 16
LEAST_DIFFERENCE = 14  # the mask is coarse, so a pixel must also differ from the median picture
GROUND_ROW = 24  # shadows lie on the ground; above this, what looks like one is grey cloth
CELL_PX = cell_px(0)
BODY_WIDTH = 0.7  # of a nearer box: the part that surely hides what is behind it
# A figure that fills less of its box's height is taken to be partly hidden, and its parts are placed by the box.
LEAST_FIGURE_HEIGHT = 0.8  # lower fits loose boxes better, and takes more torsos for whole people


@inlined
def sample_x(box: Record, column: int) -> float:
    return box.x + ((column + 0.5) / COLUMNS - 0.5) * ASPECT * box.height


@inlined
def sample_y(box: Record, row: int) -> float:
    return box.y + ((row + 0.5) / ROWS - 1) * box.height


@kernel
def own_pixels(planes: Bytes, boxes: Boxes, index: int, own: Bools) -> None:
    """Mark the samples that are foreground, not shadow, and not behind someone nearer."""
    box = boxes[index]
    for row in range(ROWS):
        y = int(np.floor(sample_y(box, row) / CELL_PX))
        least = MOVING if row >= GROUND_ROW else SHADOW
        for column in range(COLUMNS):
            x = int(np.floor(sample_x(box, column) / CELL_PX))
            inside = 0 <= y < planes.shape[1] and 0 <= x < planes.shape[2]
            own[row, column] = inside and (planes[FOREGROUND, y, x] >= least) & (
                planes[DIFFERENCE, y, x] >= LEAST_DIFFERENCE
            )
    for other in boxes:
        x, y, height = other.x, other.y, other.height
        if y > box.y and abs(x - box.x) < ASPECT / 2 * (height + box.height) and y - height < box.y:
            for column in range(COLUMNS):
                if abs(sample_x(box, column) - x) < BODY_WIDTH * ASPECT / 2 * height:
                    for row in range(ROWS):
                        own[row, column] &= sample_y(box, row) < y - height


@inlined
def _shrunk(filled: Bools) -> tuple[int, int]:
    first, end = 0, len(filled)
    while end - first >= SPAN and not (filled[first] and filled[first : first + SPAN].sum() >= FILLED):
        first += 1
    while end - first >= SPAN and not (filled[end - 1] and filled[end - SPAN : end].sum() >= FILLED):
        end -= 1
    return (first, end) if end - first >= SPAN else (0, 0)


@kernel
def split(own: Bools, parts: Ints) -> None:
    """Fill in each part's left, top, right and bottom on the lattice. A part with too little foreground is empty."""
    filled = np.zeros(ROWS, np.bool_)
    for row in range(ROWS):
        for column in range(COLUMNS):
            filled[row] |= own[row, column]
    top, bottom = _shrunk(filled)
    if bottom - top < LEAST_FIGURE_HEIGHT * ROWS:
        top, bottom = 0, ROWS
    for part in range(PARTS):
        upper, lower = top + round(PART_ENDS[part] * (bottom - top)), top + round(PART_ENDS[part + 1] * (bottom - top))
        filled[:] = False
        for row in range(upper, lower):
            for column in range(COLUMNS):
                filled[column] |= own[row, column]
        parts[part, 0], parts[part, 2] = _shrunk(filled[:COLUMNS])
        parts[part, 1], parts[part, 3] = upper, lower
