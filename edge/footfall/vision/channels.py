"""Twelve feature channels and their integral images (Seitner 3.2.2), computed only where windows will look.

All octaves lie one below the other in a single atlas of fixed width, so that one table of feature offsets serves
every octave and every picture size. Three channels share each 64-bit word. Their running sums overflow into one
another, but the overflow cancels in the four-corner sum of any rectangle that fits a window.

A rectangle's sum needs only its own rows to be fresh across its own columns: whatever stale values lie above it or
to its left cancel too. That is what lets any set of tiles be skipped.
"""

from typing import NamedTuple

import numpy as np

from footfall.base.arrays import Bytes, Words
from footfall.base.frame import LONG_SIDE_PX, Size
from footfall.kernels.jit import inlined, kernel
from footfall.vision import planes as plane
from footfall.vision.planes import OCTAVES, cell_px

LUMA, BLUENESS, REDNESS, LUMA_SQUARED, GRADIENT, UPRIGHT, RISING, LEVEL, FALLING, DIFFERENCE, NEW_EDGE, FOREGROUND = (
    range(12)
)
CHANNELS = 12
WORDS, LANES, LANE_BITS = 4, 3, 21
LANE_MASK = np.uint64((1 << LANE_BITS) - 1)
SQUARE_SHIFT = 6  # squared luma is stored in 64ths, to fit its lane

TILE = 8  # cells
PAD_SIDE, PAD_TOP, PAD_BOTTOM = 16, 16, 24  # cells of repeated border, for people cut by the picture's edge
ATLAS_COLUMNS = LONG_SIDE_PX // 2 + 2 * PAD_SIDE + 1
HALF_CONTRAST = np.float32(128)  # the gradient that reads half of full scale; lower ignores contrast and lifts noise

u64, i16, f32 = np.uint64, np.int16, np.float32


class Block(NamedTuple):
    """A run of wanted tiles, in cells of its octave."""

    left: int  # its columns, which may reach into the border
    right: int
    first: int  # the columns and rows of it that have a gradient
    last: int
    top: int
    bottom: int


def octave_rows(size: Size) -> list[int]:
    """The atlas row at which each octave starts, and then the atlas's height."""
    rows = [0]
    for octave in range(OCTAVES):
        padded = PAD_TOP + size.height // cell_px(octave) + PAD_BOTTOM
        rows.append(rows[-1] + TILE * (padded // TILE + 1))
    return rows


class Channels:
    def __init__(self, size: Size) -> None:
        self._rows = octave_rows(size)
        self._atlas = np.zeros((self._rows[-1] + 1, ATLAS_COLUMNS * WORDS), np.uint64)
        self.integral = self._atlas.ravel()
        self.wanted = np.zeros((self._rows[-1] // TILE, ATLAS_COLUMNS // TILE), np.uint8)

    def compute(self, luma: Bytes, planes: plane.Octaves) -> None:
        """Bring the wanted tiles up to date, and clear `wanted`."""
        if not self.wanted.any():
            return
        for octave, cells in enumerate(planes):
            first, last = self._rows[octave : octave + 2]
            _integrate(luma, cells, self.wanted[first // TILE : last // TILE], self._atlas[first : last + 1])
            luma = cells[plane.Y]
        self.wanted[:] = 0


@kernel
def _orient(above: Bytes, row: Bytes, below: Bytes, edges: np.ndarray, count: int) -> None:
    """Split each gradient between its nearest axis and its nearest diagonal, which needs no angle and no table."""
    upright, rising, level, falling = edges[0], edges[1], edges[2], edges[3]
    for x in range(count):
        across = i16(i16(row[x + 2]) - i16(row[x]))
        down = i16(i16(below[x + 1]) - i16(above[x + 1]))
        wide, tall = max(across, i16(-across)), max(down, i16(-down))
        both = min(wide, tall)
        slanted = i16(both + i16(both >> 1))
        alike = i16(across ^ down) >= 0
        upright[x] = wide - both
        level[x] = tall - both
        rising[x] = slanted if alike else i16(0)
        falling[x] = i16(0) if alike else slanted


@inlined
def _cell(edges: np.ndarray, direction: int, x: int) -> np.float32:
    upper = i16(edges[0, direction, 2 * x] + edges[0, direction, 2 * x + 1])
    return f32(i16(upper + i16(edges[1, direction, 2 * x] + edges[1, direction, 2 * x + 1])))


@kernel
def _gradients(luma: Bytes, block: Block, pixels: Bytes, edges: np.ndarray, shares: Bytes) -> None:
    """Fill `shares` with the five gradient channels of a block of cells, row after row, with a spare cell after each.

    A block's rows are too short to vectorise well, so its odd and even rows of pixels are first laid end to end.
    """
    _, _, first, last, top, bottom = block
    width = 2 * (last - first + 1)
    for row in range(2 * (bottom - top + 1)):
        source, half, start = u64(2 * top - 1 + row), u64(row % 2), u64(row // 2 * width)
        for x in range(width):
            pixels[half, start + u64(x)] = luma[source, u64(2 * first - 1) + u64(x)]
    count = (bottom - top) * width
    _orient(pixels[0], pixels[1], pixels[0, width:], edges[0], count)
    _orient(pixels[1], pixels[0, width:], pixels[1, width:], edges[1], count)
    for x in range(count // 2):
        upright, rising, level, falling = _cell(edges, 0, x), _cell(edges, 1, x), _cell(edges, 2, x), _cell(edges, 3, x)
        total = upright + rising + level + falling
        scale = f32(255) / (total + HALF_CONTRAST)
        shares[0, x] = np.int32(total * scale)
        shares[1, x] = np.int32(upright * scale)
        shares[2, x] = np.int32(rising * scale)
        shares[3, x] = np.int32(level * scale)
        shares[4, x] = np.int32(falling * scale)


@inlined
def _word(low: np.integer, middle: np.integer, high: np.integer) -> np.uint64:
    return u64(low) | (u64(middle) << u64(LANE_BITS)) | (u64(high) << u64(2 * LANE_BITS))


@kernel
def _integrate(luma: Bytes, cells: Bytes, wanted: Bytes, atlas: Words) -> None:
    """The outermost cells have no whole gradient, so the border repeats their neighbours."""
    _, rows, columns = cells.shape
    room = (TILE + 1) * 2 * (columns + 1)
    pixels, edges, shares = (
        np.zeros((2, room), np.uint8),
        np.empty((2, 4, room), np.int16),
        np.empty((5, room), np.uint8),
    )
    for tile_row in range(wanted.shape[0]):
        end = 0
        while end < wanted.shape[1]:
            start = end
            while end < wanted.shape[1] and wanted[tile_row, end]:
                end += 1
            if end > start:
                left, right, upper = TILE * start - PAD_SIDE, TILE * end - PAD_SIDE, TILE * tile_row - PAD_TOP
                first, last = min(max(left, 1), columns - 2), min(max(right, 2), columns - 1)
                top, bottom = min(max(upper, 1), rows - 2), min(max(upper + TILE, 2), rows - 1)
                block = Block(left, right, first, last, top, bottom)
                _gradients(luma, block, pixels, edges, shares)
                for row in range(TILE * tile_row, TILE * tile_row + TILE):
                    _accumulate(cells, shares, block, atlas, row)
            end += 1


@inlined
def _accumulate(cells: Bytes, shares: Bytes, block: Block, atlas: Words, row: int) -> None:
    """Add one row's running sums to those above it."""
    left, right, first, last, top, bottom = block
    row_of_cells = min(max(row - PAD_TOP, top), bottom - 1)
    shift = (row_of_cells - top) * (last - first + 1) - first  # from a cell's column to its place in `shares`
    y, above, below, at = u64(row_of_cells), u64(row), u64(row + 1), u64(WORDS * (left + PAD_SIDE))
    colours = outlines = slopes = changes = u64(0)
    for word in range(WORDS):
        atlas[below, at + u64(word)] = atlas[above, at + u64(word)]
    for column in range(left, right):
        inside = min(max(column, first), last - 1)
        x, share, at = u64(inside), u64(inside + shift), at + u64(WORDS)
        brightness = u64(cells[plane.Y, y, x])
        colours += _word(brightness, cells[plane.U, y, x], cells[plane.V, y, x])
        outlines += _word((brightness * brightness) >> u64(SQUARE_SHIFT), shares[0, share], shares[1, share])
        slopes += _word(shares[2, share], shares[3, share], shares[4, share])
        changes += _word(cells[plane.DIFFERENCE, y, x], cells[plane.NEW_EDGE, y, x], cells[plane.FOREGROUND, y, x])
        atlas[below, at] = atlas[above, at] + colours
        atlas[below, at + u64(1)] = atlas[above, at + u64(1)] + outlines
        atlas[below, at + u64(2)] = atlas[above, at + u64(2)] + slopes
        atlas[below, at + u64(3)] = atlas[above, at + u64(3)] + changes
