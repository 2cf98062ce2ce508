"""The windows in which a person is looked for, computed once for a picture size and a perspective (Seitner 3.4.1).

As in the thesis, features are scaled and not the picture, but only within an octave, since gradients change
too much with more scaling than that.
"""

from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Ints, Record
from footfall.base.frame import Size
from footfall.kernels.jit import inlined, kernel
from footfall.vision.boxes import BOX, Box, Boxes, set_box
from footfall.vision.camera_model import up_direction
from footfall.vision.channels import PAD_SIDE, PAD_TOP, octave_rows
from footfall.vision.perspective import Perspective, misfit
from footfall.vision.planes import OCTAVES, cell_px

WINDOW_COLUMNS, WINDOW_ROWS = 16, 32  # cells, at scale 1
PERSON_ROWS = 0.8 * WINDOW_ROWS
FEET_ROW = (WINDOW_ROWS + PERSON_ROWS) / 2

LEVELS_PER_OCTAVE = 5
SMALL_LEVELS = 4  # below the first octave, for people down to 25 px
SCALES = 0.9 * 2 ** (np.arange(-SMALL_LEVELS, LEVELS_PER_OCTAVE) / LEVELS_PER_OCTAVE)
STEP_ACROSS, STEP_DOWN = 2.55, 4.4  # cells between windows at scale 1; wider is faster and misses more
FIT_STRIDE = 5  # one window in so many is tested against the perspective, which changes slowly along a line
MOST_CUT_BELOW, MOST_CUT_ABOVE = 0.4, 0.12  # the share of a person that may lie outside the picture

LEVEL = np.dtype(
    [
        ("scale", np.int32),  # an index into SCALES
        ("columns", np.int32),
        ("rows", np.int32),
        ("step", np.int32),  # cells between windows in a row
        ("cell_px", np.float64),
        ("x_px", np.float64),  # where the feet are for a window at the atlas's origin
        ("y_px", np.float64),
        ("height_px", np.float64),
    ]
)


class Pyramid(NamedTuple):
    """A window is a row of three integers: its level, and the atlas column and row of its top left corner."""

    levels: np.ndarray  # of LEVEL
    runs: Ints  # a line of windows each: level, first column, row, number of windows

    @property
    def window_count(self) -> int:
        return int(self.runs[:, 3].sum())

    def boxes(self, windows: Ints) -> Boxes:
        return _boxes(self.levels, windows)


def build_pyramid(size: Size) -> Pyramid:
    """Windows of every height, everywhere."""
    levels: list[tuple[float, ...]] = []
    runs = []
    for octave, first_row in enumerate(octave_rows(size)[:OCTAVES]):
        cell = cell_px(octave)
        for index in range(SMALL_LEVELS if octave else 0, len(SCALES)):
            scale = SCALES[index]
            step, height = max(2, round(STEP_ACROSS * scale)), PERSON_ROWS * scale * cell
            x_px = (WINDOW_COLUMNS / 2 * scale - PAD_SIDE) * cell
            y_px = (FEET_ROW * scale - PAD_TOP - first_row) * cell
            highest, lowest = (1 - MOST_CUT_ABOVE) * height, size.height + MOST_CUT_BELOW * height
            rows = np.arange(np.ceil((highest - y_px) / cell), (lowest - y_px) / cell, round(STEP_DOWN * scale))
            # Every other row is shifted by half a step, which leaves smaller gaps than a square lattice.
            shifts = np.arange(len(rows))[:, None] % 2 * (step // 2)
            columns = np.arange(np.ceil(-x_px / cell), (size.width - x_px) / cell, step) + shifts
            counts = (x_px + cell * columns <= size.width).sum(axis=1)
            lines = np.column_stack([np.full(len(rows), len(levels)), columns[:, 0], rows, counts])
            runs.append(lines[counts > 0])
            levels.append(
                (index, round(WINDOW_COLUMNS * scale), round(WINDOW_ROWS * scale), step, cell, x_px, y_px, height)
            )
    return Pyramid(np.array(levels, LEVEL), np.vstack(runs).astype(np.int32))


def narrowed(pyramid: Pyramid, perspective: Perspective, stature: float = 1.0) -> Pyramid:
    """Each line of windows, from the first that fits the perspective to the last. `stature` is in adults' heights."""
    camera = perspective.camera._replace(height_m=perspective.camera.height_m / stature)
    runs = _narrowed(pyramid, perspective._replace(camera=camera))
    return pyramid._replace(runs=runs[runs[:, 3] > 0])


@kernel
def _narrowed(pyramid: Pyramid, perspective: Perspective) -> Ints:
    runs, up = pyramid.runs.copy(), up_direction(perspective.camera)
    for run in runs:
        level, first, end = pyramid.levels[run[0]], run[3], 0
        for i in range(0, run[3] + FIT_STRIDE - 1, FIT_STRIDE):
            if misfit(perspective, up, box_of(level, run[1] + min(i, run[3] - 1) * level.step, run[2])) <= 1:
                first, end = min(first, max(i - FIT_STRIDE // 2, 0)), min(i + FIT_STRIDE // 2 + 1, run[3])
        run[1], run[3] = run[1] + first * level.step, end - first
    return runs


@inlined
def box_of(level: Record, column: int, row: int) -> Box:
    return Box(level.x_px + column * level.cell_px, level.y_px + row * level.cell_px, level.height_px)


@kernel
def _boxes(levels: np.ndarray, windows: Ints) -> Boxes:
    boxes = np.empty(len(windows), BOX)
    for i in range(len(windows)):
        set_box(boxes[i], box_of(levels[windows[i, 0]], windows[i, 1], windows[i, 2]))
    return boxes
