"""Chooses the windows worth classifying: those with foreground (Seitner 3.4.2), and those in a cube."""

from typing import NamedTuple

import cv2
import numpy as np

from footfall.base.arrays import Bytes, Floats, Ints
from footfall.kernels.jit import inlined, kernel
from footfall.vision.background import MOVING
from footfall.vision.boxes import ASPECT, Boxes
from footfall.vision.channels import TILE
from footfall.vision.cubes import HEIGHT_RANGE
from footfall.vision.planes import cell_px
from footfall.vision.pyramid import Pyramid, box_of

# A share of the person's box; the thesis asks for 0.07 of the whole window. Higher is faster and loses faint people.
LEAST_FOREGROUND = 0.18
MOST_WINDOWS = 8_000  # a frame's budget; past it, each frame takes another share of the windows
BLOCK = 12  # windows of a row that are passed over together if they hold too little foreground for one
MASK_CELL_PX = cell_px(1)


class Candidates(NamedTuple):
    windows: Ints
    slack: Floats  # by how much a cube lowers the cascade's thresholds


class Clipper:
    def __init__(
        self, pyramid: Pyramid, least_foreground: float = LEAST_FOREGROUND, most_windows: int = MOST_WINDOWS
    ) -> None:
        self._pyramid = pyramid
        self._least = least_foreground
        self._most = most_windows
        room = 2 * pyramid.window_count + 1
        self._kept = Candidates(np.empty((room, 3), np.int32), np.empty(room, np.float32))
        self._sums: np.ndarray | None = None
        self._turn = 0

    def clip(self, foreground: Bytes, cubes: Boxes, wanted: Bytes, runs: Ints | None = None) -> Candidates:
        """Also marks, in `wanted`, the tiles of the atlas that the kept windows cover.

        `runs` are searched in place of the whole pyramid's. They may hold each of its windows twice at most.
        """
        pyramid = self._pyramid if runs is None else Pyramid(self._pyramid.levels, runs)
        self._sums = cv2.integral(foreground, self._sums, cv2.CV_32S)
        count = _clip(pyramid, np.asarray(self._sums, np.int32), self._least * MOVING, cubes, self._kept, wanted)
        if count > self._most:
            self._turn += 1
            count = _thin(self._kept, count, self._most, self._turn)
        return Candidates(self._kept.windows[:count], self._kept.slack[:count])


@inlined
def _within(position_px: float, cells: int) -> int:
    return min(max(int(position_px * (1 / MASK_CELL_PX) + 0.5), 0), cells)


@inlined
def _moving(sums: Ints, left: int, top: int, right: int, bottom: int) -> int:
    upper, lower, first, last = np.uintp(top), np.uintp(bottom), np.uintp(left), np.uintp(right)
    return sums[lower, last] - sums[lower, first] - sums[upper, last] + sums[upper, first]


@kernel
def _clip(pyramid: Pyramid, sums: Ints, least: float, cubes: Boxes, kept: Candidates, wanted: Bytes) -> int:
    (levels, runs), (windows, slack) = pyramid, kept
    rows, columns = sums.shape[0] - 1, sums.shape[1] - 1
    in_cube = np.zeros(wanted.shape[1] * TILE, np.float32)
    count = 0
    for run in range(len(runs)):
        index, first, row, length = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        level = levels[index]
        x, y, height = box_of(level, first, row)
        pitch, half = level.step * level.cell_px, ASPECT / 2 * height
        any_cube = False
        for number in range(len(cubes)):
            cube = cubes[number]
            if abs(y - cube.y) <= cube.radius_px and 1 / HEIGHT_RANGE <= height / cube.height <= HEIGHT_RANGE:
                nearest = np.ceil((cube.x - cube.radius_px - x) / pitch)
                farthest = np.floor((cube.x + cube.radius_px - x) / pitch)
                for i in range(max(int(nearest), 0), min(int(farthest) + 1, length)):
                    in_cube[i], any_cube = max(in_cube[i], cube.slack), True
        top, bottom = _within(y - height, rows), _within(y, rows)
        least_per_column = least * (bottom - top)
        least_in_any = least_per_column * (half / MASK_CELL_PX - 1)  # at the border, half of a box is inside
        marked = 0
        for block in range(0, length, BLOCK):
            end_of_block = min(block + BLOCK, length)
            left, right = (
                _within(x + block * pitch - half, columns),
                _within(x + (end_of_block - 1) * pitch + half, columns),
            )
            if not any_cube and _moving(sums, left, top, right, bottom) < least_in_any:
                continue
            for i in range(block, end_of_block):
                left, right = _within(x + i * pitch - half, columns), _within(x + i * pitch + half, columns)
                if in_cube[i] > 0 or _moving(sums, left, top, right, bottom) >= least_per_column * (right - left):
                    column = first + i * level.step
                    windows[count, 0], windows[count, 1], windows[count, 2] = index, column, row
                    slack[count], in_cube[i] = in_cube[i], 0
                    count += 1
                    end = (column + level.columns - 1) // TILE + 1
                    for tile in range(max(marked, column // TILE), end):
                        for tile_row in range(row // TILE, (row + level.rows - 1) // TILE + 1):
                            wanted[np.uintp(tile_row), np.uintp(tile)] = 1
                    marked = end
    return count


@kernel
def _thin(candidates: Candidates, count: int, most: int, turn: int) -> int:
    """Keep `most` windows, evenly spread. The golden ratio gives each turn another set."""
    windows, slack = candidates
    for kept in range(most):
        source = int((kept + turn * 0.6180339887 % 1) * count / most)
        for field in range(3):
            windows[kept, field] = windows[source, field]
        slack[kept] = slack[source]
    return most
