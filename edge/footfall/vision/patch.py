"""A person's surroundings, resampled to a fixed size."""

import numpy as np

from footfall.base.arrays import Bytes, Record
from footfall.kernels.jit import kernel
from footfall.vision.pyramid import FEET_ROW, PERSON_ROWS, WINDOW_COLUMNS, WINDOW_ROWS


@kernel
def cut_patch(plane: Bytes, cell_px: int, box: Record, patch: Bytes) -> None:
    """Fill `patch` with the window around a box. Each pixel is the mean of four samples, and the border repeats."""
    unit = box.height / PERSON_ROWS / cell_px
    left, top = box.x / cell_px - WINDOW_COLUMNS / 2 * unit, box.y / cell_px - FEET_ROW * unit
    across, down = WINDOW_COLUMNS * unit / patch.shape[1], WINDOW_ROWS * unit / patch.shape[0]
    columns = np.empty(2 * patch.shape[1], np.uintp)
    for i in range(len(columns)):
        columns[i] = min(max(int(left + (i + 0.5) / 2 * across), 0), plane.shape[1] - 1)
    for y in range(patch.shape[0]):
        upper = np.uintp(min(max(int(top + (y + 0.25) * down), 0), plane.shape[0] - 1))
        lower = np.uintp(min(max(int(top + (y + 0.75) * down), 0), plane.shape[0] - 1))
        for x in range(patch.shape[1]):
            first, second = columns[2 * x], columns[2 * x + 1]
            patch[y, x] = (plane[upper, first] + plane[upper, second] + plane[lower, first] + plane[lower, second]) // 4
