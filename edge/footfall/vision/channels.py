"""Twelve feature channels and their integral images (Seitner 3.2.2), computed only where windows will look.

All octaves lie one below the other in a single atlas of fixed width, so that one table of feature offsets serves
every octave and every picture size. Three channels share each 64-bit word. Their running sums overflow into one
another, but the overflow cancels in the four-corner sum of any rectangle that fits a window.

A rectangle's sum needs only its own rows to be fresh across its own columns: whatever stale values lie above it or
to its left cancel too. That is what lets any set of tiles be skipped.
"""

import numpy as np

from footfall.arrays import Bytes, Words
from footfall.frame import LONG_SIDE_PX, Size
from footfall.jit import inlined, kernel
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

    def compute(self, luma: Bytes, planes: list[Bytes]) -> None:
        """Bring the wanted tiles up to date, and clear `wanted`."""
        if not self.wanted.any():
            return
        for octave, cells in enumerate(planes):
            first, last = self._rows[octave : octave + 2]
            _integrate(luma, cells, self.wanted[first // TILE : last // TILE], self._atlas[first : last + 1])
            luma = cells[plane.Y]
        self.wanted[:] = 0


@inlined
def _orient(
    above: Bytes,
    row: Bytes,
    below: Bytes,
    upright: np.ndarray,
    rising: np.ndarray,
    level: np.ndarray,
    falling: np.ndarray,
    count: int,
) -> None:
    """Split each gradient between its nearest axis and its nearest diagonal, which needs no angle and no table."""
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
    upper, lower = edges[direction], edges[direction + 4]
    return f32(i16(i16(upper[2 * x] + upper[2 * x + 1]) + i16(lower[2 * x] + lower[2 * x + 1])))


@inlined
def _word(low: np.integer, middle: np.integer, high: np.integer) -> np.uint64:
    return u64(low) | (u64(middle) << u64(LANE_BITS)) | (u64(high) << u64(2 * LANE_BITS))


@kernel
def _pack_row(
    luma: Bytes, cells: Bytes, y: int, first: int, last: int, edges: np.ndarray, shares: Bytes, words: Words
) -> None:
    """Write the words of cells `first` to `last` of a row to the start of `words`."""
    count, left = last - first, 2 * first - 1
    for half in range(2):
        row, at = 2 * y + half, 4 * half
        _orient(
            luma[row - 1, left:],
            luma[row, left:],
            luma[row + 1, left:],
            edges[at],
            edges[at + 1],
            edges[at + 2],
            edges[at + 3],
            2 * count,
        )
    for x in range(count):
        upright, rising, level, falling = _cell(edges, 0, x), _cell(edges, 1, x), _cell(edges, 2, x), _cell(edges, 3, x)
        total = upright + rising + level + falling
        scale = f32(255) / (total + HALF_CONTRAST)
        shares[0, x], shares[1, x], shares[2, x] = (
            np.int32(total * scale),
            np.int32(upright * scale),
            np.int32(rising * scale),
        )
        shares[3, x], shares[4, x] = np.int32(level * scale), np.int32(falling * scale)
    for x in range(count):
        cell = u64(first + x)
        brightness = cells[plane.Y, y, cell]
        words[WORDS * x] = _word(brightness, cells[plane.U, y, cell], cells[plane.V, y, cell])
        words[WORDS * x + 1] = _word(
            (u64(brightness) * u64(brightness)) >> u64(SQUARE_SHIFT), shares[0, x], shares[1, x]
        )
        words[WORDS * x + 2] = _word(shares[2, x], shares[3, x], shares[4, x])
        words[WORDS * x + 3] = _word(
            cells[plane.DIFFERENCE, y, cell], cells[plane.NEW_EDGE, y, cell], cells[plane.FOREGROUND, y, cell]
        )


@kernel
def _integrate(luma: Bytes, cells: Bytes, wanted: Bytes, atlas: Words) -> None:
    """The outermost cells have no whole gradient, so the border repeats their neighbours."""
    _, rows, columns = cells.shape
    edges = np.empty((8, 2 * columns), np.int16)
    shares = np.empty((5, columns), np.uint8)
    words = np.empty(WORDS * columns, np.uint64)
    for tile_row in range(wanted.shape[0]):
        end = 0
        while end < wanted.shape[1]:
            start = end
            while end < wanted.shape[1] and wanted[tile_row, end]:
                end += 1
            if end > start:
                left, right = TILE * start - PAD_SIDE, TILE * end - PAD_SIDE
                first = min(max(left, 1), columns - 2)
                last = min(max(right, 2), columns - 1)
                packed = -1
                for row in range(TILE * tile_row, TILE * tile_row + TILE):
                    y = min(max(row - PAD_TOP, 1), rows - 2)
                    if y != packed:
                        _pack_row(luma, cells, y, first, last, edges, shares, words)
                        packed = y
                    _accumulate(
                        words,
                        left - first,
                        right - first,
                        last - first,
                        atlas[row, WORDS * TILE * start :],
                        atlas[row + 1, WORDS * TILE * start :],
                    )
            end += 1


@inlined
def _accumulate(words: Words, left: int, right: int, count: int, above: Words, out: Words) -> None:
    a = b = c = d = u64(0)
    for word in range(WORDS):
        out[word] = above[word]
    for step in range(right - left):
        source, at = WORDS * min(max(left + step, 0), count - 1), WORDS * (step + 1)
        a += words[u64(source)]
        b += words[u64(source + 1)]
        c += words[u64(source + 2)]
        d += words[u64(source + 3)]
        out[at], out[at + 1], out[at + 2], out[at + 3] = (
            above[at] + a,
            above[at + 1] + b,
            above[at + 2] + c,
            above[at + 3] + d,
        )
