"""The six planes that describe a frame, at each halving of its size."""

import numpy as np

from footfall.base.arrays import Bytes
from footfall.base.frame import Size
from footfall.kernels.jit import kernel

Y, U, V, DIFFERENCE, NEW_EDGE, FOREGROUND = range(6)
PLANES = 6
OCTAVES = 4
Octaves = tuple[Bytes, ...]  # the planes at each octave, the finest first


def cell_px(octave: int) -> int:
    return 2 << octave


def allocate(size: Size) -> Octaves:
    return tuple(
        np.zeros((PLANES, size.height // cell_px(octave), size.width // cell_px(octave)), np.uint8)
        for octave in range(OCTAVES)
    )


@kernel
def halve(source: Bytes, target: Bytes) -> None:
    """Average 2x2 blocks of a stack of planes. An odd last row or column is left out."""
    for plane in range(target.shape[0]):
        for y in range(target.shape[1]):
            upper, lower, out = source[plane, 2 * y], source[plane, 2 * y + 1], target[plane, y]
            for x in range(len(out)):
                left = np.uint16(np.uint16(upper[2 * x]) + np.uint16(lower[2 * x]))
                right = np.uint16(np.uint16(upper[2 * x + 1]) + np.uint16(lower[2 * x + 1]))
                out[x] = np.uint16(left + right + np.uint16(2)) >> np.uint16(2)


@kernel
def double(source: Bytes, target: Bytes) -> None:
    """Repeat each pixel of a plane as a 2x2 block."""
    for y in range(target.shape[0]):
        row, out = source[y // 2], target[y]
        for x in range(len(row)):
            out[2 * x] = out[2 * x + 1] = row[x]
