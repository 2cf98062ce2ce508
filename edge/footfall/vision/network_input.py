"""The patch that the verifier's network sees: a box and its surroundings, with the box 36 px tall in 48x48.

It is held as 24x24 cells. Each has the four pixels of its luma, its two colours, and how it differs from the street.
"""

import numpy as np

from footfall.base.arrays import Bytes
from footfall.kernels.jit import inlined, kernel
from footfall.vision.network import PATCH_SHAPE, PATCH_ZERO
from footfall.vision.planes import DIFFERENCE, NEW_EDGE, OCTAVES, Octaves, U, V, Y

BOX_CELLS = 18
LUMA_CHANNELS = 4  # upper left, upper right, lower left and lower right
U_CHANNEL, V_CHANNEL, DIFFERENCE_CHANNEL, EDGE_CHANNEL = range(4, 8)
OUTSIDE = 64  # the edge channel's value beyond the picture, where the other channels are zero
LONGEST_STEP = 1.7  # pixels between samples; past this the next octave is used, which blurs instead of aliasing
CONTRAST, FLAT_PATCH = 48, 10  # luma is scaled by the first over its spread plus the second, which holds noise down

u64, f32 = np.uint64, np.float32
TAP = np.dtype([("first", np.uint32), ("share", np.float32), ("inside", np.bool_)], align=True)


@inlined
def _taps(centre: float, step: float, count: int, pixels: int) -> np.ndarray:
    """Where each of a row or column of samples lies between two pixels."""
    taps = np.empty(count, TAP)
    for i in range(count):
        place = centre + (i + 0.5 - count / 2) * step
        between = min(max(place - 0.5, 0.0), pixels - 1.001)
        taps[i]["first"], taps[i]["share"], taps[i]["inside"] = (
            int(between),
            between - int(between),
            0 <= place <= pixels,
        )
    return taps


@inlined
def _sample(plane: Bytes, row: np.ndarray, column: np.ndarray) -> np.float32:
    y, x = u64(row["first"]), u64(column["first"])
    upper, lower = f32(plane[y, x]), f32(plane[y + u64(1), x])
    upper += column["share"] * (f32(plane[y, x + u64(1)]) - upper)
    lower += column["share"] * (f32(plane[y + u64(1), x + u64(1)]) - lower)
    return upper + row["share"] * (lower - upper)


@inlined
def _byte(value: np.float32) -> np.uint8:
    return np.uint8(np.int32(min(max(value + f32(PATCH_ZERO + 0.5), f32(0)), f32(255))))


@kernel
def cut_input(luma: Bytes, octaves: Octaves, x: float, y: float, height: float, patch: Bytes) -> None:
    """Fill `patch` for the box whose bottom edge has its middle at `x` and `y`."""
    octave, step = 0, height / (2 * BOX_CELLS)
    while step > LONGEST_STEP and octave < OCTAVES - 1:
        octave, step = octave + 1, step / 2
    planes, fine = octaves[octave], octaves[octave - 1][Y] if octave else luma
    x, y = x / (1 << octave), (y - height / 2) / (1 << octave)
    gain = _cut_luma(fine, x, y, step, patch)
    rows = _taps(y / 2, step, PATCH_SHAPE[0], planes.shape[1])
    columns = _taps(x / 2, step, PATCH_SHAPE[1], planes.shape[2])
    blue, red, difference, edges = planes[U], planes[V], planes[DIFFERENCE], planes[NEW_EDGE]
    for i in range(len(rows)):
        for j in range(len(columns)):
            row, column = rows[i], columns[j]
            if row["inside"] and column["inside"]:
                patch[i, j, U_CHANNEL] = _byte(f32(3) * (_sample(blue, row, column) - f32(128)))
                patch[i, j, V_CHANNEL] = _byte(f32(3) * (_sample(red, row, column) - f32(128)))
                patch[i, j, DIFFERENCE_CHANNEL] = _byte(f32(1.9) * _sample(difference, row, column))
                patch[i, j, EDGE_CHANNEL] = _byte(gain * _sample(edges, row, column))
            else:
                for channel in range(EDGE_CHANNEL):
                    patch[i, j, channel] = PATCH_ZERO
                patch[i, j, EDGE_CHANNEL] = OUTSIDE


@kernel
def _cut_luma(luma: Bytes, x: float, y: float, step: float, patch: Bytes) -> np.float32:
    """Returns the gain that brought it to the usual contrast."""
    rows, columns = _taps(y, step, 2 * PATCH_SHAPE[0], luma.shape[0]), _taps(x, step, 2 * PATCH_SHAPE[1], luma.shape[1])
    samples = np.empty((len(rows), len(columns)), f32)
    for i in range(len(rows)):
        for j in range(len(columns)):
            samples[i, j] = _sample(luma, rows[i], columns[j])
    total = squares = 0
    for sample in samples.ravel():
        whole = int(np.int32(sample))
        total, squares = total + whole, squares + whole * whole
    mean = total / samples.size
    gain = f32(CONTRAST / (np.sqrt(squares / samples.size - mean * mean) + FLAT_PATCH))
    for i in range(len(rows)):
        for j in range(len(columns)):
            patch[i // 2, j // 2, 2 * (i % 2) + j % 2] = _byte(gain * (samples[i, j] - f32(mean)))
    return gain
