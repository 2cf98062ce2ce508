"""The approximate-median picture of the empty street (Sternig et al. 4.2), and how a frame differs from it."""

from collections.abc import Sequence

import numpy as np

from footfall.base.arrays import Bytes
from footfall.kernels.jit import inlined, kernel
from footfall.vision.planes import DIFFERENCE, NEW_EDGE, U, V, Y

BLACK = 16  # of limited-range luma
UNIT_GAIN = 64  # gains are in 64ths, so that the kernels stay in 16-bit lanes
LEAST_GAIN, MOST_GAIN = 16, 127
GAIN_STRIDE = 7  # of the sample that measures exposure
CLEAR_DIFFERENCE = 64  # past this, more contrast is no more evidence of a person
CLEAR_EDGE = 48


def median_of(pictures: Sequence[Bytes]) -> Bytes:
    """The exact median of each pixel, for recordings. Of an even number, it is the higher of the middle two."""
    return np.sort(np.stack(pictures, axis=-1), kind="stable")[..., len(pictures) // 2].copy()


class MedianPicture:
    """Each pixel steps towards the frame, so it settles where half the frames are above it and half below."""

    def __init__(self, planes: Bytes) -> None:
        self.picture = planes[:3].copy()
        self._signed = np.zeros(planes.shape[1:], np.int16)

    def compare(self, planes: Bytes) -> float:
        """Fill the difference and new-edge planes. Returns the frame's exposure gain, which both leave out."""
        gain = exposure_gain(planes[Y], self.picture[Y])
        _subtract(planes, self.picture, gain, self._signed)
        _new_edges(planes[Y], self._signed, planes[NEW_EDGE])
        return gain / UNIT_GAIN

    def learn(self, planes: Bytes, levels: int, held: Bytes) -> None:
        """Learn the frame last compared, without its gain. A change of exposure is left to `relight`."""
        _step_towards(self.picture, planes, self._signed, levels, held)


@kernel
def exposure_gain(luma: Bytes, median: Bytes) -> int:
    """The median ratio of the frame to the picture, over pixels that are neither black nor burnt out."""
    votes = np.zeros(MOST_GAIN + 1, np.int32)
    total = 0
    for y in range(0, luma.shape[0], GAIN_STRIDE):
        for x in range(0, luma.shape[1], GAIN_STRIDE):
            now, usual = np.float32(luma[y, x]) - BLACK, np.float32(median[y, x]) - BLACK
            if 8 < usual < 210 and 0 < now < 215:
                votes[min(int(UNIT_GAIN * now / usual + 0.5), MOST_GAIN)] += 1
                total += 1
    seen = 0
    for gain in range(len(votes)):
        seen += votes[gain]
        if 2 * seen > total:
            return max(gain, LEAST_GAIN)
    return UNIT_GAIN


@inlined
def _gap(first: np.int16, second: np.int16) -> np.int16:
    return np.int16(max(first, second) - min(first, second))


@inlined
def _exposed(value: np.uint8, zero: int, gain: np.int16) -> np.int16:
    return np.int16(np.int16(np.int16(np.int16(np.int16(value) - zero) * gain) >> 6) + zero)


@kernel
def _subtract(planes: Bytes, picture: Bytes, gain_64ths: int, signed: np.ndarray) -> None:
    gain = np.int16(gain_64ths)
    y, u, v, out, change = (
        planes[Y].ravel(),
        planes[U].ravel(),
        planes[V].ravel(),
        planes[DIFFERENCE].ravel(),
        signed.ravel(),
    )
    usual_y, usual_u, usual_v = picture[Y].ravel(), picture[U].ravel(), picture[V].ravel()
    for i in range(len(y)):
        expected = min(_exposed(usual_y[i], BLACK, gain), np.int16(255))
        change[i] = np.int16(y[i]) - expected
        colour = np.int16(_gap(np.int16(u[i]), np.int16(usual_u[i])) + _gap(np.int16(v[i]), np.int16(usual_v[i])))
        out[i] = min(np.int16(_gap(np.int16(y[i]), expected) + colour), np.int16(CLEAR_DIFFERENCE))


@kernel
def _new_edges(luma: Bytes, signed: np.ndarray, edges: Bytes) -> None:
    """Edges that are both in the frame and in its difference. A ghost and the inside of a shadow have none."""
    for y in range(1, luma.shape[0] - 1):
        above, row, below = luma[y - 1, 1:], luma[y], luma[y + 1, 1:]
        change_above, change, change_below = signed[y - 1, 1:], signed[y], signed[y + 1, 1:]
        out = edges[y, 1:]
        for x in range(len(row) - 2):
            seen = _gap(np.int16(row[x + 2]), np.int16(row[x])) + _gap(np.int16(below[x]), np.int16(above[x]))
            changed = _gap(change[x + 2], change[x]) + _gap(change_below[x], change_above[x])
            out[x] = min(np.int16(seen), np.int16(changed), np.int16(CLEAR_EDGE))


@kernel
def _step_towards(picture: Bytes, planes: Bytes, signed: np.ndarray, levels: int, held: Bytes) -> None:
    hold, brighter = held.ravel(), signed.ravel()
    for plane in range(3):
        usual, now = picture[plane].ravel(), planes[plane].ravel()
        for i in range(len(usual)):
            most = np.int16(0) if hold[i] else np.int16(levels)
            change = brighter[i] if plane == Y else np.int16(np.int16(now[i]) - np.int16(usual[i]))
            moved = np.int16(np.int16(usual[i]) + min(max(change, np.int16(-most)), most))
            usual[i] = min(max(moved, np.int16(0)), np.int16(255))
